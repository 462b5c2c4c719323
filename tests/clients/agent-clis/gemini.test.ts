// Nothing can start a turn in Gemini CLI, so work reaches it around the turns that its user starts.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Child } from "../rig/child.ts";
import { startHub } from "../rig/hub.ts";
import { Agent, Inbox, Task } from "../rig/replies.ts";
import { gemini } from "./clis/gemini.ts";
import { openIdleConversation, type Conversation } from "./machine/conversation.ts";
import { setUpMachine } from "./machine/machine.ts";
import { ScriptedModel } from "./model/scripted-model.ts";

test("Gemini CLI has no wake route, and hears of waiting work as a turn starts and as it ends", async (t) => {
  const machine = await setUpMachine(t, [gemini]);
  const conversation = await openIdleConversation(machine, gemini, "api");
  const { agent, model, terminal } = conversation;

  const beforeTurn = await machine.operator.delegate(agent, "Add GET /orders");
  await terminal.type("What does this repository do");
  await terminal.press("Enter");
  assert.match(await conversation.woken(), /What does this repository do/);
  await finish(conversation, beforeTurn);

  const duringTurn = await machine.operator.delegate(agent, "Add GET /invoices");
  await model.say("It serves orders.");
  await conversation.woken();
  await finish(conversation, duringTurn);
  await conversation.endTurn();

  const agents = await machine.operator.agents();
  assert.deepEqual(
    agents.map(({ id, wake }) => [id, wake]),
    [[agent.id, null]],
  );
});

test("Gemini CLI passes BRIDGE_TOKEN on to the proxy", async (t) => {
  const machine = await setUpMachine(t, [gemini]);
  const hub = await startHub(t, { requireToken: true });
  const repository = await machine.repository("api");
  const env = { ...repository.env, BRIDGE_URL: hub.url, BRIDGE_TOKEN: await hub.createToken("laptop") };
  const run = new Child(t, { ...repository, env }, gemini.command, ["-p", "Who are you"]);
  run.closeInput();
  const model = new ScriptedModel(machine.models, gemini, "Who are you");
  assert.equal((await model.call("agent_register", {}, Agent)).project, "api");
  await model.say("An agent.");
  assert.equal((await run.finish()).code, 0);
});

async function finish({ model }: Conversation, id: string): Promise<void> {
  const { tasks } = await model.call("get_pending_tasks", {}, Inbox);
  assert.deepEqual(
    tasks.map((task) => task.id),
    [id],
  );
  await model.call("task_update", { task_id: id, status: "DONE", result: "Added." }, Task);
}
