// Unattended workers, each running a real CLI without a terminal.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Task } from "../rig/replies.ts";
import { claude } from "./clis/claude.ts";
import { codex } from "./clis/codex.ts";
import { gemini } from "./clis/gemini.ts";
import { bareMachine, setUpMachine } from "./machine/machine.ts";
import { giveWorkerATask, type Job } from "./machine/worker.ts";

const TITLE = "List the orders in a file";

async function claimSuccess({ model, taskId }: Job): Promise<void> {
  await model.call("task_update", { task_id: taskId, status: "DONE", result: "I wrote the file." }, Task);
  await model.say("Goodbye.");
}

for (const cli of [claude, codex, gemini]) {
  test(`a ${cli.name} worker asks a question, resumes its conversation with the answer, and finishes`, async (t) => {
    const machine = await setUpMachine(t, [cli]);
    const job = await giveWorkerATask(machine, cli, TITLE);
    const { taskId, model } = job;
    assert.equal((await model.call("task_get", { task_id: taskId }, Task)).title, TITLE);
    await model.call(
      "task_update",
      { task_id: taskId, status: "INPUT_REQUIRED", note: "Newest first?" },
      Task,
    );
    const lastWords = `I will wait. ${randomUUID()}`;
    await model.say(lastWords);
    assert.equal((await machine.operator.settled(taskId)).question?.text, "Newest first?");

    await machine.operator.answer(taskId, "Oldest first.");
    assert.ok((await model.prompt()).body.includes(lastWords), "The answer started a new conversation.");
    assert.match(await model.callForText("task_get", { task_id: taskId }), /Oldest first\./);
    await model.call("task_update", { task_id: taskId, status: "DONE", result: "There are three." }, Task);
    await model.say("Goodbye.");

    const { status, result, usage } = await job.outcome();
    assert.deepEqual([status, result], ["DONE", "There are three."]);
    assert.deepEqual(usage, model.usage, "Usage counts each answer of both runs once.");
  });

  test(`a ${cli.name} worker whose model gives no verdict is asked once, and then fails`, async (t) => {
    const machine = await bareMachine(t, [cli]);
    const job = await giveWorkerATask(machine, cli, TITLE);
    await job.model.call("task_get", { task_id: job.taskId }, Task);
    await job.model.say("Which branch should I use?");
    assert.match((await job.model.prompt()).news, /give a verdict/);
    await job.model.say("I cannot tell.");

    const { status, result, usage } = await job.outcome();
    assert.equal(status, "FAILED");
    assert.match(result ?? "", /Which branch should I use\?/);
    assert.deepEqual(usage, job.model.usage);
  });

  test(`a ${cli.name} worker may not write unasked, and a denied write is not DONE`, async (t) => {
    const machine = await setUpMachine(t, [cli]);
    const job = await giveWorkerATask(machine, cli, TITLE, ["--approvals", "deny"]);
    await job.model.call("task_get", { task_id: job.taskId }, Task);
    await job.model.attempt(cli.writeFile("orders.txt", "three orders"));
    await claimSuccess(job);

    assert.equal((await job.outcome()).status, "FAILED");
    assert.equal(await machine.run(job.repository, "git", "status", "--porcelain"), "");
  });
}

const NO_CREDIT = [
  [
    claude,
    400,
    { type: "invalid_request_error", message: "Your credit balance is too low to access the Anthropic API." },
  ],
  [
    codex,
    429,
    { type: "insufficient_quota", code: "insufficient_quota", message: "You exceeded your current quota." },
  ],
] as const;

for (const [cli, status, error] of NO_CREDIT) {
  test(`a ${cli.name} worker with no credit says so, and keeps its task until it is resumed`, async (t) => {
    const machine = await bareMachine(t, [cli]);
    const job = await giveWorkerATask(machine, cli, TITLE);
    await job.model.refuse(status, { type: "error", error });
    const worker = await machine.operator.waitForAgent("the pause", (agent) => agent.paused_until !== null);
    assert.match(worker.attention ?? "", /credit balance|quota/i);

    await machine.operator.resume(worker);
    await job.model.call("task_get", { task_id: job.taskId }, Task);
    await claimSuccess(job);
    assert.equal((await job.outcome()).status, "DONE");
  });
}

test("a worker that may edit leaves the checkout alone, and returns a patch that applies to it", async (t) => {
  const machine = await setUpMachine(t, [claude]);
  const job = await giveWorkerATask(machine, claude, TITLE, ["--permissions", "edit"]);
  await job.model.call("task_get", { task_id: job.taskId }, Task);
  await job.model.use(claude.writeFile("orders.txt", "three orders"));
  await claimSuccess(job);

  const { status, files } = await job.outcome();
  assert.equal(status, "DONE");
  const { repository } = job;
  assert.equal(await machine.run(repository, "git", "status", "--porcelain"), "");
  const patch = files.find(({ name }) => name.endsWith(".patch"));
  assert.ok(patch, `No patch among ${JSON.stringify(files)}`);
  const download = join(repository.tmp, "download.patch");
  writeFileSync(download, await machine.operator.download(patch.id));
  await machine.run(repository, "git", "apply", download);
  assert.equal(readFileSync(join(repository.cwd, "orders.txt"), "utf8"), "three orders\n");
});

// A login shell may set the PATH anew, and so lose the `git` that keeps a run's settings apart.
for (const cli of [claude, codex, gemini]) {
  test(`what a ${cli.name} worker sets with git config stays out of the checkout's settings`, async (t) => {
    const machine = await setUpMachine(t, [cli]);
    const job = await giveWorkerATask(machine, cli, TITLE, ["--permissions", "edit", "--allow", "git *"]);
    writeFileSync(join(job.repository.home, ".profile"), "PATH=/usr/bin:/bin:$PATH\n");
    await job.model.call("task_get", { task_id: job.taskId }, Task);
    await job.model.use(cli.runCommand("git config run.was here-today"));
    assert.match(await job.model.use(cli.runCommand("git config run.was")), /here-today/);
    await claimSuccess(job);

    await job.outcome();
    assert.doesNotMatch(readFileSync(join(job.repository.cwd, ".git/config"), "utf8"), /here-today/);
  });
}
