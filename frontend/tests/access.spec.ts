import { button, card, connection, expect, field, panel, taskRows, test } from "./rig/fixtures.ts";
import { Hub } from "./rig/hub.ts";
import { assembleTeam } from "./rig/team.ts";

test.use({ hubFlags: "--require-token" });

test("a token signs in until signing out, and scripts cannot read it", async ({ page, hub }) => {
  const token = await hub.token("desk", "operator");
  await page.goto("/");
  await page.getByLabel("Token").fill("not a tökén ☃");
  await button(page, "Sign in").click();
  await expect(page.getByRole("alert")).toContainText(/token/i);

  await page.getByLabel("Token").fill(token);
  await button(page, "Sign in").click();
  await expect(panel(page, "Getting started")).toContainText("agent-bridge join");
  await page.reload();
  await expect(connection(page)).toHaveText("Live");
  expect(
    await page.evaluate(() => JSON.stringify([document.cookie, localStorage, sessionStorage])),
  ).not.toContain(token);
  expect(JSON.stringify(await page.context().cookies())).not.toContain(token);

  await button(page, "Signed in as desk").click();
  await button(page, "Sign out").click();
  await expect(button(page, "Sign in")).toBeVisible();
  expect(await page.context().cookies()).toEqual([]);
});

test("a sign-in link works in a new tab or an open one, and leaves the address", async ({ page, hub }) => {
  for (const name of ["first", "second"]) {
    const token = await hub.token(name, "operator");
    await page.goto(`/#token=${token}`);
    await expect(button(page, `Signed in as ${name}`)).toBeVisible();
    await expect(connection(page)).toHaveText("Live");
    await expect(page).toHaveURL("/#/");
    expect(await page.evaluate(() => JSON.stringify(history.state))).not.toContain(token);
  }
});

test("a sign-in link with a wrong token says so", async ({ page }) => {
  await page.goto("/#token=wrong");
  await expect(page.getByRole("alert")).toContainText(/token/i);
  await expect(page).toHaveURL("/#/");
});

test("a viewer sees everything and no controls", async ({ page, hub }) => {
  const { form } = await assembleTeam(hub);
  await page.goto(`/#token=${await hub.token("wall", "viewer")}`);
  await expect(panel(page, "Needs you")).toContainText("make backfill");
  await expect(card(page, "backend")).toBeVisible();
  const controls = page.getByRole("main").locator("button, input, textarea").filter({ hasNotText: "Copy" });
  await expect(controls).toHaveCount(0);
  await expect(button(page, "Delegate")).toBeHidden();
  await expect(page.getByRole("link", { name: "Tokens" })).toBeHidden();

  await page.goto(`/#/tasks/${form.id}`);
  await expect(panel(page, "Question")).toBeVisible();
  await expect(controls).toHaveCount(0);
  await page.goto("/#/tokens");
  await expect(page.getByText("Only an operator")).toBeVisible();
  await expect(controls).toHaveCount(0);
});

test("an agent's token sees the roster and none of others' tasks", async ({ page, hub }) => {
  await assembleTeam(hub);
  await page.goto(`/#token=${await hub.token("laptop", "agent")}`);
  await expect(card(page, "backend")).toBeVisible();
  await expect(page.getByText("Ask one agent to hand work to another")).toBeVisible();
  await expect(taskRows(page)).toHaveCount(0);
  await expect(page.getByRole("main")).not.toContainText(/refund/i);
  await expect(panel(page, "Tasks in numbers")).not.toContainText(/[1-9]/);
  await expect(button(page, "Delegate")).toBeHidden();
});

test("after a revocation, the next sign-in sees nothing of the last one's", async ({ page, hub }) => {
  await assembleTeam(hub);
  await page.goto(`/#token=${await hub.token("desk", "operator")}`);
  await expect(page).toHaveTitle(/^\(3\)/);
  await hub.request("DELETE", "tokens/desk");
  await page.getByLabel("Token").fill(await hub.token("laptop", "agent"));
  // Whatever the page then shows is from before.
  await page.route("**/api/tasks?*", () => undefined);
  await button(page, "Sign in").click();
  await expect(card(page, "backend")).toBeVisible();
  await expect(page.getByRole("main")).not.toContainText(/refund/i);
  await expect(page).toHaveTitle("Agent Bridge");
});

