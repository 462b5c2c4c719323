// Measures how much later a project that stood by makes its first model request than a CLI started by hand.
import { test } from "node:test";

import { Child } from "../rig/child.ts";
import { Task } from "../rig/replies.ts";
import { claude } from "./clis/claude.ts";
import { upMachine } from "./machine/machine.ts";
import { ScriptedModel } from "./model/scripted-model.ts";

const RUNS = 11;

test("from delegation to the first model request", async (t) => {
  const machine = await upMachine(t, [claude]);
  const { models, operator } = machine;
  const api = await machine.repository("api");
  await machine.run(api, "agent-bridge", "project", "add", "--yes");
  const worker = await operator.waitForAgent("the worker", ({ project }) => project === "api");

  const [byHand, delegated]: [number[], number[]] = [[], []];
  while (byHand.length < RUNS) {
    const prompt = `Say hello, number ${byHand.length}.`;
    const own = new ScriptedModel(models, claude, prompt);
    let start = performance.now();
    const cli = new Child(t, api, claude.command, [...claude.arguments, "-p", prompt]);
    cli.closeInput();
    await own.prompt();
    byHand.push(performance.now() - start);
    await own.say("Hello.");
    await cli.finish();

    const run = new ScriptedModel(models, claude, "unattended Agent Bridge worker");
    start = performance.now();
    const id = await operator.delegate(worker, "Say hello");
    await run.prompt();
    delegated.push(performance.now() - start);
    await run.callForText("task_get", { task_id: id });
    await run.call("task_update", { task_id: id, status: "DONE", result: "Hello." }, Task);
    await run.say("Goodbye.");
    await operator.settled(id);
  }
  const median = (times: number[]) => Math.round(times.sort((a, b) => a - b)[(RUNS - 1) / 2] ?? NaN);
  t.diagnostic(`By hand: ${median(byHand)} ms. Delegated: ${median(delegated)} ms. Medians of ${RUNS} runs`);
});
