import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Locator, type Page } from "@playwright/test";

/** Once `landmark` shows, axe finds nothing and nothing sticks out sideways. */
export async function audit(page: Page, landmark: Locator) {
  await expect(landmark.first()).toBeVisible();
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  const findings = violations.flatMap(({ nodes }) =>
    nodes.map((node) => `${node.html}: ${node.failureSummary ?? ""}`),
  );
  expect.soft(findings, page.url()).toEqual([]);
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  expect.soft(overflow, page.url()).toBeLessThanOrEqual(0);
}
