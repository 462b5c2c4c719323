import { button, card, dialog, expect, field, panel, test } from "./rig/fixtures.ts";

test("a question is counted in the tab's title and answered in place", async ({ page, hub }) => {
  const api = await hub.agent("api");
  const task = await hub.delegate({ to_agent: api.id, title: "Add refunds" });
  await page.goto("/");
  await expect(card(page, "api")).toBeVisible();

  await api.ask(task, "Which currency?");
  await expect(page).toHaveTitle("(1) Agent Bridge");
  await expect(card(page, "Add refunds")).toContainText("Which currency?");
  await field(page, "Your answer").fill("Euros");
  await button(page, "Answer").click();

  await expect(page).toHaveTitle("Agent Bridge");
  expect(await api.call("task.get", { task_id: task.id })).toMatchObject({
    status: "IN_PROGRESS",
    notes: [{ text: "Which currency?" }, { from: "operator:local", text: "Euros" }],
  });
});

for (const [verb, decision, comment, note] of [
  ["Approve", "approve", "", "Approved."],
  ["Approve", "approve", "No need to ask again.", "Approved. No need to ask again."],
  ["Approve for this task", "approve_for_task", "", "Approved for this task."],
  ["Deny", "deny", "Not on a Friday.", "Denied. Not on a Friday."],
] as const) {
  test(`${verb} answers an approval with the comment "${comment}"`, async ({ page, hub }) => {
    const [web, api] = [await hub.agent("web"), await hub.agent("api")];
    const task = await web.delegate(api, "Deploy");
    await api.ask(task, "Run `make deploy`?", "approval");
    await page.goto("/#/needs-you");
    await field(page, "Comment").fill(comment);
    await button(page, verb).click();

    await expect(page.getByText("Nothing needs you")).toBeVisible();
    const { answer, notes } = await hub.task(task.id);
    expect(answer).toMatchObject({ decision, comment: comment || null });
    expect(notes.at(-1)?.text).toBe(note);
  });
}

test("a double click approves one thing, not also the next", async ({ page, hub }) => {
  const [web, api] = [await hub.agent("web"), await hub.agent("api")];
  const [first, second] = [await web.delegate(api, "Staging"), await web.delegate(api, "Production")];
  for (const task of [first, second]) await api.ask(task, "Deploy?", "approval");
  await page.goto("/#/needs-you");
  await button(card(page, "Staging"), "Approve").click();
  await expect(card(page, "Staging")).toBeHidden();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  await button(page, "Deny").click();
  await expect(page.getByText("Nothing needs you")).toBeVisible();
  expect((await hub.task(second.id)).notes.at(-1)?.text).toBe("Denied.");
});

test("an approval that moves up shows at once that it takes no click", async ({ page, hub }) => {
  const [web, api] = [await hub.agent("web"), await hub.agent("api")];
  const [first, second] = [await web.delegate(api, "Staging"), await web.delegate(api, "Production")];
  for (const task of [first, second]) await api.ask(task, "Deploy?", "approval");
  await page.clock.install();
  await page.goto("/#/needs-you");
  await expect(button(card(page, "Production"), "Deny")).toBeEnabled();
  await page.clock.pauseAt(Date.now() + 5000);

  await card(page, "Staging").evaluate((above: { remove(): void }) => {
    above.remove();
  });
  await expect(button(card(page, "Production"), "Deny")).toBeDisabled();
});

test("an approval that is answered elsewhere keeps its place, so a click there approves nothing", async ({
  page,
  hub,
}) => {
  const [web, api] = [await hub.agent("web"), await hub.agent("api")];
  const [first, second] = [await web.delegate(api, "Staging"), await web.delegate(api, "Production")];
  for (const task of [first, second]) await api.ask(task, "Deploy?", "approval");
  await page.goto("/#/needs-you");
  await button(card(page, "Staging"), "Approve").hover();
  const place = await card(page, "Production").boundingBox();
  await hub.request("PATCH", `tasks/${first.id}`, JSON.stringify({ decision: "deny" }));
  await expect(card(page, "Staging").getByText("Denied by operator:local meanwhile")).toBeVisible();
  expect(await card(page, "Production").boundingBox()).toEqual(place);
  await page.mouse.down();
  await page.mouse.up();

  await button(card(page, "Production"), "Deny").click();
  await expect.poll(async () => (await hub.task(second.id)).answer?.decision).toBe("deny");
});

test("an approval takes no click until it has been in its place for a moment, and shows that it is being sent", async ({
  page,
  hub,
}) => {
  const api = await hub.agent("api");
  const task = await api.ask(
    await hub.delegate({ to_agent: api.id, title: "Deploy" }),
    "Staging?",
    "approval",
  );
  await page.clock.install();
  await page.goto(`/#/tasks/${task.id}`);
  await expect(button(page, "Approve")).toBeEnabled();
  await hub.request("PATCH", `tasks/${task.id}`, JSON.stringify({ decision: "approve" }));
  await page.clock.pauseAt(Date.now() + 5000);
  await api.ask(task, "Production?", "approval");
  await expect(async () => {
    await page.clock.runFor(30);
    await expect(panel(page, "Approval")).toContainText("Production?", { timeout: 100 });
  }).toPass();
  await button(page, "Approve").click({ force: true });

  await page.clock.resume();
  const mayGo = Promise.withResolvers<null>();
  await page.route("**/api/tasks/*", (route) => mayGo.promise.then(() => route.continue()));
  await button(page, "Deny").click();
  await expect(button(page, "Deny")).toHaveAttribute("aria-busy", "true");
  mayGo.resolve(null);
  await expect.poll(async () => (await hub.task(task.id)).answer?.decision).toBe("deny");
});

