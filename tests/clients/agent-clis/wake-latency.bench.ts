// Measures the time from a send in a terminal until the idle receiver's request reaches its model, here and with hcom.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import type { Scope } from "../rig/cleanup.ts";
import { installed } from "../rig/programs.ts";
import { Inbox, Task } from "../rig/replies.ts";
import { claude } from "./clis/claude.ts";
import type { Cli } from "./clis/cli.ts";
import { codex } from "./clis/codex.ts";
import { openIdleConversation, openSession } from "./machine/conversation.ts";
import { anotherBareMachine, type Machine, setUpMachine } from "./machine/machine.ts";

const RUNS = 21;
/** Lets the CLI finish what follows a turn, so that each run finds it at rest. */
const REST_MS = 2_000;
const WISH = "Add GET /orders";

/** Sends once, lets the receiver deal with it, and gives the time until its model was asked. */
type Run = () => Promise<number>;

for (const cli of [claude, codex]) {
  const times = await scoped(async (scope) => {
    const machine = await setUpMachine(scope, [cli]);
    const ours = await withBridge(machine, cli);
    return takeTurns({ "Agent Bridge": ours, hcom: await withHcom(anotherBareMachine(machine, [cli]), cli) });
  });
  for (const [name, sorted] of times) {
    const ms = (index: number) => `${Math.round(sorted[index] ?? NaN)} ms`;
    console.log(`${cli.name}, ${name}: median ${ms((RUNS - 1) / 2)}, from ${ms(0)} to ${ms(RUNS - 1)}`);
  }
}

async function withBridge(machine: Machine, cli: Cli): Promise<Run> {
  const receiver = await openIdleConversation(machine, cli, "api");
  const place = await machine.repository("web");
  return async () => {
    const send = () => machine.run(place, "agent-bridge", "delegate", WISH, "--to", receiver.agent.id);
    const { printed, time } = await timed(send, () => receiver.woken());
    await receiver.model.call("get_pending_tasks", {}, Inbox);
    await receiver.model.call(
      "task_update",
      { task_id: printed.trim(), status: "DONE", result: "Added." },
      Task,
    );
    await receiver.endTurn();
    return time;
  };
}

async function withHcom(machine: Machine, cli: Cli): Promise<Run> {
  const hcom = installed("target/tools/hcom/bin/hcom");
  const place = await machine.repository("web");
  place.env.PATH = `${dirname(hcom)}:${place.env.PATH ?? ""}`;
  const receiver = await openSession(machine, cli, "api", [hcom, cli.command, ...cli.arguments]);
  await receiver.endTurn();
  return async () => {
    const send = () => machine.run(place, hcom, "send", "-b", "--", WISH);
    const { time } = await timed(send, async () => {
      assert.ok((await receiver.model.prompt()).news.includes(WISH));
    });
    await receiver.endTurn();
    return time;
  };
}

async function timed(send: () => Promise<string>, woken: () => Promise<unknown>) {
  const start = performance.now();
  const [printed, end] = await Promise.all([send(), woken().then(() => performance.now())]);
  return { printed, time: end - start };
}

/** The rivals alternate, so that a slow minute of the machine falls on both. Gives the times of each, in order. */
async function takeTurns(rivals: Record<string, Run>): Promise<Map<string, number[]>> {
  const times = new Map<string, number[]>();
  for (let round = 0; round < RUNS; round++) {
    for (const [name, run] of Object.entries(rivals)) {
      await sleep(REST_MS);
      times.set(
        name,
        [...(times.get(name) ?? []), await run()].sort((a, b) => a - b),
      );
    }
  }
  return times;
}

/** Runs `work`, then undoes what it set up, as the test runner does for a test. */
async function scoped<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
  const endings: (() => Promise<void>)[] = [];
  try {
    return await work({ after: (end) => endings.push(end) });
  } finally {
    for (const end of endings) await end();
  }
}
