// The model of one conversation, which says only what the test tells it to.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";

import type { z } from "zod";

import { withinDeadline } from "../../rig/deadline.ts";
import { parseReply } from "../../rig/replies.ts";
import type { WorkerCli, ToolCall } from "../clis/cli.ts";
import { USAGE, type Answer, type Prompt } from "./dialect.ts";
import type { Held, ModelServer } from "./server.ts";

type Input = Record<string, unknown>;

export class ScriptedModel {
  readonly #server: ModelServer;
  readonly #cli: WorkerCli;
  readonly #marker: string;
  #answers = 0;

  /** Every request repeats the first prompt, so a `marker` from that prompt tells this conversation from others. */
  constructor(server: ModelServer, cli: WorkerCli, marker: string) {
    this.#server = server;
    this.#cli = cli;
    this.#marker = marker;
  }

  /** Whether a request is waiting for an answer now. */
  get isAsked(): boolean {
    return this.#server.find(this.#marker) !== undefined;
  }

  /** The tokens that this model's answers have reported in all. */
  get usage(): typeof USAGE {
    const { input_tokens: input, output_tokens: output } = USAGE;
    return { input_tokens: this.#answers * input, output_tokens: this.#answers * output };
  }

  /** The request that is waiting for an answer, once there is one. */
  async prompt(): Promise<Prompt> {
    return (await this.#held()).prompt;
  }

  /** Calls one of the bridge's tools, expects success, and gives the JSON that the model was then sent. */
  async call<T>(tool: string, input: Input, reply: z.ZodType<T>): Promise<T> {
    return parseReply(reply, await this.callForText(tool, input));
  }

  /** Like `call`, for a result that is not JSON. */
  async callForText(tool: string, input: Input): Promise<string> {
    const name = this.#cli.bridgeTool(tool);
    const { body, tools } = await this.prompt();
    if (!tools.includes(name) && this.#cli.loadTool) {
      assert.ok(body.includes(name), `The model was never told of ${name}.`);
      await this.use(this.#cli.loadTool(name));
    }
    return this.use({ tool: name, input });
  }

  /** Calls any tool that the model was offered, expects success, and gives the text that the CLI sent back. */
  async use(call: ToolCall): Promise<string> {
    const { tools } = await this.prompt();
    assert.ok(tools.includes(call.tool), `The model was not offered ${call.tool}, only: ${tools.join(", ")}`);
    const callId = await this.attempt(call);
    const result = (await this.prompt()).toolResults.find((sent) => sent.callId === callId);
    assert.ok(result, `The model was sent no result of ${call.tool}.`);
    assert.ok(!result.isError, `${call.tool} failed: ${result.text}`);
    return result.text;
  }

  /** Asks for a tool, offered or not, without waiting for what comes of it. Gives the call's id. */
  async attempt(call: ToolCall): Promise<string> {
    const callId = `call_${randomUUID()}`;
    await this.#answer({ callId, ...call });
    return callId;
  }

  /** Ends the model's turn with words for the user. */
  say(text: string): Promise<void> {
    return this.#answer({ text });
  }

  /** Answers the waiting request with an error of the vendor's API. */
  async refuse(status: number, body: unknown): Promise<void> {
    (await this.#held()).refuse(status, body);
  }

  async #answer(answer: Answer): Promise<void> {
    (await this.#held()).answer(answer);
    this.#answers += 1;
  }

  #held(): Promise<Held> {
    return withinDeadline(`a request from ${this.#cli.name} to its model`, this.#server.next(this.#marker));
  }
}
