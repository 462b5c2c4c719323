import { said, send, signIn, step, test, turnEnded } from "../rig/chat.ts";
import { button, card, expect, field } from "../rig/fixtures.ts";

test.beforeEach(async ({ page, runtime }) => {
  await signIn(page, runtime);
  await send(page, "Go ahead");
});

test("a command runs only if it is approved", async ({ page, runtime, model }) => {
  await model.calls("execute_command", { command: "touch denied" });
  await expect(page).toHaveTitle(/^\(1\)/);
  await button(page, "Deny").click();
  await model.calls("execute_command", { command: "touch approved" });
  await expect(card(page, "Approval")).toContainText("touch approved");
  await button(page, "Approve").click();
  await model.says("One of two.");
  await expect(step(page, "execute_command")).toHaveText([/Denied/, /Done/]);
  await expect(card(page, "Approval")).toBeHidden();
  expect([runtime.has("denied"), runtime.has("approved")]).toEqual([false, true]);
});

test("an approval hides nothing of a command", async ({ page, model }) => {
  const start = `echo ${"wide".repeat(500)}\n${"echo tall\n".repeat(100)}`;
  await model.calls("execute_command", { command: `${start}echo \u202edne` });
  const preview = card(page, "Approval").locator("pre");
  await expect(preview).toContainText(start);
  await expect(preview).toContainText(/echo \\u\{?202e\}?dne/);
  const hidden = await preview.evaluate((box) => [
    box.scrollWidth - box.clientWidth,
    box.scrollHeight - box.clientHeight,
  ]);
  expect(hidden).toEqual([0, 0]);
});

test("a question is answered in words", async ({ page, model }) => {
  await model.calls("ask_user", { question: "Which **currency**?" });
  await expect(card(page, "Question")).toContainText("Which currency?");
  await field(page, "Your answer").fill("Euros");
  await field(page, "Your answer").press("Enter");
  expect(await model.says("Euros it is.")).toContain("Euros");
  await expect(card(page, "Question")).toBeHidden();
});

test("a question outlasts the runtime's timeout, and its answer a reload", async ({
  page,
  runtime,
  model,
}) => {
  await model.says("On what?");
  await turnEnded(page);
  await runtime.crash();
  await runtime.start("--answer-timeout", "1s");
  await send(page, "On the prices");
  await model.calls("ask_user", { question: "Which currency?" });
  await field(page, "Your answer").fill("Eur");
  await page.waitForTimeout(1500);
  await page.reload();
  await expect(field(page, "Your answer")).toBeFocused();
  await page.keyboard.press("End");
  await page.keyboard.type("os\n");
  expect(await model.says("Euros it is.")).toContain("Euros");
  await expect(field(page, "Message")).toBeEmpty();
});

test("a request survives a reload, and an answer closes it in every tab", async ({
  page,
  context,
  model,
}) => {
  (await model.asked()).say("One moment.").call("execute_command", { command: "true" }).end();
  await expect(card(page, "Approval")).toBeVisible();
  await page.reload();
  await expect(card(page, "Approval")).toBeVisible();
  await expect(button(page, "Stop")).toBeVisible();

  const other = await context.newPage();
  await other.goto(page.url());
  await button(other, "Approve").click();
  await expect(card(page, "Approval")).toBeHidden();
  (await model.asked()).say("It ran.");
  await expect(said(page)).toHaveText(["Go ahead", "One moment.", "It ran."]);
  await expect(step(page, "execute_command")).toHaveText([/Done/]);
});

test("Stop withdraws a request", async ({ page, model }) => {
  await model.calls("execute_command", { command: "true" });
  await expect(card(page, "Approval")).toBeVisible();
  await button(page, "Stop").click();
  await expect(card(page, "Approval")).toBeHidden();
  await send(page, "Something else");
  await model.asked();
  await expect(step(page, "execute_command")).toContainText("Not approved");
});
