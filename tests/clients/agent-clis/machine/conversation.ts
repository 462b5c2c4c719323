// An interactive conversation, started as a user starts one: the CLI's command in a terminal, then a prompt.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";

import type { Cli } from "../clis/cli.ts";
import { ScriptedModel } from "../model/scripted-model.ts";
import type { Machine } from "./machine.ts";
import type { AgentDetails } from "./operator.ts";
import { Terminal } from "./terminal.ts";

export interface Session {
  model: ScriptedModel;
  terminal: Terminal;
  /** Has the model end its turn, and waits until the CLI has nothing left to do. */
  endTurn: () => Promise<void>;
}

export interface Conversation extends Session {
  /** The conversation's agent, as the hub listed it during the first turn. */
  agent: AgentDetails;
  /** Waits for the model to be told of waiting work, and gives all that it was sent since it last spoke. */
  woken(): Promise<string>;
}

/** Returns once the model has been asked for its first step, and the conversation is an agent. */
export async function openConversation(
  machine: Machine,
  cli: Cli,
  project: string,
  extraArguments: string[] = [],
): Promise<Conversation> {
  const known = (await machine.operator.agents()).map(({ id }) => id);
  const session = await openSession(machine, cli, project, [
    cli.command,
    ...cli.arguments,
    ...extraArguments,
  ]);
  const agent = await machine.operator.waitForAgent(
    `a new agent for ${cli.name} in ${project}`,
    (agent) => agent.project === project && !known.includes(agent.id),
  );
  async function woken() {
    const { news } = await session.model.prompt();
    assert.match(news, /Agent Bridge.*get_pending_tasks/);
    return news;
  }
  return { ...session, agent, woken };
}

/** Starts the CLI with `command`, and returns once the model has been asked for its first step. */
export async function openSession(
  machine: Machine,
  cli: Cli,
  project: string,
  command: string[],
): Promise<Session> {
  const terminal = await Terminal.open(machine.scope, await machine.repository(project), command);
  await getReady(terminal, cli);

  const prompt = `Hello from ${randomUUID()}`;
  const model = new ScriptedModel(machine.models, cli, prompt);
  await terminal.type(prompt);
  await terminal.press("Enter");
  await terminal.waitFor("a first turn that reaches the model", () => model.isAsked);

  async function endTurn() {
    const words = `That is all for ${randomUUID()}`;
    await model.say(words);
    await terminal.waitFor(
      "the end of the turn",
      (screen) => screen.includes(words) && !cli.screen.working.test(screen),
    );
  }
  return { model, terminal, endTurn };
}

/** Opens a conversation, and returns once its first turn has ended. */
export async function openIdleConversation(
  machine: Machine,
  cli: Cli,
  project: string,
): Promise<Conversation> {
  const conversation = await openConversation(machine, cli, project);
  await conversation.endTurn();
  return conversation;
}

/** Waits for the prompt, and on the way approves new hooks if the CLI asks. */
async function getReady(terminal: Terminal, cli: Cli): Promise<void> {
  const { ready, trustHooks } = cli.screen;
  const asks = (screen: string) => trustHooks !== undefined && screen.includes(trustHooks);
  const first = await terminal.waitFor(
    `${cli.name}'s prompt`,
    (screen) => ready.test(screen) || asks(screen),
  );
  if (!asks(first)) return;
  await terminal.choose("the choice to trust the hooks", (screen) => asks(/^›.*/m.exec(screen)?.[0] ?? ""));
  await terminal.waitFor(`${cli.name}'s prompt`, (screen) => ready.test(screen) && !asks(screen));
}
