// A real gateway on a mock of a chat service, with a hub and a tmux of its own. A script stands in for Claude Code.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

import { Child } from "../rig/child.ts";
import { defer, type Scope } from "../rig/cleanup.ts";
import { until } from "../rig/deadline.ts";
import { type Hub, startHub } from "../rig/hub.ts";
import { binary } from "../rig/programs.ts";
import { createSandbox } from "../rig/sandbox.ts";
import type { Chat, Message } from "./chat.ts";

/** The only user whom the gateway obeys. */
export const ADA = "42";
const CLAUDE = resolve(import.meta.dirname, "../../support/src/claude.bash");

export interface Bot {
  chat: Chat;
  hub: Hub;
  /** The only folder in `GATEWAY_ROOTS`. */
  root: string;
  /** The gateway's newest process. */
  gateway: Child;
  /** Starts a new gateway on the same data. The old process must have ended. */
  start(): void;
  /** Starts the hub agent `errand`, which runs errand.ts. */
  startWorker(): Promise<void>;
  /** A new chat, so that what a test reads there is its own. */
  talk(kind?: "private" | "group"): Talk;
}

export async function startBot(
  t: Scope,
  startChat: () => Promise<Chat>,
  settings: Record<string, string> = {},
): Promise<Bot> {
  const chat = await startChat();
  defer(t, () => chat.close());
  const hub = await startHub(t);
  const sandbox = createSandbox(t);
  const { home, tmp, cwd: root, env } = sandbox;
  const socket = join(tmp, "tmux");
  writeFileSync(join(home, "claude"), `#!/bin/sh\nexec bash '${CLAUDE}' "$@"\n`, { mode: 0o700 });
  Object.assign(env, chat.env([ADA]), settings, {
    PATH: `${home}:${env.PATH ?? ""}`,
    BRIDGE_URL: hub.url,
    GATEWAY_ROOTS: root,
    GATEWAY_TMUX_SOCKET: socket,
  });
  defer(t, () => spawnSync("tmux", ["-N", "-S", socket, "kill-server"], { env }));
  const run = () => new Child(t, sandbox, binary("agent-bridge"), ["gateway", "--port", "0"]);
  let chats = 100;
  const bot: Bot = {
    chat,
    hub,
    root,
    gateway: run(),
    start() {
      bot.gateway = run();
    },
    async startWorker() {
      const own = createSandbox(t);
      own.env.BRIDGE_URL = hub.url;
      const command = [process.execPath, join(import.meta.dirname, "errand.ts")];
      new Child(t, own, binary("agent-bridge"), ["worker", "--name", "errand", "--", ...command]);
      const agents = async () => (await fetch(`${hub.url}/api/agents`)).text();
      await until("the worker", async () => (await agents()).includes("errand"));
    },
    talk: (kind) => new Talk(chat, `${kind === "group" ? "-" : ""}${++chats}`),
  };
  return bot;
}

/** Ada's side of one chat. */
export class Talk {
  readonly id: string;
  readonly #chat: Chat;

  constructor(chat: Chat, id: string) {
    this.#chat = chat;
    this.id = id;
  }

  get messages(): Message[] {
    return this.#chat.messages(this.id);
  }

  get texts(): string[] {
    return this.messages.map(({ text }) => text);
  }

  say(text: string): void {
    this.#chat.say(this.id, ADA, text);
  }

  /** Says `text`, and returns the bot's first new message that matches `wanted`. */
  ask(text: string, wanted: RegExp | ((message: Message) => boolean) = /^/): Promise<Message> {
    const old = new Set(this.messages.map(({ id }) => id));
    this.say(text);
    const fits = wanted instanceof RegExp ? (message: Message) => wanted.test(message.text) : wanted;
    return this.sees((message) => !old.has(message.id) && fits(message));
  }

  press(message: Message, label: string, user = ADA): void {
    this.#chat.press(this.id, user, message.id, label);
  }

  sees(wanted: RegExp | ((message: Message) => boolean)): Promise<Message> {
    return this.#chat.waitFor(this.id, wanted);
  }
}
