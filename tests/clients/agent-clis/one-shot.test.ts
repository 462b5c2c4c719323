// A run that answers one prompt and exits, as a script starts one.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Child } from "../rig/child.ts";
import { Agent, Inbox, Task } from "../rig/replies.ts";
import { claude } from "./clis/claude.ts";
import { codex } from "./clis/codex.ts";
import { gemini } from "./clis/gemini.ts";
import { setUpMachine } from "./machine/machine.ts";
import { ScriptedModel } from "./model/scripted-model.ts";

const PROMPT = "Write a commit message";

for (const [cli, flag] of [
  [claude, "-p"],
  [codex, "exec"],
  [gemini, "-p"],
] as const) {
  test(`${cli.command} ${flag} gets no task that waits for its name, and can send one`, async (t) => {
    const machine = await setUpMachine(t, [cli]);
    const repository = await machine.repository("api");
    const place = { ...repository, env: { ...repository.env, BRIDGE_AGENT_NAME: "api" } };
    const proxy = new Child(t, place, "agent-bridge-proxy", []);
    const absent = await machine.operator.waitForAgent("the agent", ({ name }) => name === "api");
    await proxy.finish();
    await machine.operator.waitForAgent("its leaving", ({ status }) => status === "OFFLINE");
    await machine.operator.delegate(absent, "Add GET /orders");

    const run = new Child(t, place, cli.command, [flag, PROMPT]);
    run.closeInput();
    const model = new ScriptedModel(machine.models, cli, PROMPT);
    const me = await model.call("agent_register", {}, Agent);
    assert.notEqual(me.id, absent.id);
    const listed = await machine.operator.waitForAgent("the run", ({ id }) => id === me.id);
    assert.equal(listed.wake, null);
    assert.deepEqual((await model.call("get_pending_tasks", {}, Inbox)).tasks, []);
    await assert.rejects(machine.operator.delegate(me, "Add GET /invoices"), /takes no new work/);
    await model.call("task_delegate", { title: "Review it", to_agent: absent.id }, Task);
    await model.say("Fix the orders");
    assert.equal((await run.finish()).stdout.trim(), "Fix the orders");
  });
}
