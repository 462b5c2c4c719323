// From uncommitted work on one machine to a checked, reviewed and revised change on its branch, by way of
// another machine with which it shares no remote.
import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Child } from "../rig/child.ts";
import { until } from "../rig/deadline.ts";
import { Task } from "../rig/replies.ts";
import { claude } from "./clis/claude.ts";
import { codex } from "./clis/codex.ts";
import { openConversation } from "./machine/conversation.ts";
import { bareMachine, setUpAnotherMachine, setUpMachine } from "./machine/machine.ts";
import { ScriptedModel } from "./model/scripted-model.ts";

/** Each step waits for the test to remove its `-waits` file, so that the worker can be killed in it. */
const step = (name: string) => `touch ~/${name}-runs; while [ -e ~/${name}-waits ]; do sleep 0.05; done`;
const RECIPE = `providers = ["claude"]
reviewer = "codex"
setup = "${step("setup")}"
check = "${step("check")}; test -e mended.txt || { echo mended.txt is missing; false; }"
`;

for (const isKilled of [false, true]) {
  const how = isKilled ? "with kill -9 of the worker at each stage" : "with no fault";
  test(`uncommitted work is sent, checked, reviewed, built on, revised and merged, ${how}`, async (t) => {
    const laptop = await setUpMachine(t, [claude]);
    const server = await setUpAnotherMachine(laptop, [claude, codex]);
    const { operator, models } = laptop;
    const [mine, theirs] = [await laptop.repository("api"), await server.repository("api")];
    const git = async (...args: string[]) => (await laptop.run(mine, "git", ...args)).trim();
    const bridge = async (...args: string[]) => (await laptop.run(mine, "agent-bridge", ...args)).trim();
    await server.run(theirs, "git", "fetch", mine.cwd, "main");
    await server.run(theirs, "git", "reset", "--hard", "FETCH_HEAD");
    await server.run(theirs, "mkdir", ".agent-bridge");
    writeFileSync(join(theirs.cwd, ".agent-bridge/worker.toml"), RECIPE);

    const start = () => new Child(t, theirs, "agent-bridge", ["worker", "--recipe", "--yes", "--name", "w"]);
    let worker = start();
    await operator.waitForAgent("the worker", ({ name }) => name === "w");

    /** Kills the worker while the model with `marker` is being asked, and waits until it is asked anew. */
    async function crashAt(marker: string) {
      if (!isKilled) return;
      const held = await until(marker, () => models.find(marker));
      await worker.kill();
      await until("the run to end", () => models.find(marker) !== held);
      worker = start();
    }

    /** Does `cause`, and kills the worker in the setup or the check that follows. */
    async function crashIn(name: string, cause: () => Promise<unknown>) {
      const [runs, waits] = [join(theirs.home, `${name}-runs`), join(theirs.home, `${name}-waits`)];
      rmSync(runs, { force: true });
      writeFileSync(waits, "");
      await cause();
      await until(`the ${name}`, () => existsSync(runs));
      if (isKilled) await worker.kill();
      rmSync(waits);
      if (isKilled) worker = start();
    }

    async function finish(model: ScriptedModel, id: string, status: string, result: string) {
      await model.call("task_update", { task_id: id, status, result }, Task);
      await model.say("Goodbye.");
    }

    /** Has Claude read its task and write a file, and gives what it read. `first` began its conversation. */
    async function write(id: string, file: string, first = id) {
      const marker = `worker, and task ${first} is yours`;
      await crashAt(marker);
      const model = new ScriptedModel(models, claude, marker);
      const task = await model.callForText("task_get", { task_id: id });
      const { body } = await model.prompt();
      await model.use(claude.writeFile(file, file));
      await crashIn("check", () => finish(model, id, "DONE", `Wrote ${file}.`));
      return { task, body };
    }

    async function review(id: string, status: string, result: string) {
      const marker = `reviewer. Another agent has done task ${id}`;
      await crashAt(marker);
      const model = new ScriptedModel(models, codex, marker);
      const task = await model.callForText("task_get", { task_id: id });
      await model.use({ tool: "exec_command", input: { cmd: "touch planted" } });
      await finish(model, id, status, result);
      return task;
    }

    writeFileSync(join(mine.cwd, "draft.txt"), "not committed\n");
    writeFileSync(join(mine.cwd, ".env"), "KEY=hunter2-hunter2\n");
    const conversation = await openConversation(laptop, claude, "api");
    let first = "";
    await crashIn("setup", async () => {
      first = (
        await conversation.model.call("task_delegate", { title: "Add orders", to_project: "api" }, Task)
      ).id;
    });
    const second = await bridge("delegate", "Add invoices", "--project", "api", "--depends-on", first);

    assert.match((await write(first, "orders.txt")).task, /sender's own tree/);
    assert.match((await write(first, "mended.txt")).task, /mended.txt is missing/);
    assert.match(await review(first, "FAILED", "It needs a note."), /\+orders.txt/);
    assert.match((await write(first, "note.txt")).task, /It needs a note/);
    await review(first, "DONE", "Good.");
    await write(second, "invoices.txt");
    await review(second, "DONE", "Good.");
    assert.equal((await operator.settled(second)).status, "DONE");

    const third = await bridge("followup", second, "Add totals");
    assert.match((await write(third, "totals.txt", second)).body, /invoices.txt/);
    await review(third, "DONE", "Good.");
    assert.equal((await operator.settled(third)).status, "DONE");
    assert.match(
      await conversation.model.callForText("task_get", { task_id: third }),
      /checked.*agent-bridge merge/,
    );

    await bridge("merge", third, "--yes");
    assert.equal(await git("status", "--short"), "?? .env");
    const files = ["draft", "invoices", "mended", "note", "orders", "totals"].map((name) => `${name}.txt`);
    assert.deepEqual((await git("ls-files")).split("\n"), files);
    const checked = await server.run(theirs, "git", "rev-parse", `agent-bridge/${second}^{tree}`);
    assert.equal(await git("rev-parse", "HEAD^{tree}"), checked.trim());
    assert.equal(readFileSync(join(mine.cwd, "draft.txt"), "utf8"), "not committed\n");
  });
}

test("`review` has Codex read what was just written, with no worker and no secret", async (t) => {
  const machine = await bareMachine(t, [codex]);
  const repository = await machine.repository("api");
  writeFileSync(join(repository.cwd, "orders.txt"), "three orders\n");
  writeFileSync(join(repository.cwd, ".env"), "KEY=hunter2-hunter2\n");
  const printed = machine.run(repository, "agent-bridge", "review", "--provider", "codex");

  const model = new ScriptedModel(machine.models, codex, "unattended Agent Bridge worker");
  const id = /task (t-\w+) is yours/.exec((await model.prompt()).body)?.[1];
  const task = await model.callForText("task_get", { task_id: id });
  assert.ok(task.includes("+three orders") && !task.includes("hunter2"), task);
  await model.call("task_update", { task_id: id, status: "DONE", result: "Three is too few." }, Task);
  await model.say("Goodbye.");
  assert.equal(await printed, "Three is too few.\n");
});
