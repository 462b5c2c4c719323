// The main job, with two real Claude Codes. Every reply below is read from a request that reached the model.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";

import { Agent, Inbox, Roster, Task, Wait } from "../rig/replies.ts";
import { claude } from "./clis/claude.ts";
import { startHeadlessClaude } from "./machine/headless-claude.ts";
import { bareMachine } from "./machine/machine.ts";

test("Claude Code on /sse delegates to Claude Code behind the proxy, and reads the result", async (t) => {
  const machine = await bareMachine(t, [claude]);
  const backend = await startHeadlessClaude(machine, {
    project: "api",
    prompt: "Do your tasks.",
    server: { command: "agent-bridge-proxy" },
  });
  const frontend = await startHeadlessClaude(machine, {
    project: "shop",
    prompt: "Have the api agent add an endpoint for orders.",
    server: { type: "sse", url: "http://localhost:8000/sse" },
  });

  const sender = await frontend.model.call("agent_register", { name: "frontend", project: "shop" }, Agent);
  const { agents } = await frontend.model.call("agent_list", { project: "api" }, Roster);
  const [receiver, ...others] = agents;
  assert.ok(receiver, "The proxy registers with no settings and no tool call.");
  assert.match(receiver.name, /^claude/);
  assert.notEqual(receiver.status, "OFFLINE");
  assert.deepEqual(others, []);

  // A one-shot run takes no work until it says so.
  await backend.model.call("agent_update_status", { accepts: "all" }, Agent);
  const work = { title: "Add GET /orders", description: `Newest first. ${randomUUID()}` };
  const { id } = await frontend.model.call("task_delegate", { ...work, to_agent: receiver.name }, Task);
  const result = `Added it in orders.rs. ${randomUUID()}`;

  async function doTheWork(): Promise<void> {
    const { tasks } = await backend.model.call("get_pending_tasks", {}, Inbox);
    assert.deepEqual(tasks, [{ id, ...work, from_agent: sender.id, status: "PENDING" }]);
    const started = await backend.model.call("task_update", { task_id: id, status: "IN_PROGRESS" }, Task);
    assert.equal(started.status, "IN_PROGRESS");
    const ended = await backend.model.call("task_update", { task_id: id, status: "DONE", result }, Task);
    assert.equal(ended.status, "DONE");
    await backend.finish("The endpoint is there.");
  }
  const [wait] = await Promise.all([frontend.model.call("task_wait", { task_ids: [id] }, Wait), doTheWork()]);

  assert.equal(wait.timed_out, false);
  assert.deepEqual(
    wait.tasks.map((task) => [task.id, task.status, task.result]),
    [[id, "DONE", result]],
  );
  // The result outlives the conversation that produced it.
  assert.equal((await frontend.model.call("task_get", { task_id: id }, Task)).result, result);
  await frontend.finish("The api agent added the endpoint.");
});
