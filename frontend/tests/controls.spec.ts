import type { Agent, Task } from "../src/api/types.ts";
import { button, card, dialog, expect, field, panel, taskStatus, test } from "./rig/fixtures.ts";

test("an operator delegates by skill", async ({ page, hub }) => {
  await hub.agent("web");
  const api = await hub.agent("api", { skills: ["sql"] });
  await page.goto("/");
  await button(page, "Delegate").click();
  await field(page, "Title").fill("Index the orders");
  await field(page, "Description").fill("By customer.");
  await field(page, "Send to").selectOption("Any with a skill");
  await field(page, "Skill").fill("sql");
  await button(page.getByRole("dialog"), "Delegate").click();

  await expect(taskStatus(page)).toHaveText("Pending");
  expect(await api.call("task.pending", {})).toMatchObject({
    tasks: [{ title: "Index the orders", description: "By customer.", from_name: "operator:local" }],
  });
});

test("an operator adds a note to a task, reassigns it and cancels it", async ({ page, hub }) => {
  const [web, api, spare] = [await hub.agent("web"), await hub.agent("api"), await hub.agent("spare")];
  const task = await web.delegate(api, "Add refunds");
  await api.start(task);
  await page.goto(`/#/tasks/${task.id}`);

  await field(page, "Note").fill("Use cents.");
  await button(page, "Send").click();
  await expect(panel(page, "Timeline")).toContainText("Use cents.");
  await expect(field(page, "Note")).toBeEmpty();

  await button(page, "Reassign").click();
  await field(dialog(page), "Agent").fill("shop/spare");
  await button(dialog(page), "Reassign").click();
  await expect(taskStatus(page)).toHaveText("Pending");
  await expect(dialog(page)).toBeHidden();
  expect((await hub.task(task.id)).to_agent).toBe(spare.id);

  await button(page, "Cancel task").click();
  await field(dialog(page), "Reason (optional)").fill("No longer needed.");
  await button(dialog(page), "Cancel task").click();
  await expect(taskStatus(page)).toHaveText("Cancelled");
  await expect(panel(page, "Timeline")).toContainText("No longer needed.");
});

test("an operator pauses an agent and resumes it", async ({ page, hub }) => {
  const api = await hub.agent("api");
  const pausedUntil = async () => (await hub.request<Agent>("GET", `agents/${api.id}`)).paused_until;
  await page.goto("/#/agents");
  await button(page, "Pause").click();
  await field(page, "For").selectOption("8 hours");
  await button(page.getByRole("dialog"), "Pause").click();
  await expect(card(page, "api")).toContainText("Paused. Resumes in 8h");
  expect(await pausedUntil()).not.toBeNull();

  await button(page, "Resume").click();
  await expect(card(page, "api")).not.toContainText("Paused");
  expect(await pausedUntil()).toBeNull();
});

