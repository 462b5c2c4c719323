// What a person does and sees through the hub's REST API.
import assert from "node:assert/strict";

import { z } from "zod";

import { until } from "../../rig/deadline.ts";
import { Agent, parseReply } from "../../rig/replies.ts";

const AgentDetails = Agent.extend({
  wake: z.string().nullable(),
  attention: z.string().nullable(),
  paused_until: z.string().nullable(),
});
export type AgentDetails = z.infer<typeof AgentDetails>;

const TaskDetails = z.object({
  id: z.string(),
  status: z.string(),
  result: z.string().nullable(),
  attempt: z.number(),
  question: z.object({ id: z.string(), text: z.string() }).nullish(),
  files: z.array(z.object({ id: z.string(), name: z.string() })).default([]),
  usage: z.object({ input_tokens: z.number(), output_tokens: z.number() }).nullable(),
});
export type TaskDetails = z.infer<typeof TaskDetails>;

export class Operator {
  readonly #hubUrl: string;

  constructor(hubUrl: string) {
    this.#hubUrl = hubUrl;
  }

  async agents(): Promise<AgentDetails[]> {
    return parseReply(z.object({ agents: z.array(AgentDetails) }), await this.#request("GET", "agents"))
      .agents;
  }

  /** The first agent that satisfies `test`, once there is one. On failure, shows them all. */
  async waitForAgent(what: string, test: (agent: AgentDetails) => boolean): Promise<AgentDetails> {
    let agents: AgentDetails[] = [];
    try {
      return await until(what, async () => (agents = await this.agents()).find(test));
    } catch (cause) {
      throw new Error(`The hub never listed ${what}, only: ${JSON.stringify(agents)}`, { cause });
    }
  }

  /** Gives the new task's id. */
  async delegate(to: { id: string }, title: string): Promise<string> {
    return parseReply(TaskDetails, await this.#request("POST", "tasks", { to_agent: to.id, title })).id;
  }

  async answer(taskId: string, note: string): Promise<void> {
    await this.#request("PATCH", `tasks/${taskId}`, { note });
  }

  async resume(agent: { id: string }): Promise<void> {
    await this.#request("PATCH", `agents/${agent.id}`, { paused_until: new Date(0).toISOString() });
  }

  async task(taskId: string): Promise<TaskDetails> {
    return parseReply(TaskDetails, await this.#request("GET", `tasks/${taskId}`));
  }

  /** The task, once it has ended or asks a question. */
  settled(taskId: string): Promise<TaskDetails> {
    return until(`task ${taskId} to end or ask`, async () => {
      const task = await this.task(taskId);
      return !["PENDING", "IN_PROGRESS"].includes(task.status) && task;
    });
  }

  download(fileId: string): Promise<string> {
    return this.#request("GET", `files/${fileId}`);
  }

  async #request(method: string, path: string, body?: object): Promise<string> {
    const response = await fetch(`${this.#hubUrl}/api/${path}`, {
      method,
      headers: { "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path} gave ${response.status}: ${text}`);
    return text;
  }
}
