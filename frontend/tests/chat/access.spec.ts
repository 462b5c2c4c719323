import { mkdirSync } from "node:fs";
import { said, send, signIn, test } from "../rig/chat.ts";
import { button, connection, expect } from "../rig/fixtures.ts";
import { freePort, startNginx } from "../rig/nginx.ts";

test("a token signs in until signing out, and scripts cannot read it", async ({ page, context, runtime }) => {
  await page.goto("/");
  await page.getByLabel("Token").fill("not a tökén ☃");
  await button(page, "Sign in").click();
  await expect(page.getByRole("alert")).toContainText(/token/i);

  await page.getByLabel("Token").fill(runtime.token);
  await button(page, "Sign in").click();
  await expect(connection(page)).toHaveText("Live");
  await page.reload();
  await expect(connection(page)).toHaveText("Live");
  const readable = await page.evaluate(() => JSON.stringify([document.cookie, localStorage, sessionStorage]));
  expect(readable).not.toContain(runtime.token);

  const other = await context.newPage();
  await other.goto(page.url());
  await expect(connection(other)).toHaveText("Live");
  await button(page, "Sign out").click();
  await expect(button(other, "Sign in")).toBeVisible();
  await expect(button(page, "Sign in")).toBeVisible();
  expect(await page.context().cookies()).toEqual([]);
});

test("a sign-in link leaves the address, be it right or wrong", async ({ page, runtime }) => {
  await page.goto("/#token=wrong");
  await expect(page.getByRole("alert")).toContainText(/token/i);
  expect(page.url()).not.toContain("token");

  await signIn(page, runtime);
  expect(await page.evaluate(() => JSON.stringify([location.href, history.state]))).not.toContain("token");
});

test("a changed token leads back to the form", async ({ page, runtime }) => {
  await signIn(page, runtime);
  await runtime.crash();
  runtime.token += "-changed";
  await runtime.start();
  await expect(button(page, "Sign in")).toBeVisible();
});

test("it works behind nginx under a path prefix", async ({ page, runtime, model }, { outputDir }) => {
  const port = await freePort();
  const publicUrl = `http://127.0.0.1:${port}/bridge`;
  await runtime.crash();
  await runtime.start("--public-url", publicUrl);
  mkdirSync(outputDir, { recursive: true });
  const stopNginx = startNginx(outputDir, port, `${runtime.url}/`);
  try {
    await expect(async () => {
      expect((await fetch(`${publicUrl}/health`)).status).toBe(200);
    }).toPass({ timeout: 30_000 });

    await page.goto(`${publicUrl}/#token=${runtime.token}`);
    await send(page, "Hello");
    await model.says("Hi.");
    await expect(said(page)).toHaveText(["Hello", "Hi."]);
  } finally {
    await stopNginx();
  }
});
