import { text } from "node:stream/consumers";
import { button, card, expect, field, panel, taskRows, test } from "./rig/fixtures.ts";
import { assembleTeam } from "./rig/team.ts";

test("tasks come a page at a time, and only the first page takes new ones", async ({ page, hub }) => {
  const [web, api] = [await hub.agent("web"), await hub.agent("api")];
  const oldest = await web.delegate(api, "Job 1.");
  for (let n = 2; n <= 34; n++) await web.delegate(api, `Job ${n}.`);
  await page.goto("/#/tasks");
  await expect(taskRows(page).first()).toContainText("Job 34.");

  await web.delegate(api, "Job 35.");
  await expect(taskRows(page).first()).toContainText("Job 35.");
  await expect(taskRows(page)).toHaveCount(25);

  await button(page, "Next").click();
  await expect(taskRows(page).first()).toContainText("Job 10.");
  await page.reload();
  await expect(taskRows(page).first()).toContainText("Job 10.");
  await web.delegate(api, "Job 36.");
  await api.finish(oldest);
  await expect(taskRows(page).last()).toContainText("Done");
  await expect(taskRows(page)).toHaveCount(10);
  await expect(button(page, "Next")).toBeDisabled();

  await button(page, "Previous").click();
  await expect(taskRows(page).first()).toContainText("Job 36.");
});

test("search and filters narrow the tasks, stay live and survive a reload", async ({ page, hub }) => {
  const { backend, frontend, endpoint } = await assembleTeam(hub);
  await page.goto("/#/tasks");
  await page.getByLabel("Search tasks").pressSequentially("REFUNDS");
  await field(page, "Status").selectOption("In progress");
  await expect(taskRows(page)).toHaveText([/Cover refunds/, /Add POST/]);
  await field(page, "Assignee").selectOption("api/backend");
  await expect(taskRows(page)).toHaveText([/Add POST/]);

  await page.reload();
  await expect(taskRows(page)).toHaveText([/Add POST/]);
  await backend.start(await frontend.delegate(backend, "Something else"));
  await backend.start(await frontend.delegate(backend, "List refunds"));
  await backend.finish(endpoint);
  await expect(taskRows(page)).toHaveText([/List refunds/]);
});

test("a task's page has its result, patch, usage and relatives", async ({ page, hub }) => {
  const { backfill } = await assembleTeam(hub);
  await page.goto(`/#/tasks/${backfill.id}`);
  await panel(page, "Dependencies").getByRole("link").first().click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Allow partial refunds in the schema");

  const result = panel(page, "Result");
  await expect(result.getByRole("cell")).toHaveText(["Unit", "214", "Integration", "38"]);
  await expect(result.getByRole("link")).toHaveAttribute("rel", "noopener noreferrer");
  await expect(panel(page, "Details")).toContainText(/48,210.*3,120/);
  await expect(panel(page, "Change")).toContainText(
    /2 files, \+5 −3.*Reviewer approves.*The constraint matches/,
  );
  await expect(panel(page, "Part of")).toContainText("Add POST");

  await expect(panel(page, "Diff").getByRole("deletion").first()).toHaveText("-- TODO: partial refunds");

  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: /\.patch$/ }).click();
  expect(await text(await (await download).createReadStream())).toMatch(/^diff --git/);
});

test("agents can be searched, and compared by skill", async ({ page, hub }) => {
  await hub.agent("api", { skills: ["rust", "sql"] });
  await hub.agent("reports", { skills: ["sql"] });
  await hub.agent("web", { skills: ["vue", "mysql"] });
  await page.goto("/#/agents");
  await page.getByLabel("Search agents").fill("sql");
  await expect(card(page, "reports")).toBeVisible();
  await expect(card(page, "web")).toBeHidden();

  await button(page, "Skill matrix").click();
  await expect(page.getByRole("columnheader")).toHaveText(["Agent", "sql", "rust"]);
  const cells = page.getByRole("row", { name: "shop/reports" }).getByRole("cell");
  await expect(cells.first()).toHaveAccessibleName("Yes");
  await expect(cells.last()).toHaveAccessibleName("");
});

