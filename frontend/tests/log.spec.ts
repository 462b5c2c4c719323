import { button, expect, field, panel, taskStatus, test } from "./rig/fixtures.ts";

test("a run is watched through a restart of the hub, with its colours and nothing else of a terminal's", async ({
  page,
  hub,
  project,
}) => {
  await project.start();
  const script = String.raw`printf '\e]0;title\a\e[2K\e[31mred\e[0m \e[8m<b>\xe2\x80\xaeshown\n'
    until [ -e ~/go ]; do sleep 0.1; done; echo meanwhile >&2; sleep 100`;
  await page.goto(`/#/tasks/${(await project.give("Build", script)).id}`);
  const log = panel(page, "Lines of the log");
  await expect(log).toContainText(String.raw`red <b>\u{202e}shown`);
  await expect(log.locator(".ansi-red")).toHaveText("red");
  await expect(log).not.toContainText("title");

  await hub.crash();
  await project.shell("touch ~/go");
  await hub.start();
  await expect(log).toContainText("meanwhile");
  await button(page, "Cancel task").click();
  await button(page.getByRole("dialog"), "Cancel task").click();
  await expect(taskStatus(page)).toHaveText("Cancelled");
});

test("calls of tools are folded unless they have an error, and a search looks inside", async ({
  page,
  hub,
}) => {
  const api = await hub.agent("api");
  const task = await api.start(await hub.delegate({ to_agent: api.id, title: "Add refunds" }));
  await page.goto(`/#/tasks/${task.id}`);
  await api.log(task, [
    ["tool", "ls"],
    ["output", "cart(1).py"],
    ["tool", "pytest"],
    ["output", "collected 3"],
    ["stderr", "1 failed"],
  ]);
  await api.update(task, { usage: { input_tokens: 12_000, output_tokens: 300, cost_usd: 0.07 } });
  const log = panel(page, "Lines of the log");
  await expect(log).toContainText(/ls.*pytest.*collected 3.*1 failed/);
  await expect(log).not.toContainText("cart");
  await expect(page.getByRole("main")).toContainText(/Time\d+s.*12K in, 300 out.*\$0\.07/);

  await page.getByLabel("Search the log").fill("CART(");
  await expect(log.locator("mark")).toHaveText(["cart("]);
  await page.getByLabel("Search the log").clear();
  await log.getByRole("button", { name: "ls" }).click();
  await expect(log).toContainText("cart(1).py");
  await expect(field(page, "Note")).toBeVisible();
});

test("a long log is followed until its reader scrolls, and then stays put", async ({ page, hub }) => {
  const api = await hub.agent("api");
  const task = await api.start(await hub.delegate({ to_agent: api.id, title: "Build" }));
  let written = 0;
  const write = () =>
    api.log(
      task,
      Array.from({ length: 1000 }, () => ["output", `line ${++written}.`]),
    );
  await write();
  await page.goto(`/#/tasks/${task.id}`);
  const log = panel(page, "Lines of the log");
  await write();
  await expect(log.getByText("line 2000.")).toBeInViewport();

  await log.hover();
  await page.mouse.wheel(0, -2000);
  await expect(log.getByText("line 1890.")).toBeInViewport();
  for (let n = 0; n < 3; n++) await write();
  await expect(button(page, "3,000 new lines")).toBeVisible();
  await expect(log.getByText("line 1890.")).toBeInViewport();

  await button(page, "3,000 new lines").click();
  await expect(log.getByText("line 5000.")).toBeInViewport();
  await log.evaluate((list) => (list.scrollTop = 500 * 20 - 100));
  await expect(log).toContainText(/line 500\..*2,500 lines not kept.*line 3001\./);
});
