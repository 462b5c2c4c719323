// Takes docs/dashboard.png, of the demo's task when its change is ready to merge.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "@playwright/test";
import { announcedUrl, chromiumOptions, hubBinary } from "../tests/rig/programs.ts";

const home = mkdtempSync(join(tmpdir(), "demo-"));
const demo = spawn(hubBinary, ["demo"], { cwd: home, env: { HOME: home, PATH: process.env.PATH } });
const url = await announcedUrl(demo);
const browser = await chromium.launch(chromiumOptions());
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 876 } });
  await page.goto(`${url}/#/tasks`);
  await page.getByRole("link", { name: "Take 10% off" }).click();
  await page.getByRole("button", { name: "Approve", exact: true }).click();
  await page.getByRole("button", { name: "Merge into main" }).waitFor();
  await page.getByLabel("Comment on line 4 of total.sh").waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: join(import.meta.dirname, "../../docs/dashboard.png") });
} finally {
  await browser.close();
  demo.kill();
  await once(demo, "exit");
  rmSync(home, { recursive: true });
}
