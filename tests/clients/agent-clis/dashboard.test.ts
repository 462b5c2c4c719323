// A person at the dashboard, and a real CLI at work on the other side.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { chromium } from "playwright-core";

import { Child } from "../rig/child.ts";
import { defer } from "../rig/cleanup.ts";
import { until } from "../rig/deadline.ts";
import { Task } from "../rig/replies.ts";
import { claude } from "./clis/claude.ts";
import { codex } from "./clis/codex.ts";
import { bareMachine } from "./machine/machine.ts";
import { anyRunsWith } from "./machine/processes.ts";
import { ScriptedModel } from "./model/scripted-model.ts";

for (const cli of [claude, codex]) {
  test(`from the dashboard, ${cli.name} is sent work, approved, steered, merged and cancelled`, async (t) => {
    const machine = await bareMachine(t, [cli]);
    const repository = await machine.repository("api");
    const flags = ["--provider", cli.command, "--name", "w", "--permissions", "edit", "--land", "merge"];
    new Child(t, repository, "agent-bridge", ["worker", ...flags, "--check", "cat orders.txt"]);
    await machine.operator.waitForAgent("the worker", ({ name }) => name === "w");

    const executablePath = (
      await machine.run(repository, "sh", "-c", "command -v chromium-headless-shell")
    ).trim();
    const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
    defer(t, () => browser.close());
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    const press = (name: string) => page.getByRole("button", { name, exact: true }).last().click();
    const shows = (region: string, text: string | RegExp) =>
      page.getByRole("region", { name: region, exact: true }).getByText(text).first().waitFor();

    async function delegate(title: string) {
      await press("Delegate");
      await page.getByLabel("Title").fill(title);
      await page.getByRole("combobox", { name: "Project", exact: true }).fill("api");
      await press("Delegate");
      await page.getByRole("heading", { name: title, level: 1 }).waitFor();
      const id = page.url().replace(/.*\//, "");
      const model = new ScriptedModel(machine.models, cli, id);
      await model.call("task_get", { task_id: id }, Task);
      return { id, model };
    }

    async function approve(model: ScriptedModel, command: string) {
      await model.attempt(cli.runCommand(command));
      await shows("Approval", command);
      await press("Approve");
    }

    await page.goto(machine.hub.url);
    await page.getByRole("article", { name: "w", exact: true }).waitFor();
    const { id, model } = await delegate("List the orders");
    await model.use(cli.writeFile("orders.txt", "three orders"));
    const mark = join(repository.home, "approved");
    await approve(model, `touch ${mark}; echo broken-$((6 * 7)); exit 3`);
    await shows("Lines of the log", "broken-42");
    assert.ok(existsSync(mark));
    await page.getByText(/\d in, \d.* out|K in, /).waitFor();

    await model.prompt();
    await page.getByRole("textbox", { name: "Note" }).fill("Oldest first.");
    await press("Send");
    await shows("Lines of the log", "told of a new note");
    await model.say("That is all for now.");
    assert.match(await model.callForText("task_get", { task_id: id }), /Oldest first/);
    await model.call("task_update", { task_id: id, status: "DONE", result: "There are three." }, Task);
    await model.say("Goodbye.");

    await shows("Diff", "three orders");
    await shows("Change", "Check passed");
    await press("Merge into main");
    await press("Merge");
    await shows("Change", /Merged .* into main/);
    assert.match(readFileSync(join(repository.cwd, "orders.txt"), "utf8"), /three orders/);

    await approve((await delegate("Wait for ever")).model, `touch ${mark}; tail -f ${mark}`);
    const isRunning = () => anyRunsWith(`tail\0-f\0${mark}`);
    await until("the command to start", isRunning);
    await press("Cancel task");
    await press("Cancel task");
    await until("the command to end", () => !isRunning());
  });
}
