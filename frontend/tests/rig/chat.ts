// Every test of the chat page gets a runtime and a model of its own, and the checked page of fixtures.ts.
import type { Page } from "@playwright/test";
import { button, connection, expect, field, test as base } from "./fixtures.ts";
import { ScriptedModel } from "./model.ts";
import { Runtime } from "./runtime.ts";

export const test = base.extend<{ model: ScriptedModel; runtime: Runtime }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  model: async ({}, use) => {
    const model = new ScriptedModel();
    await use(model);
    model.stop();
  },

  runtime: async ({ model }, use) => {
    const runtime = new Runtime(await model.start());
    try {
      await runtime.start();
      await use(runtime);
    } finally {
      await runtime.remove();
    }
  },

  baseURL: async ({ runtime }, use) => {
    await use(runtime.url);
  },
});

export async function signIn(page: Page, runtime: Runtime) {
  await page.goto(`/#token=${runtime.token}`);
  await expect(connection(page)).toHaveText("Live");
}

export async function send(page: Page, message: string) {
  await field(page, "Message").fill(message);
  await button(page, "Send").click();
}

/** What the person and the agent said, in order. */
export const said = (page: Page) => page.getByRole("log").getByRole("article");
/** The block that shows a tool call or the model's reasoning. */
export const step = (page: Page, name: string) => page.getByRole("group", { name, exact: true });
export const conversations = (page: Page) => page.getByRole("navigation").getByRole("listitem");
export const turnEnded = (page: Page) => expect(button(page, "Send")).toBeVisible();
