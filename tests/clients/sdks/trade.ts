// The scenario that every SDK plays: one agent hands another a task, and reads the result.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";

import { Inbox, Task, Wait } from "../rig/replies.ts";
import type { Member } from "./member.ts";

export async function assertTheyTradeATask(sender: Member, receiver: Member): Promise<void> {
  // Line breaks, quotes and characters beyond ASCII are what a transport's framing gets wrong.
  const work = { title: "Add GET /orders", description: `Sort by "größe".\n\ndata: 注文 ${randomUUID()}` };
  const result = `Added it 🚀\r\n\tin orders.rs\u2028${randomUUID()}`;

  const { id, status } = await sender.call("task_delegate", { ...work, to_agent: receiver.agent.name }, Task);
  assert.equal(status, "PENDING");
  const task = { id, ...work };

  const inbox = await receiver.call("get_pending_tasks", {}, Inbox);
  assert.deepEqual(inbox.tasks, [{ ...task, from_agent: sender.agent.id, status: "PENDING" }]);

  await receiver.call("task_update", { task_id: id, status: "IN_PROGRESS" }, Task);
  assert.equal((await sender.call("task_get", { task_id: id }, Task)).status, "IN_PROGRESS");

  const [wait] = await Promise.all([
    sender.call("task_wait", { task_ids: [id] }, Wait),
    receiver.call("task_update", { task_id: id, status: "DONE", result }, Task),
  ]);
  assert.equal(wait.timed_out, false);
  assert.deepEqual(
    wait.tasks.map((ended) => [ended.id, ended.status, ended.result]),
    [[id, "DONE", result]],
  );
  assert.deepEqual(await sender.call("task_get", { task_id: id }, Task), { ...task, status: "DONE", result });

  assert.deepEqual([...sender.connection.complaints, ...receiver.connection.complaints], []);
}