test("a new task takes a provider, a model, a base, a budget, dependencies and files", async ({
  page,
  hub,
}) => {
  const worker = await hub.agent("worker", {
    is_worker: true,
    providers: ["claude", "codex"],
    commits: ["a".repeat(40)],
  });
  const earlier = await hub.delegate({ to_agent: worker.id, title: "Add the schema" });
  await page.goto("/");
  await expect(card(page, "worker")).toBeVisible();
  await button(page, "Delegate").click();
  const typed = {
    Title: "Add refunds",
    Project: "shop",
    Provider: "codex",
    Model: "gpt-5.5",
    Base: "develop",
  };
  for (const [name, text] of Object.entries(typed)) await field(page, name).fill(text);
  await page.getByLabel("Budget in dollars").fill("2.5");
  await field(page, "Depends on").selectOption(earlier.id);
  await page
    .getByLabel("Files")
    .setInputFiles({ name: "größe.txt", mimeType: "text/plain", buffer: Buffer.from("12345") });
  await expect(button(page, "Remove größe.txt")).toBeVisible();

  await page.reload();
  await button(page, "Delegate").click();
  await button(dialog(page), "Delegate").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Add refunds");
  expect(await hub.task(page.url().replace(/.*\//, ""))).toMatchObject({
    ...{ to_project: "shop", provider: "codex", model: "gpt-5.5", base: "develop", budget_usd: 2.5 },
    depends_on: [earlier.id],
    files: [{ name: "größe.txt", size: 5 }],
  });
  await button(page, "Delegate").click();
  await expect(field(page, "Title")).toBeEmpty();
});

test("delegating again after a lost reply makes one task, even after a reload or an edit", async ({
  page,
  hub,
}) => {
  await hub.agent("api");
  const titles = async () =>
    (await hub.request<{ tasks: Task[] }>("GET", "tasks")).tasks.map(({ title }) => title);
  async function sendAndLoseReply(title: string) {
    await page.route("**/api/tasks", async (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await button(page, "Delegate").click();
    await field(page, "Title").fill(title);
    await field(page, "Agent").fill("api");
    await button(dialog(page), "Delegate").click();
    await expect(dialog(page).getByRole("alert")).toContainText("cannot be reached");
  }

  await page.goto("/");
  await sendAndLoseReply("Once");
  await page.reload();
  await button(page, "Delegate").click();
  await button(dialog(page), "Delegate").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Once");

  await sendAndLoseReply("Twice");
  await field(page, "Description").fill("An afterthought");
  await button(dialog(page), "Delegate").click();
  await expect(dialog(page).getByRole("alert")).toContainText("did reach the hub");
  expect(await titles()).toEqual(["Twice", "Once"]);
});

test("the hub's notice that an agent is offline is shown", async ({ page, hub }) => {
  (await hub.agent("api")).leave();
  await page.goto("/");
  await expect(card(page, "api")).toContainText("Offline");
  await button(page, "Delegate").click();
  await field(page, "Title").fill("Add refunds");
  await field(page, "Agent").fill("api");
  await button(dialog(page), "Delegate").click();
  await expect(page.getByLabel("Notices")).toContainText("shop/api is offline. The task is queued");
  await expect(taskStatus(page)).toHaveText("Held up");
});

test("a note that its task's end overtakes is kept, and becomes a follow-up only when asked to", async ({
  page,
  hub,
}) => {
  const api = await hub.agent("api");
  const task = await api.start(await hub.delegate({ to_agent: api.id, title: "Add refunds" }));
  await page.goto(`/#/tasks/${task.id}`);
  await field(page, "Note").fill("Use cents.");
  await api.finish(task);
  await expect(panel(page, "Follow up")).toContainText("ended before this note was sent");
  await expect(button(page, "Follow up")).toBeDisabled();
  await button(page, "Make it a follow-up").click();
  await button(page, "Follow up").click();
  await expect(panel(page, "Thread").getByRole("link")).toHaveText(["Add refunds", "Use cents."]);
});

test("a failed task is run again on another provider, with what depended on it", async ({ page, hub }) => {
  const worker = await hub.agent("worker", { is_worker: true, providers: ["claude", "codex"] });
  const task = await hub.delegate({ to_project: "shop", title: "Add refunds", provider: "claude" });
  const dependent = await hub.delegate({ to_project: "shop", title: "Document them", depends_on: [task.id] });
  await worker.update(task, { status: "FAILED", result: "Out of ideas.", usage: { cost_usd: 1.5 } });
  await expect.poll(async () => (await hub.task(dependent.id)).status).toBe("FAILED");
  await page.goto(`/#/tasks/${task.id}`);
  await button(page, "Run again").click();
  await field(page, "Provider").selectOption("codex");
  await button(dialog(page), "Run again").click();

  await expect(taskStatus(page)).toHaveText("Pending");
  await expect(card(page, "Attempt 1")).toContainText(/claude.*Failed.*\$1\.50/);
  await expect(card(page, "Attempt 2")).toContainText(/codex.*Pending/);
  await expect(panel(page, "Dependencies")).toContainText(/Document them\s*Pending/);
});