test("a typed answer follows its task from page to page, and outlasts someone else's answer", async ({
  page,
  hub,
}) => {
  const [web, api] = [await hub.agent("web"), await hub.agent("api")];
  const task = await api.ask(await web.delegate(api, "Add refunds"), "Which currency?");
  await page.goto("/#/needs-you");
  await field(page, "Your answer").fill("Euros");
  await page.getByRole("link", { name: "Add refunds" }).click();
  await expect(field(panel(page, "Question"), "Your answer")).toHaveValue("Euros");
  await page.goBack();
  await expect(field(card(page, "Add refunds"), "Your answer")).toHaveValue("Euros");

  await web.update(task, { note: "Dollars" });
  await expect(card(page, "Add refunds")).toContainText(/Answered by shop\/web meanwhile.*Not sent:\s*Euros/);
  await button(page, "Discard").click();
  await expect(card(page, "Add refunds")).toBeHidden();
});

test("what newly needs a person is notified once that is asked for", async ({ page, hub }) => {
  await page.addInitScript(() => {
    const shown: string[] = [];
    class Recorded {
      static permission = "default";
      static requestPermission = () => Promise.resolve("granted");
      close = () => undefined;
      constructor(title: string, { body }: { body: string }) {
        shown.push(`${title}: ${body}`);
      }
    }
    Object.assign(window, { Notification: Recorded, shown });
  });
  const api = await hub.agent("api");
  await api.ask(await hub.delegate({ to_agent: api.id, title: "Earlier" }), "Which?");
  await page.goto("/#/needs-you");
  await expect(card(page, "Earlier")).toBeVisible();
  await button(page, "Notify me").click();
  await expect(button(page, "Notify me")).toHaveAttribute("aria-pressed", "true");
  await api.ask(await hub.delegate({ to_agent: api.id, title: "Deploy" }), "May I?", "approval");
  await expect
    .poll(() => page.evaluate("shown"))
    .toEqual([expect.stringContaining("are on"), "Approval: Deploy"]);
});

test("a question for the sending agent is listed apart and not counted", async ({ page, hub }) => {
  const [web, api] = [await hub.agent("web"), await hub.agent("api")];
  const task = await web.delegate(api, "Add refunds");
  await api.ask(task, "Which currency?");
  await page.goto("/#/needs-you");
  await expect(panel(page, "Waiting for the agent that sent it")).toContainText("Which currency?");
  await expect(page).toHaveTitle("Needs you · Agent Bridge");

  await web.update(task, { note: "Euros" });
  await expect(card(page, "Add refunds")).toBeHidden();
});

test("a blocked agent is shown until it goes on", async ({ page, hub }) => {
  const api = await hub.agent("api", { machine: "studio" });
  await api.call("agent.update_status", { attention: "A permission prompt is open." });
  await page.goto("/#/needs-you");
  await expect(card(page, "shop/api")).toContainText(/on studio.*A permission prompt is open/);
  await expect(page).toHaveTitle(/^\(1\)/);

  await api.call("agent.update_status", { status: "IDLE" });
  await expect(page.getByText("Nothing needs you")).toBeVisible();
});

test("a task whose agent is at a dialog is held up, and counts once", async ({ page, hub }) => {
  const [web, api] = [await hub.agent("web"), await hub.agent("api")];
  await api.start(await web.delegate(api, "Add refunds"));
  await page.goto("/#/needs-you");
  await api.call("agent.update_status", { attention: "A permission prompt is open." });
  await expect(card(page, "Add refunds")).toContainText(/Held up.*A permission prompt is open/);
  await expect(page).toHaveTitle(/^\(1\)/);

  await api.call("agent.update_status", { status: "IDLE" });
  await expect(page.getByText("Nothing needs you")).toBeVisible();
});

test.describe("with a short lease", () => {
  test.use({ hubFlags: "--lease 1s" });

  test("a dialog and its text stay when the card that opened it goes", async ({ page, hub }) => {
    const [web, api] = [await hub.agent("web"), await hub.agent("api")];
    const task = await api.start(await web.delegate(api, "Add refunds"));
    await page.goto("/#/needs-you");
    await button(page, "Cancel task").click();
    await field(page, "Reason (optional)").fill("Too slow.");
    await api.finish(task);
    await expect(page).toHaveTitle("Needs you · Agent Bridge");
    await button(dialog(page), "Cancel task").click();
    await expect(dialog(page).getByRole("alert")).toHaveText(`Task ${task.id} has already ended as DONE.`);
    await expect(field(page, "Reason (optional)")).toHaveValue("Too slow.");
  });

  test("a stalled task can be cancelled in place", async ({ page, hub }) => {
    const [web, api] = [await hub.agent("web"), await hub.agent("api")];
    const task = await web.delegate(api, "Add refunds");
    await api.start(task);
    await page.goto("/#/needs-you");
    await expect(card(page, "Add refunds")).toContainText("Stalled");

    await button(page, "Cancel task").click();
    await button(page.getByRole("dialog"), "Cancel task").click();
    await expect(page.getByText("Nothing needs you")).toBeVisible();
    expect((await hub.task(task.id)).status).toBe("CANCELLED");
  });
});
