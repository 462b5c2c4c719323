// `agent-bridge worker` with a real CLI as its provider, for the length of one task.
import assert from "node:assert/strict";

import { Child } from "../../rig/child.ts";
import type { Sandbox } from "../../rig/sandbox.ts";
import type { WorkerCli } from "../clis/cli.ts";
import { ScriptedModel } from "../model/scripted-model.ts";
import type { Machine } from "./machine.ts";
import type { TaskDetails } from "./operator.ts";

export interface Job {
  taskId: string;
  model: ScriptedModel;
  /** The worker's `--dir`. */
  repository: Sandbox;
  /** The task, once it has ended and the worker has exited cleanly. */
  outcome(): Promise<TaskDetails>;
}

/** Starts a worker, gives it a task, and returns once the model has been told to read the task. */
export async function giveWorkerATask(
  machine: Machine,
  cli: WorkerCli,
  title: string,
  flags: string[] = [],
): Promise<Job> {
  const { scope, operator, models } = machine;
  const repository = await machine.repository("api");
  const worker = new Child(scope, await machine.repository("elsewhere"), "agent-bridge", [
    ...["worker", "--provider", cli.command, "--name", "night-shift"],
    ...["--dir", repository.cwd, "--max-tasks", "1", ...flags],
  ]);
  const agent = await operator.waitForAgent("the worker", ({ name }) => name === "night-shift");
  const taskId = await operator.delegate(agent, title);
  void worker.ended.then(({ stderr }) => {
    models.abandon(new Error(`The worker has ended:\n${stderr}`));
  });

  const model = new ScriptedModel(models, cli, taskId);
  const { news } = await model.prompt();
  assert.match(news, /Agent Bridge.*task_get/);
  assert.ok(!news.includes(title), "The prompt carries a peer's words.");

  return {
    taskId,
    model,
    repository,
    async outcome() {
      const { code, stderr } = await worker.finish();
      assert.equal(code, 0, stderr);
      const agents = await operator.agents();
      assert.deepEqual(
        agents.map(({ id }) => id),
        [agent.id],
        "The worker's CLI is no agent of its own.",
      );
      return operator.settled(taskId);
    },
  };
}
