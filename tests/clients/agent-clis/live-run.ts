// The life of a worker's run, which is the same on every agent CLI.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Child } from "../rig/child.ts";
import { until } from "../rig/deadline.ts";
import { Task } from "../rig/replies.ts";
import type { WorkerCli } from "./clis/cli.ts";
import { bareMachine } from "./machine/machine.ts";
import { anyRunsWith } from "./machine/processes.ts";
import { ScriptedModel } from "./model/scripted-model.ts";

export interface Traits {
  /** Whether a note joins the running turn. Otherwise it comes right after that. */
  steersMidTurn: boolean;
  /** Whether the CLI reports the tokens of each request, so that none is missed. */
  countsEveryRequest: boolean;
  /** A call that reads a file with the CLI's own tool. */
  read?: (path: string) => { tool: string; input: Record<string, unknown> };
}

const SECRET = "hunter2-hunter2";

export function testLiveRun(cli: WorkerCli, traits: Traits): void {
  test(`a run of ${cli.name} is watched, approved, refused, steered, resumed and cancelled`, async (t) => {
    const machine = await bareMachine(t, [cli]);
    const { operator } = machine;
    const repository = await machine.repository("api");
    const mark = (name: string) => join(repository.home, name);
    writeFileSync(join(repository.cwd, "tls.key"), SECRET);
    const bridge = (...args: string[]) => machine.run(repository, "agent-bridge", ...args);
    const flags = ["--provider", cli.command, "--name", "w", "--permissions", "edit", "--allow", "git add *"];
    const startWorker = () => new Child(t, repository, "agent-bridge", ["worker", ...flags]);
    const worker = startWorker();
    const agent = await operator.waitForAgent("the worker", ({ name }) => name === "w");

    async function begin(title: string) {
      const id = await operator.delegate(agent, title);
      const model = new ScriptedModel(machine.models, cli, id);
      assert.equal((await model.call("task_get", { task_id: id }, Task)).title, title);
      return { id, model };
    }

    /** Has the model ask for a command, and answers the approval that shows it. */
    async function decide({ id, model }: Awaited<ReturnType<typeof begin>>, command: string, answer: string) {
      await model.attempt(cli.runCommand(command));
      const { question, result } = await operator.settled(id);
      assert.ok(question?.text.includes(`\n${command}\n`), question?.text ?? result ?? "");
      await bridge("answer", id, answer, "--question", question?.id ?? "");
    }

    /** Has the model start a command that does not end, and gives a wait for its end. */
    async function hang(run: Awaited<ReturnType<typeof begin>>, name: string) {
      await decide(run, `touch ${mark(name)}; tail -f ${mark(name)}`, "yes");
      const isRunning = () => anyRunsWith(`tail\0-f\0${mark(name)}`);
      await until("the command to start", isRunning);
      return () => until("the command to end", () => !isRunning());
    }

    /** Each step goes on from the one before, so the first failure ends the test. */
    async function step(name: string, body: () => Promise<void>) {
      const outcome = body();
      await t.test(name, () => outcome);
      await outcome;
    }

    const run = await begin("List the orders");
    const { id, model } = run;
    const follower = new Child(t, repository, "agent-bridge", ["logs", id, "--follow"]);

    await step("it edits unasked, and reads no secret", async () => {
      await model.use(cli.writeFile(join(await worktreeOf(id), "orders.txt"), "three orders"));
      if (!traits.read) return;
      await model.attempt(traits.read(join(repository.cwd, "tls.key")));
      const isAsked = await until("a result", async () =>
        model.isAsked ? "no" : (await operator.task(id)).question && "yes",
      );
      if (isAsked === "yes") await bridge("answer", id, "no");
      assert.ok(!(await model.prompt()).body.includes(SECRET));
    });

    await step("a command is approved, another refused, and a third allowed by a rule", async () => {
      await decide(run, `touch ${mark("approved")}\necho made-$((6 * 7))`, "yes");
      assert.match((await model.prompt()).news, /made-42/);
      await decide(run, `touch ${mark("refused")}`, "Not on Fridays");
      await model.prompt();
      assert.deepEqual([existsSync(mark("approved")), existsSync(mark("refused"))], [true, false]);
      assert.match(await model.callForText("task_get", { task_id: id }), /Not on Fridays/);
      await model.use(cli.runCommand("git add orders.txt"));
    });

    await step("a note changes the run", async () => {
      await decide(run, `sh -c 'until [ -e ${mark("go")} ]; do sleep 0.1; done'`, "yes");
      await bridge("note", id, "Oldest first.");
      while (!(await follower.readLine()).includes("told of a new note"));
      writeFileSync(mark("go"), "");
      if (!traits.steersMidTurn) await model.say("That is all for now.");
      // A reason for a refusal also waits for the end of such a turn.
      if ((await model.prompt()).news.includes("was refused")) await model.say("I have read that.");
      const { news } = await model.prompt();
      assert.ok(news.includes("has a new note") && !news.includes("Oldest first"), news);
      assert.match(await model.callForText("task_get", { task_id: id }), /Oldest first/);
    });

    await step("it goes on after kill -9, in the same conversation and worktree", async () => {
      const commandEnds = await hang(run, "first");
      await worker.kill();
      await commandEnds();
      startWorker();
      const { body } = await until("the resumed run", () => {
        const prompt = machine.models.find(id)?.prompt;
        return prompt?.body.includes("was interrupted by a restart") && prompt;
      });
      assert.match(body, /made-42/);
      await model.call("task_update", { task_id: id, status: "DONE", result: "There are three." }, Task);
      await model.say("Goodbye for now.");

      const { status, result, attempt, usage } = await operator.settled(id);
      assert.deepEqual([status, result, attempt], ["DONE", "There are three.", 1]);
      assert.match(await bridge("task", id, "--diff"), /\+three orders/);
      if (traits.countsEveryRequest) assert.deepEqual(usage, model.usage);
      else
        assert.ok(
          usage && usage.input_tokens > 0 && usage.input_tokens <= model.usage.input_tokens,
          JSON.stringify(usage),
        );
      const { stdout } = await follower.finish();
      assert.match(
        stdout,
        /tool .*orders\.txt[^]*Approved by[^]*output .*made-42[^]*Denied by[^]*resumes[^]*text +Goodbye for now/,
      );
    });

    await step("another is cancelled in the middle of a command", async () => {
      const other = await begin("Wait for ever");
      const commandEnds = await hang(other, "second");
      await bridge("cancel", other.id);
      await commandEnds();
    });

    async function worktreeOf(taskId: string): Promise<string> {
      const list = await machine.run(repository, "git", "worktree", "list", "--porcelain");
      return new RegExp(`^worktree (.*${taskId}.*)$`, "m").exec(list)?.[1] ?? assert.fail(list);
    }
  });
}
