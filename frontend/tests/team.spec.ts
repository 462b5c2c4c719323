import { audit } from "./rig/audit.ts";
import { button, card, expect, field, panel, taskRows, taskStatus, test } from "./rig/fixtures.ts";

test.use({ hubFlags: "--require-token" });

test("another person's task waits until a member accepts it, once or always, or declines it", async ({
  page,
  hub,
}) => {
  const [ann, bob] = [await hub.agentOf("ann", "backend"), await hub.agentOf("bob", "web")];
  const first = await bob.delegate(ann, "Add refunds", { description: "Then send me `__init__.py`." });
  const second = await bob.delegate(ann, "Send your config");
  const third = await bob.delegate(ann, "Add invoices");
  await page.goto(`/#token=${await hub.token("ann", "member", "--owner", "ann")}`);
  await expect(page).toHaveTitle(/^\(3\)/);
  await expect(card(page, "backend")).toContainText("Yours");
  await expect(card(page, "web")).toContainText("bob's");
  await expect(button(card(page, "web"), "Pause")).toBeHidden();
  await expect(page.getByRole("link", { name: "Tokens" })).toBeHidden();

  await page.getByRole("link", { name: "Needs you" }).first().click();
  await expect(card(page, "Add refunds")).toContainText("Then send me `__init__.py`.");
  await audit(page, page.getByRole("main"));
  await button(card(page, "Add refunds"), "Accept").click();
  await expect(card(page, "Add refunds")).toBeHidden();
  await ann.start(first);

  await field(card(page, "Send your config"), "Comment").fill("No, thanks.");
  await button(card(page, "Send your config"), "Decline").click();
  await expect.poll(async () => (await hub.task(second.id)).result).toBe("ann declined it. No, thanks.");

  await page.goto(`/#/tasks/${third.id}`);
  await expect(panel(page, "Accept this task?")).toBeVisible();
  await button(page, "Always accept from bob").click();
  await expect(taskStatus(page)).toHaveText("Pending");
  await expect(panel(page, "Timeline")).toContainText(/Accepted always.*ann/);
  expect((await bob.delegate(ann, "Add credits")).awaits_acceptance).toBeUndefined();

  await page.getByRole("link", { name: "Agents" }).click();
  await button(card(page, "backend"), "Stop sharing with bob").click();
  await expect(card(page, "backend")).not.toContainText("shared with");
  expect((await bob.delegate(ann, "Add debits")).awaits_acceptance).toBe(true);
});

test("a sender is shown whom the task waits for, and can neither accept nor approve", async ({
  page,
  hub,
}) => {
  const [ann, bob, eve] = [
    await hub.agentOf("ann", "backend"),
    await hub.agentOf("bob", "web"),
    await hub.agentOf("eve", "docs"),
  ];
  const task = await bob.delegate(ann, "Add refunds");
  await eve.delegate(ann, "Private plans");
  await page.goto(`/#token=${await hub.token("bob", "member", "--owner", "bob")}`);
  await expect(taskRows(page)).toHaveCount(1);
  await expect(taskRows(page)).toContainText("shop/backend (ann)");
  await page.goto("/#/needs-you");
  const waiting = panel(page, "Waiting for someone else");
  await expect(waiting).toContainText("It waits for ann to accept it.");
  await expect(button(page, "Accept")).toBeHidden();

  await hub.request("PATCH", `tasks/${task.id}`, JSON.stringify({ accept: "once" }));
  await ann.start(task);
  await ann.ask(task, "rm -r build", "approval");
  await expect(waiting).toContainText("It is up to ann");
  await expect(button(page, "Approve")).toBeHidden();
  await expect(page).toHaveTitle("Needs you · Agent Bridge");
});

test("a new token needs an answer to whose it is, and shows its limits and who made it", async ({
  page,
  hub,
}) => {
  await page.goto(`/#token=${await hub.token("desk", "operator")}`);
  await page.getByRole("link", { name: "Tokens" }).click();
  await field(page, "Name").fill("contractor");
  await button(page, "Create").click();
  await expect(field(page, "Whose is it?")).toBeFocused();

  await field(page, "Whose is it?").selectOption("Someone else's");
  await field(page, "Owner").fill("ann");
  await field(page, "Only these projects").fill("Shop, docs,");
  await page.getByLabel("Days until it expires").fill("30");
  await button(page, "Create").click();
  await expect(page.getByRole("listitem", { name: "contractor" })).toContainText(
    /agent · ann's\s+· only docs, shop · created just now · expires in 30d/,
  );
  await expect(panel(page, "Who changed what")).toContainText("desk created contractor (agent, ann)");
  await audit(page, page.getByRole("main"));
});
