import { defineConfig } from "@playwright/test";
import { chromiumOptions } from "./tests/rig/programs.ts";

// The limits only end a hang. They are long enough for a machine that is busy with other things.
export default defineConfig({
  testDir: "tests",
  forbidOnly: true,
  // Each test has a hub and a browser context of its own.
  fullyParallel: true,
  workers: "100%",
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  use: { launchOptions: chromiumOptions(), actionTimeout: 30_000, screenshot: "only-on-failure" },
});
