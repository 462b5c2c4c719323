// Every test gets a hub of its own, and a page that fails the test if it throws or contacts another host.
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { Hub } from "./hub.ts";
import { Project } from "./project.ts";

export { expect };

export const test = base.extend<{ hubFlags: string; hub: Hub; project: Project }>({
  hubFlags: ["", { option: true }],

  hub: async ({ hubFlags }, use) => {
    const hub = new Hub();
    try {
      await hub.start(...hubFlags.split(" ").filter(Boolean));
      await use(hub);
    } finally {
      await hub.remove();
    }
  },

  project: async ({ hub }, use) => {
    const project = new Project(hub);
    try {
      await use(project);
    } finally {
      await project.remove();
    }
  },

  baseURL: async ({ hub }, use) => {
    await use(hub.url);
  },

  page: async ({ page }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => {
      faults.push(`A script opened a dialog: ${dialog.message()}`);
      void dialog.dismiss();
    });
    page.on("request", (request) => {
      if (new URL(request.url()).hostname !== "127.0.0.1") faults.push(`It loaded ${request.url()}`);
    });
    // Vue's errors and breaches of the Content-Security-Policy reach the console.
    // So do refused requests and outages, which tests cause on purpose, and which can cut off a part that is loading.
    page.on("console", (message) => {
      const network =
        /^(Failed to load resource|WebSocket connection|TypeError: Failed to fetch dynamically)/;
      if (message.type() === "error" && !network.test(message.text())) faults.push(message.text());
    });
    await use(page);
    expect(faults).toEqual([]);
  },
});

type Scope = Page | Locator;

export const button = (scope: Scope, name: string) => scope.getByRole("button", { name, exact: true });
export const field = (scope: Scope, name: string) =>
  scope.getByRole("textbox", { name, exact: true }).or(scope.getByRole("combobox", { name, exact: true }));
export const panel = (scope: Scope, name: string) => scope.getByRole("region", { name, exact: true });
/** The card of an agent, or of a request that waits for a person. */
export const card = (scope: Scope, name: string) => scope.getByRole("article", { name, exact: true });
export const taskRows = (scope: Scope) => scope.getByRole("list", { name: "Tasks" }).getByRole("listitem");
export const connection = (page: Page) => page.getByRole("status", { name: "Connection" });
export const taskStatus = (page: Page) => page.getByRole("status", { name: "Status" });
export const dialog = (page: Page) => page.getByRole("dialog");