test("signing out ends the other tabs and forgets what was typed, and another hub is left alone", async ({
  page,
  hub,
}) => {
  const other = new Hub();
  try {
    await other.start("--require-token");
    const [tab, elsewhere] = [await page.context().newPage(), await page.context().newPage()];
    await page.goto(`/#token=${await hub.token("desk", "operator")}`);
    await button(page, "Delegate").click();
    await field(page, "Title").fill("Private plans");
    await elsewhere.goto(`${other.url}/#token=${await other.token("desk", "operator")}`);
    await expect(connection(elsewhere)).toHaveText("Live");
    await tab.goto("/");
    await button(tab, "Signed in as desk").click();
    await button(tab, "Sign out").click();

    await expect(button(page, "Sign in")).toBeVisible();
    expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain("Private plans");
    await elsewhere.reload();
    await expect(connection(elsewhere)).toHaveText("Live");
  } finally {
    await other.remove();
  }
});

test("new secrets stay until each is done with, a viewer's has no join line, and the list keeps up", async ({
  page,
  hub,
}) => {
  await page.goto(`/#token=${await hub.token("desk", "operator")}`);
  await page.getByRole("link", { name: "Tokens" }).click();
  for (const [name, role] of Object.entries({ laptop: "agent", wall: "viewer" })) {
    await field(page, "Name").fill(name);
    await field(page, "Role").selectOption(role);
    await field(page, "Whose is it?").selectOption("Mine");
    await button(page, "Create").click();
    await expect(panel(page, `The token for ${name}`)).toContainText("abt_");
  }
  await page.getByRole("link", { name: "Overview" }).click();
  await page.goBack();
  await expect(panel(page, "The token for laptop")).toContainText(`agent-bridge join ${hub.url} `);
  await expect(panel(page, "The token for wall")).not.toContainText("join");
  await hub.token("made-in-a-terminal", "agent");
  await expect(page.getByRole("listitem", { name: "made-in-a-terminal" })).toBeVisible();
});

test("revoking a token signs its browser out", async ({ page, hub }) => {
  await page.goto(`/#token=${await hub.token("wall", "viewer")}`);
  await expect(connection(page)).toHaveText("Live");
  await hub.request("DELETE", "tokens/wall");
  await expect(button(page, "Sign in")).toBeVisible();
});

test("an operator creates a token, copies its join line, rotates it and revokes it", async ({
  page,
  hub,
}) => {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const secret = panel(page, "The token for laptop");
  const row = page.getByRole("listitem", { name: "laptop" });
  const statusWith = async (token: string) =>
    (await fetch(`${hub.url}/api/session`, { headers: { Authorization: `Bearer ${token}` } })).status;

  async function copyToken() {
    await button(secret, "Copy").click();
    await expect(button(secret, "Copied")).toBeVisible();
    const line = await page.evaluate(() => navigator.clipboard.readText());
    expect(line).toMatch(/^agent-bridge join \S+ --token \S+$/);
    await button(secret, "Done").click();
    return line.replace(/.* /, "");
  }

  await page.goto(`/#token=${await hub.token("desk", "operator")}`);
  await page.getByRole("link", { name: "Tokens" }).click();
  await field(page, "Name").fill("laptop");
  await field(page, "Whose is it?").selectOption("Mine");
  await button(page, "Create").click();
  const first = await copyToken();
  expect(await statusWith(first)).toBe(200);

  await field(page, "Name").fill("laptop");
  await field(page, "Whose is it?").selectOption("Mine");
  await button(page, "Create").click();
  await expect(page.getByRole("alert")).toContainText("laptop");

  await button(row, "Rotate").click();
  await button(page.getByRole("dialog"), "Rotate").click();
  const second = await copyToken();
  await expect.poll(() => statusWith(first)).toBe(401);
  expect(await statusWith(second)).toBe(200);

  await button(row, "Revoke").click();
  await button(page.getByRole("dialog"), "Revoke").click();
  await expect(row).toBeHidden();
  await expect.poll(() => statusWith(second)).toBe(401);
});

test("rotating your own token shows the new secret and keeps you signed in", async ({ page, hub }) => {
  await page.goto(`/#token=${await hub.token("desk", "operator")}`);
  await page.getByRole("link", { name: "Tokens" }).click();
  await button(page.getByRole("listitem", { name: "desk" }), "Rotate").click();
  await button(page.getByRole("dialog"), "Rotate").click();
  await expect(panel(page, "The token for desk")).toContainText("#token=abl_");

  await page.reload();
  await expect(connection(page)).toHaveText("Live");
});
