// The main job between two vendors' CLIs in terminals. After the first prompts, nobody types.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";

import { Task } from "../rig/replies.ts";
import { claude } from "./clis/claude.ts";
import type { Cli } from "./clis/cli.ts";
import { codex } from "./clis/codex.ts";
import { openConversation, openIdleConversation, type Conversation } from "./machine/conversation.ts";
import { setUpMachine, type Machine } from "./machine/machine.ts";

for (const [from, to] of [
  [claude, codex],
  [codex, claude],
] as const) {
  test(`${from.name} delegates to an idle ${to.name}, answers its question and wakes with the result`, async (t) => {
    await handOver(await setUpMachine(t, [claude, codex]), from, to);
  });
}

test("a handover from Claude Code to Codex goes on after the hub was away for longer than its heartbeat timeout", async (t) => {
  const machine = await setUpMachine(t, [claude, codex], { heartbeatTimeoutSeconds: 10 });
  await handOver(machine, claude, codex, () => machine.hub.outage(12_000));
});

/** `whileAnswering` runs once the sender has read the question, while the receiver is idle. */
async function handOver(machine: Machine, from: Cli, to: Cli, whileAnswering?: () => Promise<void>) {
  const title = `Add GET /orders ${randomUUID()}`;
  const question = `Newest first? ${randomUUID()}`;
  const answer = `Oldest first. ${randomUUID()}`;
  const result = `It is in orders.rs. ${randomUUID()}`;

  const receiver = await openIdleConversation(machine, to, "api");
  const sender = await openConversation(machine, from, "shop");
  const { id } = await sender.model.call("task_delegate", { title, to_agent: receiver.agent.id }, Task);
  await sender.endTurn();

  await wakesAndReads(receiver, title);
  await receiver.model.call("task_update", { task_id: id, status: "IN_PROGRESS" }, Task);
  await receiver.model.call("task_update", { task_id: id, status: "INPUT_REQUIRED", note: question }, Task);
  await receiver.endTurn();

  await wakesAndReads(sender, question);
  await whileAnswering?.();
  await sender.model.call("task_update", { task_id: id, note: answer }, Task);
  await sender.endTurn();

  await wakesAndReads(receiver, answer);
  await receiver.model.call("task_update", { task_id: id, status: "DONE", result }, Task);
  await receiver.endTurn();

  await wakesAndReads(sender, result);
  await sender.endTurn();

  const task = await machine.operator.settled(id);
  assert.deepEqual([task.status, task.result], ["DONE", result]);
  const agents = await machine.operator.agents();
  assert.deepEqual(agents.map(({ id }) => id).sort(), [sender.agent.id, receiver.agent.id].sort());
}

/** A peer's words reach the model in the tool's result, and never in the wake. */
async function wakesAndReads(conversation: Conversation, words: string): Promise<void> {
  const wake = await conversation.woken();
  assert.ok(!wake.includes(words), `The wake carries a peer's words: ${wake}`);
  const inbox = await conversation.model.callForText("get_pending_tasks", {});
  assert.ok(inbox.includes(words), `The inbox lacks "${words}": ${inbox}`);
}
