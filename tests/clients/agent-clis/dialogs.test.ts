// A conversation that a user opened, and that stops at a permission dialog while it holds a task.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test, type TestContext } from "node:test";

import { until } from "../rig/deadline.ts";
import { Task } from "../rig/replies.ts";
import { claude } from "./clis/claude.ts";
import type { Cli } from "./clis/cli.ts";
import { codex } from "./clis/codex.ts";
import { openConversation, openIdleConversation } from "./machine/conversation.ts";
import { bareMachine, setUpMachine } from "./machine/machine.ts";

const DIALOG = /Do you want to|Would you like to/;

async function holdingTask(t: TestContext, cli: Cli, flags: string[]) {
  const machine = await bareMachine(t, [cli]);
  const repository = await machine.repository("api");
  const bridge = (...args: string[]) => machine.run(repository, "agent-bridge", ...args);
  await bridge("setup", "--yes", ...flags);
  // A later `setup` keeps the choice.
  assert.match(await bridge("setup", "--yes"), /nothing to change/);
  const { agent, model, terminal } = await openConversation(machine, cli, "api");
  const id = await machine.operator.delegate(agent, "Add GET /orders");
  await model.call("task_update", { task_id: id, status: "IN_PROGRESS" }, Task);
  return {
    id,
    model,
    terminal,
    bridge,
    repository,
    task: () => machine.operator.task(id),
    isHeldUp: async () => (await bridge("tasks", "--held-up")).includes(id),
    dialog: () => terminal.waitFor("a permission dialog", (screen) => DIALOG.test(screen)),
  };
}

for (const cli of [claude, codex]) {
  test(`a dialog of ${cli.name} holds its task up, and by default is not put to the hub`, async (t) => {
    const { model, terminal, repository, task, isHeldUp, dialog } = await holdingTask(t, cli, []);
    await model.attempt(cli.runCommand(`touch ${join(repository.home, "one")}`));
    await dialog();
    await until("the task to be held up", isHeldUp);
    assert.equal((await task()).question, null);
    await terminal.press("Enter");
    await until("the task to go on", async () => !(await isHeldUp()));
  });

  test(`with remote approvals, the first answer to a dialog of ${cli.name} closes it everywhere`, async (t) => {
    const held = await holdingTask(t, cli, ["--remote-approvals"]);
    const { id, model, terminal, bridge, repository, task, isHeldUp, dialog } = held;
    const mark = (name: string) => join(repository.home, name);
    async function approval(shown: string) {
      await dialog();
      return until(`an approval of ${shown}`, async () => {
        const { question } = await task();
        return question?.text.includes(shown) && question.id;
      });
    }

    await model.attempt(cli.runCommand(`touch ${mark("refused")}`));
    await bridge("answer", id, "Not on Fridays", "--question", await approval(mark("refused")));
    assert.match((await model.prompt()).news, /Not on Fridays|rejected/);
    await model.attempt(cli.runCommand(`touch ${mark("approved")}`));
    await bridge("answer", id, "always", "--question", await approval(mark("approved")));
    await model.prompt();
    assert.deepEqual([existsSync(mark("approved")), existsSync(mark("refused"))], [true, false]);
    await model.use(cli.runCommand(`touch ${mark("approved")}`));

    // A yes at the terminal closes the approval even while its command still runs.
    await model.attempt(
      cli.runCommand(`touch ${mark("local")}; until [ -e ${mark("go")} ]; do sleep 0.1; done`),
    );
    await approval(mark("local"));
    await terminal.press("Enter");
    await until("the task to go on", async () => !(await isHeldUp()));
    writeFileSync(mark("go"), "");
    await model.prompt();

    // Codex asks about an edit only where its sandbox would stop that.
    const guarded = join(repository.cwd, ".git/orders.txt");
    await model.attempt(cli.writeFile(guarded, "three orders"));
    await bridge("answer", id, "yes", "--question", await approval("+three orders"));
    await model.prompt();
    assert.ok(existsSync(guarded));

    writeFileSync(join(repository.cwd, ".env"), "API_KEY=hunter2-hunter2\n");
    await model.attempt(cli.runCommand(`touch ${mark("hunter2-hunter2")}`));
    await dialog();
    await until("the task to be held up", isHeldUp);
    await terminal.press("Enter");
    await model.prompt();
    assert.doesNotMatch(await bridge("task", id, "--json"), /hunter2/);
  });
}

test("a Codex whose terminal has quit leaves the hub, though its daemon lives on", async (t) => {
  const machine = await setUpMachine(t, [codex]);
  const [quits, stays] = [
    await openIdleConversation(machine, codex, "api"),
    await openIdleConversation(machine, codex, "api"),
  ];
  await quits.terminal.type("/quit");
  await quits.terminal.press("Enter");
  await quits.terminal.waitFor("its end", (screen) => screen.includes("To reconnect"));

  const id = await machine.operator.delegate(quits.agent, "Add GET /orders");
  await machine.operator.waitForAgent(
    "its agent to leave",
    (it) => it.id === quits.agent.id && it.status === "OFFLINE",
  );
  assert.deepEqual([quits.model.isAsked, (await machine.operator.task(id)).status], [false, "PENDING"]);
  await machine.operator.delegate(stays.agent, "Add GET /invoices");
  await stays.woken();
});
