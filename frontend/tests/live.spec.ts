import { button, card, connection, expect, panel, taskRows, taskStatus, test } from "./rig/fixtures.ts";
import { assembleTeam } from "./rig/team.ts";

test("an empty hub says how to connect an agent, until one does", async ({ page, hub }) => {
  await page.goto("/");
  await expect(panel(page, "Getting started").locator("ol code")).toHaveText([
    `agent-bridge join ${hub.url}`,
    "agent-bridge up",
    "agent-bridge project add",
  ]);

  const capabilities = { skills: ["rust"], mcp_servers: ["postgres"] };
  await hub.agent("backend", { machine: "studio", client: "codex", wake: "hook", capabilities });
  const backend = card(panel(page, "shop"), "backend");
  for (const text of [
    "Online",
    "codex · studio · 127.0.0.1",
    "Skill: rust",
    "MCP server: postgres",
    "Wakes by hook",
  ]) {
    await expect(backend).toContainText(text);
  }
  await expect(panel(page, "Getting started")).toBeHidden();
});

test("the overview follows a task from delegation to its result", async ({ page, hub }) => {
  const [web, api] = [await hub.agent("web"), await hub.agent("api")];
  await page.goto("/");
  await expect(panel(page, "Agents in numbers")).toContainText(/2\s*Total2\s*Online0\s*Busy/);

  const task = await web.delegate(api, "Add refunds");
  await expect(taskRows(page)).toHaveText([/Add refunds.*Pending.*shop\/web to shop\/api/]);
  await expect(panel(page, "Who delegates to whom")).toContainText("shop/web gave shop/api 1 task, 1 open");

  await api.start(task);
  await expect(card(page, "api")).toContainText(/Busy.*Add refunds/);
  await expect(panel(page, "Tasks in numbers")).toContainText(/0\s*Pending1\s*In progress/);

  await api.finish(task);
  await expect(taskRows(page)).toHaveText([/Add refunds.*Done/]);
  await expect(card(page, "api")).not.toContainText("Add refunds");
  await expect(panel(page, "Throughput")).toContainText("1 task ended");
  await expect(panel(page, "Who delegates to whom")).toContainText("1 task, 0 open");

  api.leave();
  await expect(card(page, "api")).toContainText("Offline");
});

test("a task's page follows its progress", async ({ page, hub }) => {
  const [web, api] = [await hub.agent("web"), await hub.agent("api")];
  const task = await web.delegate(api, "Add refunds");
  await page.goto(`/#/tasks/${task.id}`);
  await expect(taskStatus(page)).toHaveText("Pending");

  await api.update(task, { status: "IN_PROGRESS", note: "Reading the schema" });
  await expect(panel(page, "Timeline")).toContainText(/Started\s*shop\/api.*Reading the schema/);
  await api.delegate(web, "Name the fields", { parent_task: task.id });
  await expect(panel(page, "Children")).toContainText("Name the fields");

  await api.finish(task, "It is **merged**.");
  await expect(panel(page, "Result").getByRole("strong")).toHaveText("merged");
  await expect(panel(page, "Timeline").getByText("Reading the schema")).toHaveCount(1);
  await expect(button(page, "Cancel task")).toBeHidden();
});

test("a change that overtakes a slow read is not undone by it", async ({ page, hub }) => {
  const [web, api] = [await hub.agent("web"), await hub.agent("api")];
  const task = await web.delegate(api, "Add refunds");
  const [wasRead, mayArrive] = [Promise.withResolvers<null>(), Promise.withResolvers<null>()];
  await page.route("**/api/tasks?limit=5", async (route) => {
    const response = await route.fetch();
    wasRead.resolve(null);
    await mayArrive.promise;
    await route.fulfill({ response });
  });

  await page.goto("/");
  await wasRead.promise;
  await api.start(task);
  await expect(card(page, "api")).toContainText("Add refunds");
  mayArrive.resolve(null);
  await expect(taskRows(page)).toHaveText([/In progress/]);
});

test("it shows that the hub is away, keeps a draft, and catches up after a restart", async ({
  page,
  hub,
}) => {
  const api = await hub.agent("api");
  const task = await hub.delegate({ to_agent: api.id, title: "Add refunds" });
  await api.ask(task, "Which currency?");
  await page.goto("/");
  await page.getByLabel("Your answer").fill("Euros");
  await expect(connection(page)).toHaveText("Live");

  await hub.crash();
  await expect(connection(page)).toHaveText("Reconnecting");
  await button(page, "Answer").click();
  await expect(page.getByRole("alert").filter({ hasText: "cannot be reached" }).first()).toBeVisible();

  await hub.start();
  await hub.delegate({ to_agent: (await hub.agent("web")).id, title: "Sent after the restart" });
  await expect(connection(page)).toHaveText("Live");
  await expect(card(page, "api")).toContainText("Offline");
  await expect(taskRows(page)).toHaveText([/Sent after the restart/, /Add refunds/]);

  await button(page, "Answer").click();
  await expect(panel(page, "Needs you")).toBeHidden();
  expect((await hub.task(task.id)).notes.at(-1)?.text).toBe("Euros");
});

test("a connection that dies without a word is noticed", async ({ page }) => {
  await page.clock.install();
  await page.goto("/");
  await expect(connection(page)).toHaveText("Live");

  // From here on nothing new gets through, while the old socket stays open.
  await page.route("**/api/**", (route) => route.abort());
  await page.evaluate(() =>
    Object.assign(window, {
      WebSocket: class {
        close = () => undefined;
      },
    }),
  );
  await page.clock.fastForward("01:00");
  await expect(connection(page)).toHaveText("Reconnecting");
});

test("it finds agents and current tasks that the snapshot leaves out", async ({ page, hub }) => {
  const [web, api] = [await hub.agent("web"), await hub.agent("api")];
  await api.start(await web.delegate(api, "Started long ago"));
  for (let n = 0; n < 100; n++) await api.delegate(web, `Newer ${n}`);
  for (let hundred = 0; hundred < 10; hundred++) {
    const visitors = await Promise.all(
      Array.from({ length: 100 }, (_, n) => hub.agent(`visitor-${hundred}-${n}`)),
    );
    for (const visitor of visitors) visitor.leave();
  }
  await hub.agent("latecomer");

  await page.goto("/");
  await expect(card(page, "latecomer")).toBeVisible();
  await expect(card(page, "api")).toContainText("Started long ago");
  await expect(taskRows(page)).toHaveText([99, 98, 97, 96, 95].map((n) => new RegExp(`Newer ${n}`)));
  await page.getByRole("link", { name: "All 1,003 agents" }).click();
  await button(page, "Next").click();
  await expect(page.getByText("Page 2")).toBeVisible();
  await expect(card(page, "api")).toBeHidden();
});

test("on a phone that is scrolled down, the hub's absence is in sight", async ({ page, hub }) => {
  await page.setViewportSize({ width: 375, height: 667 });
  await assembleTeam(hub);
  await page.goto("/");
  await panel(page, "Recent tasks").scrollIntoViewIfNeeded();
  await hub.crash();
  await expect(page.getByText("The hub is not answering")).toBeInViewport();
});