test("agents that cannot be woken can be listed, and so can stalled tasks", async ({ page, hub }) => {
  await hub.crash();
  await hub.start("--lease", "1s");
  const [web, api] = [await hub.agent("web", { wake: "hook" }), await hub.agent("api")];
  await api.start(await web.delegate(api, "Forgotten"));
  await api.ask(await web.delegate(api, "Asked"), "Which?");
  await page.goto("/#/agents");
  await field(page, "Status").selectOption("Cannot be woken");
  await expect(page.getByRole("article")).toHaveText([/^api/]);
  await page.goto("/#/tasks?status=stalled");
  await expect(taskRows(page)).toHaveText([/Forgotten/]);
  await page.reload();
  await expect(taskRows(page)).toHaveText([/Forgotten/]);
});

test("a crowded hub shows its busy agents with all their tasks, and every skill on every page", async ({
  page,
  hub,
}) => {
  for (let n = 0; n < 50; n++) await hub.agent(`agent-${n}`, { skills: ["go"] });
  const last = await hub.agent("zebra", { skills: ["zig"] });
  for (const title of ["One", "Two", "Three"])
    await last.start(await hub.delegate({ to_agent: last.id, title }));
  await page.goto("/");
  await expect(card(page, "zebra")).toContainText(/One.*Two.*Three/);

  await page.goto("/#/agents?view=skills");
  await expect(page.getByRole("columnheader")).toHaveText(["Agent", "go", "zig"]);
  await page.getByRole("rowheader").last().scrollIntoViewIfNeeded();
  await expect(page.getByRole("columnheader").last()).toBeInViewport();
  await button(page, "Next").click();
  await expect(page).toHaveURL(/page=2/);
});

test("dependencies are drawn in both directions, and keep up", async ({ page, hub }) => {
  const api = await hub.agent("api");
  const give = (title: string, ...depends_on: string[]) =>
    hub.delegate({ to_agent: api.id, title, depends_on });
  const schema = await give("Schema");
  const endpoint = await give("Endpoint", (await give("Model", schema.id)).id);
  const form = await give("Form", endpoint.id);
  await page.goto(`/#/tasks/${endpoint.id}`);
  const boxes = panel(page, "Dependencies").getByRole("link");
  await expect(boxes).toHaveText([/^Schema/, /^Model/, /^Endpoint/, /^Form/]);
  await give("Release", form.id);
  await api.finish(schema);
  await expect(boxes).toHaveText([
    /^SchemaDone/,
    /^Model/,
    /^Endpoint/,
    /^Form/,
    /^Release.*Depends on Form/,
  ]);
});

test("a project shows its machine, recipe, runs and queue", async ({ page, project }) => {
  await page.goto("/#/projects");
  await expect(panel(page, "Getting started")).toContainText("agent-bridge project add");
  await project.start("--check", "make test");
  for (const title of ["First", "Second"]) await project.give(title, "sleep 100");
  const shop = panel(page, "shop");
  await expect(shop).toContainText(/Busy.*At once1.*Checkmake test/);
  await expect(taskRows(shop.getByRole("group", { name: "Running" }))).toHaveText([/First/]);
  await expect(taskRows(shop.getByRole("group", { name: "Queued" }))).toHaveText([/Second/]);
});

test("usage is shown by day, project and model, and counts towards a project's budget", async ({
  page,
  hub,
}) => {
  await assembleTeam(hub);
  await page.goto("/#/usage");
  await expect(panel(page, "By day")).toContainText("$0.19 in all");
  await expect(page.getByRole("img", { name: /^Cost by/ })).toHaveCount(3);
  await panel(page, "By model").getByText("In numbers").click();
  await expect(page.getByRole("row", { name: "gpt-5.5" }).getByRole("cell")).toHaveText([
    "1",
    "48,210",
    "3,120",
    "$0.19",
  ]);
  await button(page, "Tasks").click();
  await expect(panel(page, "By day")).toContainText("2 in all");
  await page.goto("/#/projects");
  await expect(panel(page, "api")).toContainText("$0.23 of $80.00 today");
});
