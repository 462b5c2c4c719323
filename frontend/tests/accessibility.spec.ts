import type { Locator } from "@playwright/test";
import { audit } from "./rig/audit.ts";
import { button, card, expect, field, panel, taskRows, taskStatus, test } from "./rig/fixtures.ts";
import { assembleTeam } from "./rig/team.ts";

for (const [screen, colorScheme, width] of [
  ["a desktop", "light", 1280],
  ["a desktop", "dark", 1280],
  ["a phone", "light", 360],
  ["a phone", "dark", 375],
] as const) {
  test.describe(`on ${screen}, ${colorScheme}`, () => {
    test.use({ colorScheme, viewport: { width, height: 800 }, hubFlags: "--require-token" });

    test("every page is accessible and fits", async ({ page, hub }) => {
      await page.goto("/");
      await audit(page, button(page, "Sign in"));
      await page.goto(`/#token=${await hub.token("desk", "operator")}`);
      await audit(page, panel(page, "Getting started"));

      const { migration, backfill, upgrade } = await assembleTeam(hub);
      const pages = {
        "/#/": panel(page, "Who delegates to whom").getByText("Open work"),
        "/#/needs-you": button(page, "Approve"),
        "/#/agents": card(page, "backend"),
        "/#/agents?view=skills": page.getByRole("table"),
        "/#/tasks": taskRows(page),
        [`/#/tasks/${migration.id}`]: page.getByRole("insertion"),
        [`/#/tasks/${backfill.id}`]: page.locator("main:has(polyline)").getByText("3 refunds have no order"),
        [`/#/tasks/${upgrade.id}`]: card(page, "Attempt 2"),
        "/#/projects": panel(page, "api").getByText("Backfill"),
        "/#/usage": page.getByRole("img", { name: "Cost by model" }),
        "/#/tokens": button(page, "Revoke"),
      };
      for (const [address, landmark] of Object.entries(pages)) {
        await page.goto(address);
        await audit(page, landmark);
      }
      await button(page, "Delegate").click();
      await audit(page, page.getByRole("dialog"));
    });
  });
}

test("a task is delegated and its question answered by keyboard alone", async ({ page, hub }) => {
  async function tabTo(target: Locator) {
    await expect(target).toBeVisible();
    for (let presses = 0; presses < 30; presses++) {
      if (await target.evaluate((element) => element === document.activeElement)) return;
      await page.keyboard.press("Tab");
    }
    await expect(target).toBeFocused();
  }

  const api = await hub.agent("api");
  await page.goto("/");
  await tabTo(button(page, "Delegate"));
  await page.keyboard.press("Enter");
  await expect(field(page, "Title")).toBeFocused();
  await page.keyboard.type("Add refunds");
  await page.keyboard.press("Escape");
  await expect(page.locator("dialog")).toHaveCount(0);
  await expect(button(page, "Delegate")).toBeFocused();

  await page.keyboard.press("Enter");
  await tabTo(field(page, "Agent"));
  await page.keyboard.type("api\n");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Add refunds");

  const task_id = page.url().split("/").at(-1);
  await api.call("task.update", { task_id, status: "INPUT_REQUIRED", note: "Which currency?" });
  await tabTo(field(page, "Your answer"));
  await page.keyboard.type("Euros");
  await page.keyboard.press("Control+Enter");
  await expect(taskStatus(page)).toHaveText("In progress");
});

test("the theme follows the system until one is chosen", async ({ page }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto("/");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await button(page, "Use the light theme").click();
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "light");
});
