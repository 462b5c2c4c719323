import { conversations, said, send, signIn, step, test, turnEnded } from "../rig/chat.ts";
import { button, card, connection, expect, field } from "../rig/fixtures.ts";

test("each conversation keeps its history and its draft", async ({ page, runtime, model }) => {
  await Promise.all([runtime.chat("older", "First"), model.says("One.")]);
  await signIn(page, runtime);
  await send(page, "Second");
  await model.says("Two.");
  await expect(conversations(page)).toHaveText([/^Second/, /^First/]);
  await field(page, "Message").fill("Not sent");

  await conversations(page).last().click();
  await expect(said(page)).toHaveText(["First", "One."]);
  await expect(field(page, "Message")).toBeEmpty();
  await page.goBack();
  await page.reload();
  await expect(said(page)).toHaveText(["Second", "Two."]);
  await expect(field(page, "Message")).toHaveValue("Not sent");

  await page.getByRole("link", { name: "New conversation" }).click();
  await expect(page.getByText("Ask about the project")).toBeVisible();
  await expect(conversations(page)).toHaveCount(2);
});

test("a turn that another client began shows as it goes", async ({ page, runtime, model }) => {
  await signIn(page, runtime);
  await page.goto("/#/shared");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("shared");
  await expect(connection(page)).toHaveText("Live");

  const turn = runtime.chat("shared", "From a script");
  (await model.asked()).say("Looking.").call("list_dir", { path: "." }).end();
  const reply = (await model.asked()).say("Nothing");
  await expect(said(page)).toHaveText(["From a script", "Looking.", "Nothing"]);
  await expect(step(page, "list_dir")).toHaveText([/Done/]);
  reply.say(" here.").end();
  await turn;
  await turnEnded(page);
  await expect(said(page)).toHaveText(["From a script", "Looking.", "Nothing here."]);
});

test("a second tab sees a turn before its first word", async ({ page, context, runtime, model }) => {
  await signIn(page, runtime);
  const other = await context.newPage();
  await other.goto(page.url());
  await expect(connection(other)).toHaveText("Live");
  await send(page, "Hello");
  await model.asked();
  await expect(said(other)).toHaveText(["Hello"]);
  await expect(button(other, "Stop")).toBeVisible();
});

test("conversations are found, renamed and deleted, and show that they wait", async ({
  page,
  runtime,
  model,
}) => {
  await Promise.all([runtime.chat("a", "Fix the cart"), model.says("It was the Rounding.")]);
  await signIn(page, runtime);
  await expect(page.getByText(/^scripted in .*project$/)).toBeVisible();
  await send(page, "Run the tests");
  await model.calls("execute_command", { command: "true" });
  await expect(conversations(page)).toHaveText([/^Run the tests.*Waiting/, /^Fix the cart/]);
  await button(page, "Delete").click();
  await button(page, "Delete for good").click();
  await expect(page.getByRole("alert")).toContainText("in a turn");
  await button(page, "Close").click();

  await page.getByRole("searchbox").fill("rounding");
  await expect(conversations(page)).toHaveText([/^Fix the cart/]);
  await conversations(page).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Fix the cart");
  await button(page, "Rename").click();
  await field(page, "Title").fill("<b>Cents</b>");
  await button(page, "Save").click();
  await page.reload();
  await expect(conversations(page)).toHaveText([/^Run the tests/, /^<b>Cents<\/b>/]);
  await button(page, "Delete").click();
  await button(page, "Delete for good").click();
  await expect(conversations(page)).toHaveText([/^Run the tests/]);
});

test("a conversation that has no log shows its history, and goes on", async ({ page, runtime, model }) => {
  const turn = runtime.chat("old", "Look");
  (await model.asked()).think("Hm.").say("Looking.").call("list_dir", { path: "." }).end();
  await Promise.all([turn, model.says("Nothing.")]);
  runtime.removeLogs();
  await signIn(page, runtime);
  await conversations(page).click();
  await expect(said(page)).toHaveText(["Look", "Looking.", "Nothing."]);
  await send(page, "Sure?");
  await model.says("Yes.");
  await expect(said(page)).toHaveText(["Look", "Looking.", "Nothing.", "Sure?", "Yes."]);
  await expect(step(page, "list_dir")).toHaveText([/Done/]);
  await expect(step(page, "Reasoning")).toHaveCount(1);
});

test("it reconnects after a crash in the middle of a turn", async ({ page, runtime, model }) => {
  await signIn(page, runtime);
  await send(page, "Run it");
  await model.calls("execute_command", { command: "true" });
  await expect(card(page, "Approval")).toBeVisible();
  await runtime.crash();
  await expect(connection(page)).toHaveText("Reconnecting");

  await runtime.start();
  await expect(connection(page)).toHaveText("Live");
  await expect(card(page, "Approval")).toBeHidden();
  await expect(page.getByRole("note")).toContainText("stopped before this turn ended");
  await send(page, "Still there?");
  await model.says("Yes.");
  await expect(said(page)).toHaveText(["Run it", "Still there?", "Yes."]);
});

test("a message that is lost with its connection returns to the box", async ({ page, runtime }) => {
  await page.routeWebSocket(/chat\/log/, (socket) => {
    socket.connectToServer();
    socket.onMessage(() => void socket.close());
  });
  await signIn(page, runtime);
  await send(page, "Hello");
  await expect(page.getByRole("alert")).toContainText("Send it again");
  await expect(field(page, "Message")).toHaveValue("Hello");
  await expect(said(page)).toHaveCount(0);
  await expect(button(page, "Send")).toBeEnabled();
});
