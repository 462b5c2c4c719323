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
  await panel(page, "Depends on").getByRole("link").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Allow partial refunds in the schema");

  const result = panel(page, "Result");
  await expect(result.getByRole("cell")).toHaveText(["Unit", "214", "Integration", "38"]);
  await expect(result.getByRole("link")).toHaveAttribute("rel", "noopener noreferrer");
  await expect(panel(page, "Details")).toContainText(/1 file, \+2 −1.*48,210.*3,120.*\$0\.19/);
  await expect(panel(page, "Part of")).toContainText("Add POST");

  const diff = panel(page, "Changes in refunds.patch");
  await expect(diff.getByRole("deletion")).toHaveText(["--- TODO: partial refunds"]);
  await expect(diff.getByRole("insertion")).toHaveText([/amount/, /reason/]);

  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "refunds.patch" }).click();
  expect(await text(await (await download).createReadStream())).toMatch(/^diff --git/);
});

test("agents can be searched, and compared by skill", async ({ page, hub }) => {
  await hub.agent("api", { skills: ["rust", "sql"] });
  await hub.agent("reports", { skills: ["sql"] });
  await hub.agent("web", { skills: ["vue"] });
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
