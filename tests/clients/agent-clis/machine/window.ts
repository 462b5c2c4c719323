// An agent CLI in a gateway's window, driven through the REST API.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";

import { z } from "zod";

import { until } from "../../rig/deadline.ts";
import { parseReply } from "../../rig/replies.ts";
import type { Sandbox } from "../../rig/sandbox.ts";
import type { Cli } from "../clis/cli.ts";
import { ScriptedModel } from "../model/scripted-model.ts";
import type { Event, Gateway } from "./gateway.ts";
import type { AgentDetails } from "./operator.ts";

const Dialog = z.object({ id: z.string(), text: z.string(), options: z.array(z.string()) });
export type Dialog = z.infer<typeof Dialog>;

const State = z.object({ id: z.string(), status: z.string(), dialog: Dialog.nullable() });

export class Window {
  readonly id: string;
  /** The name of both the window and its agent in the hub. */
  readonly name: string;
  readonly place: Sandbox;
  readonly model: ScriptedModel;
  readonly #gateway: Gateway;

  private constructor(gateway: Gateway, cli: Cli, place: Sandbox, id: string) {
    this.#gateway = gateway;
    this.id = id;
    this.name = `${cli.command}-${id}`;
    this.place = place;
    // Every CLI tells its model its working folder, so that path marks this window's requests.
    this.model = new ScriptedModel(gateway.machine.models, cli, place.cwd);
  }

  /** Opens a window in a repository that is named after the CLI, and returns once the window is idle. */
  static async open(gateway: Gateway, cli: Cli): Promise<Window> {
    const place = await gateway.machine.repository(`${cli.command}-project`);
    const created = await gateway.request("POST", "windows", { cwd: place.cwd, provider: cli.command });
    const window = new Window(gateway, cli, place, parseReply(State, created).id);
    await window.reaches("idle");
    return window;
  }

  /** The window's `message` events so far. */
  get messages(): Event[] {
    return this.#gateway.events.filter(({ type, window }) => type === "message" && window === this.id);
  }

  /** Waits until the window's agent in the hub satisfies `test`, and returns the agent. */
  agent(what: string, test: (agent: AgentDetails) => boolean): Promise<AgentDetails> {
    const { operator } = this.#gateway.machine;
    return operator.waitForAgent(`${this.name} ${what}`, (agent) => agent.name === this.name && test(agent));
  }

  async post(what: "text" | "key" | "answer", body: object): Promise<void> {
    await this.#gateway.request("POST", `windows/${this.id}/${what}`, body);
  }

  async screen(): Promise<string> {
    const reply = await this.#gateway.request("GET", `windows/${this.id}/screen`);
    return parseReply(z.object({ text: z.string() }), reply).text;
  }

  async state(): Promise<z.infer<typeof State>> {
    return parseReply(State, await this.#gateway.request("GET", `windows/${this.id}`));
  }

  async reaches(status: string): Promise<void> {
    await this.waitFor(`the status ${status}`, async () => (await this.state()).status === status);
  }

  dialog(): Promise<Dialog> {
    return this.waitFor("a dialog", async () => (await this.state()).dialog);
  }

  /** Has the model end its turn. Gives its words, once the gateway has reported the end and an idle window. */
  async endTurn(): Promise<string> {
    const words = `That is all for ${randomUUID()}`;
    await this.model.say(words);
    await this.waitFor("the reply, and then the turn's end", () => {
      const [reply, end] = this.messages.slice(-2);
      return reply?.text === words && end?.role === "end";
    });
    await this.reaches("idle");
    return words;
  }

  /** Waits for the model to be told of waiting work, and gives all that it was sent since it last spoke. */
  async woken(): Promise<string> {
    await this.waitFor("a wake", () => this.model.isAsked);
    const { news } = await this.model.prompt();
    assert.match(news, /Agent Bridge.*get_pending_tasks/);
    return news;
  }

  /** Like `until`. On failure, shows the screen and the last events. */
  async waitFor<T>(what: string, look: Parameters<typeof until<T>>[1]): Promise<T> {
    try {
      return await until(what, look);
    } catch (cause) {
      const screen = (await this.screen().catch(String)).replace(/\n\s*\n/g, "\n");
      const events = this.#gateway.events.slice(-12).map((event) => JSON.stringify(event).slice(0, 300));
      throw new Error([`${this.name} never showed ${what}:`, screen, ...events].join("\n"), { cause });
    }
  }
}
