import { conversations, said, send, signIn, step, test, turnEnded } from "../rig/chat.ts";
import { button, connection, expect, field } from "../rig/fixtures.ts";

test.beforeEach(({ page, runtime }) => signIn(page, runtime));

test("a reply streams as Markdown, and a reload shows the same", async ({ page, model }) => {
  await expect(conversations(page)).toHaveCount(0);
  await field(page, "Message").pressSequentially("One");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("two\n");
  await expect(field(page, "Message")).toBeEmpty();
  const reply = await model.asked();
  expect(reply.heard).toContain(String.raw`One\ntwo`);

  reply.think("They are ").think("counting.").say("Next is **thr");
  await expect(said(page)).toHaveText(["One two", "Next is **thr"]);
  await expect(page.getByText("They are counting.")).toBeHidden();
  await step(page, "Reasoning").getByText("Reasoning").click();
  reply.say("ee**.").end();
  await turnEnded(page);
  await expect(page.getByText("They are counting.")).toBeVisible();
  await expect(conversations(page)).toHaveCount(1);

  await page.reload();
  await expect(said(page)).toHaveText(["One two", "Next is three."]);
  await expect(said(page).getByRole("strong")).toHaveText("three");
  await expect(step(page, "Reasoning")).toBeVisible();
});

test("tool calls unfold to their results, live and from the history", async ({ page, runtime, model }) => {
  runtime.write("notes.txt", "Buy milk");
  await send(page, "Read my notes");
  const first = await model.asked();
  first.say("Looking.").call("read_file", { path: "notes.txt" }).call("list_dir", { path: "absent" }).end();
  const second = await model.asked();

  async function check() {
    await expect(step(page, "list_dir")).toContainText("Failed");
    await expect(step(page, "read_file")).not.toContainText("Buy milk");
    await step(page, "read_file").getByText("Done").click();
    await expect(step(page, "read_file")).toContainText("Buy milk");
  }
  await check();
  second.say("Milk.").end();
  await expect(step(page, "read_file")).toContainText("path: notes.txt");
  await expect(said(page)).toHaveText(["Read my notes", "Looking.", "Milk."]);
  await page.reload();
  await check();
});

test("a subagent's calls show while it works", async ({ page, model }) => {
  await send(page, "Look around");
  await model.calls("agent", { prompt: "List the files" });
  await model.calls("list_dir", { path: "." });
  await expect(step(page, "list_dir")).toContainText("Done");
  await expect(step(page, "agent")).toContainText("Running");
  await model.says("There are none.");
  await model.says("It is empty.");
  await expect(step(page, "agent")).toContainText("Done");
  await expect(said(page)).toHaveText(["Look around", "It is empty."]);
});

test("a command shows as it was typed", async ({ page, runtime, model }) => {
  runtime.write(".agent-bridge/commands/greet.md", "Write a greeting for $ARGUMENTS.");
  await send(page, "/greet Ada");
  expect(await model.says("Hello, Ada.")).toContain("Write a greeting for Ada.");
  await turnEnded(page);
  await page.reload();
  await expect(said(page)).toHaveText(["/greet Ada", "Hello, Ada."]);
});

test("Stop ends the turn, and what was typed meanwhile can then be sent", async ({ page, model }) => {
  await send(page, "Write a novel");
  (await model.asked()).say("It was a dark");
  await expect(said(page).last()).toHaveText("It was a dark");
  await page.reload();
  await expect(said(page).last()).toHaveText("It was a dark");
  await field(page, "Message").fill("A haiku, then");
  await field(page, "Message").press("Enter");
  await button(page, "Stop").click();
  await expect(page.getByRole("note")).toHaveText("The turn was cancelled.");
  await expect(page.getByRole("alert")).toBeHidden();
  await button(page, "Send").click();
  expect(await model.says("Old pond.")).toContain("A haiku, then");
  await expect(said(page)).toHaveText(["Write a novel", "It was a dark", "A haiku, then", "Old pond."]);
});

test("a compaction leaves the earlier messages on the page, and /clear does not", async ({ page, model }) => {
  await send(page, "Hello");
  await model.says("Hi.");
  await turnEnded(page);
  await send(page, "/compact");
  await model.says("We greeted each other.");
  await turnEnded(page);
  await page.reload();
  await expect(page.getByRole("note")).toContainText("Compacted");
  await expect(said(page)).toHaveText(["Hello", "Hi.", "/compact", "The conversation is compacted."]);
  await send(page, "/clear");
  await expect(said(page)).toHaveCount(0);
});

test("a reply that starts over leaves nothing of its first try", async ({ page, model }) => {
  await send(page, "Hello");
  const first = (await model.asked()).say("Good mor");
  await expect(said(page).last()).toHaveText("Good mor");
  first.hangUp();
  (await model.asked()).say("Good evening.");
  await expect(said(page)).toHaveText(["Hello", "Good evening."]);
  await expect(page.getByRole("note")).toBeVisible();
});

test("a turn that failed out of sight says why, also after a restart", async ({ page, runtime, model }) => {
  await send(page, "Hello");
  const reply = await model.asked();
  await page.getByRole("link", { name: "New conversation" }).click();
  reply.refuse(401, "Wrong key");
  await conversations(page).click();
  await expect(page.getByRole("alert")).toContainText("Wrong key");
  await runtime.crash();
  await runtime.start();
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("Wrong key");
});

test("a message that a hook refuses returns to the box", async ({ page, runtime }) => {
  const hooks = [{ hooks: [{ type: "command", command: "echo Not today >&2; exit 2" }] }];
  runtime.write(".claude/settings.json", JSON.stringify({ hooks: { UserPromptSubmit: hooks } }));
  await runtime.crash();
  await runtime.start("--trust");
  await send(page, "Deploy it");
  await expect(page.getByRole("alert")).toContainText("Not today");
  await expect(field(page, "Message")).toHaveValue("Deploy it");
});

test("a message that is too long stays in the box", async ({ page }) => {
  await send(page, "€€€€€€€€€ ".repeat(40_000));
  await expect(page.getByRole("alert")).toContainText("1 MiB");
  expect(await field(page, "Message").inputValue()).toHaveLength(400_000);
  await expect(connection(page)).toHaveText("Live");
});

test("markup from the person, the model or a tool stays text", async ({ page, runtime, model }) => {
  const markup = `<img src="x" onerror="alert(1)"><script>alert(2)</script>`;
  runtime.write("page.html", markup);
  await send(page, markup);
  (await model.asked()).think(markup).call("read_file", { path: "page.html" }).end();
  await model.says(`${markup}\n\n[link](javascript:alert(3))`);
  await turnEnded(page);
  await step(page, "Reasoning").click();
  await step(page, "read_file").click();
  await expect(page.getByRole("log").getByText(markup)).toHaveCount(4);
  await expect(page.getByRole("heading", { name: markup })).toBeVisible();
  await expect(page.getByRole("log").locator("img, script, a")).toHaveCount(0);
});

test("the page follows a long reply, unless the reader has scrolled up", async ({ page, model }) => {
  await send(page, "Count");
  const reply = (await model.asked()).say(`${"line\n\n".repeat(60)}Halfway`);
  await expect(page.getByText("Halfway")).toBeInViewport();
  await page.evaluate(() => (document.documentElement.scrollTop = 0));
  reply.say(`\n\n${"line\n\n".repeat(60)}Finished`).end();
  await turnEnded(page);
  await expect(page.getByText("Finished")).not.toBeInViewport();
  await expect(said(page).first()).toBeInViewport();
  await page.reload();
  await expect(page.getByText("Finished")).toBeInViewport();
});
