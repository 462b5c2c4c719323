import { button, card, expect, field, panel, taskRows, test } from "./rig/fixtures.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

test("the page comes with a strict Content-Security-Policy", async ({ page }) => {
  const policy = (await page.goto("/"))?.headers()["content-security-policy"];
  expect(policy).toContain("default-src 'none'; script-src 'self'; style-src 'self'");
  expect(policy).not.toContain("unsafe");
  await expect(panel(page, "Getting started")).toBeVisible();
});

test("markup in any field shows as text", async ({ page, hub }) => {
  const capabilities = { skills: [MARKUP], mcp_servers: [MARKUP], description: MARKUP };
  const agent = await hub.agent(MARKUP, {
    project: MARKUP,
    machine: MARKUP,
    client: MARKUP,
    wake: MARKUP,
    capabilities,
  });
  await agent.call("agent.update_status", { attention: MARKUP });
  const patch = await hub.upload(`${MARKUP}.patch`, `@@ -0,0 +1 @@\n+${MARKUP}\n`);
  const task = await hub.delegate({
    to_agent: agent.id,
    title: MARKUP,
    description: MARKUP,
    files: [patch.id],
  });
  await agent.ask(task, MARKUP);

  const places = {
    "/": [card(panel(page, MARKUP), MARKUP), panel(page, "Who delegates to whom"), panel(page, "Needs you")],
    "/#/agents?view=skills": [page.getByRole("columnheader").last(), page.getByRole("rowheader")],
    "/#/tasks": [taskRows(page)],
    [`/#/tasks/${task.id}`]: [
      page.getByRole("insertion"),
      ...["Question", "Description", "Timeline"].map((name) => panel(page, name)),
    ],
    [`/#/tasks/${encodeURIComponent(MARKUP)}`]: [page.getByRole("alert")],
  };
  for (const [address, locators] of Object.entries(places)) {
    await page.goto(address);
    for (const locator of locators) await expect(locator).toContainText(MARKUP);
    await expect(page.locator("main img")).toHaveCount(0);
  }
});

test("a result's Markdown runs nothing, loads nothing and links only to the web", async ({ page, hub }) => {
  const inert = [
    "<script>alert(1)</script>",
    `Inline ${MARKUP} markup`,
    '<a href="javascript:alert(1)">anchor</a>',
    "[plain](javascript:alert(1))",
    "[cased](JaVaScRiPt:alert(1))",
    "[entity](&#106;avascript:alert(1))",
    "<javascript:alert(1)>",
    "[data](data:text/html,hello)",
    "[relative](api/tokens)",
    "[by reference][1]",
    "[1]: javascript:alert(1)",
  ];
  const api = await hub.agent("api");
  const task = await hub.delegate({ to_agent: api.id, title: "Report" });
  await api.finish(task, [...inert, `![chart](${hub.url}/chart.png)`].join("\n\n"));
  await page.goto(`/#/tasks/${task.id}`);

  const result = panel(page, "Result");
  for (const line of inert) await expect(result).toContainText(line);
  await expect(result.locator("a")).toHaveText(["chart"]);
  await expect(result.locator("img, script")).toHaveCount(0);
});

test("text that is costly to parse or to render still shows", async ({ page, hub }) => {
  const api = await hub.agent("api");
  const costly = {
    long: "*a ".repeat(100_000),
    deep: ">".repeat(1500),
    deeper: ">".repeat(25_000),
    wide: `${"|a".repeat(4000)}\n${"|-".repeat(4000)}\n${"a\n".repeat(4000)}`,
  };
  for (const [title, text] of Object.entries(costly)) {
    const task = await hub.delegate({ to_agent: api.id, title, description: `${text} the ${title} end` });
    await page.goto(`/#/tasks/${task.id}`);
    await expect(panel(page, "Description")).toContainText(`the ${title} end`);
  }
});

test("a pause until a leap second does not break the page", async ({ page, hub }) => {
  const api = await hub.agent("api");
  await api.call("agent.update_status", { paused_until: "2099-12-31T23:59:60Z" });
  await page.goto("/");
  await expect(card(page, "api")).toContainText(/Resumes in \d+d/);
});

test("a refused delegation shows the hub's reason and keeps what was typed", async ({ page, hub }) => {
  await hub.agent("api");
  await page.goto("/");
  await button(page, "Delegate").click();
  const dialog = page.getByRole("dialog");
  await field(dialog, "Title").fill("Add refunds");
  await field(dialog, "Description").fill("Partial ones too.");
  await field(dialog, "Agent").fill("nobody");
  await button(dialog, "Delegate").click();

  await expect(dialog.getByRole("alert")).toContainText(/nobody.*shop\/api/);
  await field(dialog, "Agent").fill("api");
  await button(dialog, "Delegate").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Add refunds");
  await expect(panel(page, "Description")).toContainText("Partial ones too.");
});

test("a refused answer shows the hub's reason and keeps what was typed", async ({ page, hub }) => {
  const api = await hub.agent("api");
  await api.ask(await hub.delegate({ to_agent: api.id, title: "Add refunds" }), "Which currency?");
  const tooLong = "euro ".repeat(4000);
  await page.goto("/#/needs-you");
  await field(page, "Your answer").fill(tooLong);
  await button(page, "Answer").click();

  await expect(page.getByRole("alert")).toContainText(/limit.*16,?000/);
  await expect(field(page, "Your answer")).toHaveValue(tooLong);
});

test("an approval hides nothing, and reads from left to right", async ({ page, hub }) => {
  const api = await hub.agent("api");
  const task = await hub.delegate({ to_agent: api.id, title: "Greet" });
  await api.ask(task, "echo '\u202e\u2066' ; touch x ; echo '\u2069\u3164\x1b[8m' 👩‍💻", "approval");
  await page.goto("/#/needs-you");
  const command = card(page, "Greet").locator("code");
  await expect(command).toHaveText(
    String.raw`echo '\u{202e}\u{2066}' ; touch x ; echo '\u{2069}\u{3164}\u{1b}[8m' ` + "👩‍💻",
  );
  await expect(command.locator("span")).toHaveCSS("unicode-bidi", "bidi-override");
});

test("a command's result is raw, any other can be, and both copy as written", async ({
  page,
  hub,
  project,
}) => {
  const written = "__init__.py 2*3*4";
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await project.start();
  const api = await hub.agent("api");
  const ofModel = await api.finish(await hub.delegate({ to_agent: api.id, title: "Say" }), written);
  const result = panel(page, "Result");

  await page.goto(`/#/tasks/${(await project.run("Print", `echo '${written}'`)).id}`);
  await expect(result).toContainText(written);
  await page.goto(`/#/tasks/${ofModel.id}`);
  await expect(result.getByRole("strong")).toHaveText("init");
  await button(result, "Copy").click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(written);
  await button(result, "Raw").click();
  await expect(result).toContainText(written);
});
