// What the mocks of both services share: a server on loopback, the bot's messages, and the faults.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { buffer } from "node:stream/consumers";

import { until } from "../rig/deadline.ts";
import type { Chat, Message } from "./chat.ts";

/** A message as the bot sent it. `buttons` pairs each label with what a press sends back. */
export interface Content extends Pick<Message, "text" | "markup" | "file"> {
  buttons: [label: string, value: unknown][];
}

export interface Call {
  method: string;
  url: URL;
  headers: IncomingMessage["headers"];
  bytes: number;
  /** The body, whether it was JSON or a form. An upload is a `name` and `bytes`. */
  fields: Record<string, unknown>;
  /** Fires when the caller hangs up. */
  signal: AbortSignal;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body: object;
}

/** Thrown to answer a call with an error. */
export class Refusal extends Error {
  readonly reply: Reply;

  constructor(reason: string, reply: Reply) {
    super(reason);
    this.reply = reply;
  }
}

export abstract class Service implements Chat {
  abstract readonly name: Chat["name"];
  protected readonly server = createServer((request, response) => void this.#serve(request, response));
  writesRefused = 0;
  protected isDown = false;
  readonly #sockets = new Set<Socket>();
  readonly #posts = new Map<string, { chat: string; now: Content; versions: Content[] }>();
  readonly #refusals: string[] = [];
  #limit: { seconds: number; endsAt?: number } | undefined;
  #copies = 1;

  abstract env(users: string[]): Record<string, string>;
  abstract say(chat: string, user: string, text: string): void;
  abstract sendSticker(chat: string, user: string): void;
  abstract expireToken(): void;
  protected abstract sendPress(chat: string, user: string, messageId: string, value: unknown): void;
  protected abstract answer(call: Call): Reply | Promise<Reply>;
  protected abstract get unacknowledged(): number;

  async listen(): Promise<this> {
    this.server.on("connection", (socket) => {
      this.#sockets.add(socket);
      socket.once("close", () => this.#sockets.delete(socket));
    });
    // A client that reuses an idle connection just as it is closed would see a fault that no test asked for.
    this.server.keepAliveTimeout = 0;
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return this;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  press(chat: string, user: string, messageId: string, label: string): void {
    const buttons = this.#posts.get(messageId)?.versions.flatMap((version) => version.buttons);
    const button = buttons?.findLast(([name]) => name === label);
    if (!button) throw new Error(`Message ${messageId} never had a button "${label}".`);
    this.sendPress(chat, user, messageId, button[1]);
  }

  messages(chat: string): Message[] {
    return [...this.#posts]
      .filter(([, post]) => post.chat === chat)
      .map(([id, { now, versions }]) => ({
        ...now,
        id,
        buttons: now.buttons.map(([label]) => label),
        edits: versions.length - 1,
      }));
  }

  async waitFor(chat: string, wanted: RegExp | ((message: Message) => boolean)): Promise<Message> {
    const fits = wanted instanceof RegExp ? ({ text }: Message) => wanted.test(text) : wanted;
    try {
      return await until(`${String(wanted)} in ${this.name}:${chat}`, () => this.messages(chat).find(fits));
    } catch (cause) {
      const shown = this.messages(chat).map(({ text, buttons }) => ({ text, buttons }));
      throw new Error(JSON.stringify({ shown, refusals: this.#refusals }, null, 2), { cause });
    }
  }

  async acknowledged(): Promise<void> {
    await until(`the bot to acknowledge ${this.name}'s events`, () => this.unacknowledged === 0);
  }

  refusals(): string[] {
    return [...this.#refusals];
  }

  rateLimit(seconds: number): void {
    this.#limit = { seconds };
  }

  outage(): () => void {
    this.isDown = true;
    for (const socket of this.#sockets) socket.destroy();
    return () => {
      this.isDown = false;
    };
  }

  duplicateNext(): void {
    this.#copies = 2;
  }

  async close(): Promise<void> {
    if (!this.server.listening) return;
    this.server.close();
    this.outage();
    await once(this.server, "close");
  }

  /** How many times to deliver the current event. Resets `duplicateNext`. */
  protected takeCopies(): number {
    const copies = this.#copies;
    this.#copies = 1;
    return copies;
  }

  /** The whole seconds for which the rate limit still holds, or 0. */
  protected secondsToWait(): number {
    if (!this.#limit) return 0;
    const now = performance.now();
    this.#limit.endsAt ??= now + this.#limit.seconds * 1000;
    return Math.max(0, Math.ceil(Math.round(this.#limit.endsAt - now) / 1000));
  }

  protected post(chat: string, content: Content, prefix = ""): string {
    const id = `${prefix}${this.#posts.size + 1}`;
    this.#posts.set(id, { chat, now: content, versions: [content] });
    return id;
  }

  protected find(id: string): { chat: string; now: Content } | undefined {
    return this.#posts.get(id);
  }

  protected edit(id: string, content: Content): void {
    const post = this.#posts.get(id);
    if (!post) throw new Error(`There is no message ${id}.`);
    post.now = content;
    post.versions.push(content);
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (this.isDown) {
      this.#refusals.push("Bad Gateway");
      if (/message/i.test(request.url ?? "")) this.writesRefused++;
      response.writeHead(502, { "content-type": "text/html" }).end("<h1>502 Bad Gateway</h1>");
      return;
    }
    const hangUp = new AbortController();
    response.once("close", () => {
      hangUp.abort();
    });
    const { method = "", headers } = request;
    const url = new URL(request.url ?? "", this.url);
    let reply: Reply;
    try {
      const body = await buffer(request);
      const fields = await readFields(body, headers["content-type"] ?? "");
      reply = await this.answer({ method, url, headers, bytes: body.length, fields, signal: hangUp.signal });
    } catch (error) {
      if (hangUp.signal.aborted || request.socket.destroyed) return;
      this.#refusals.push(error instanceof Refusal ? error.message : `Malformed: ${String(error)}`);
      reply = error instanceof Refusal ? error.reply : { status: 400, body: {} };
    }
    response.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers });
    response.end(JSON.stringify(reply.body));
  }
}

export const isGroup = (chat: string): boolean => chat.startsWith("-");

/** Whether the bytes start as a PNG, JPEG, GIF or WebP does. */
export function isImage(bytes: Buffer): boolean {
  return /^(\x89PNG|\xff\xd8\xff|GIF8|RIFF)/.test(bytes.toString("latin1", 0, 4));
}

async function readFields(body: Buffer, type: string): Promise<Record<string, unknown>> {
  if (body.length === 0) return {};
  if (type.startsWith("application/json")) return JSON.parse(body.toString()) as Record<string, unknown>;
  const fields: Record<string, unknown> = {};
  const form = await new Response(new Uint8Array(body), { headers: { "content-type": type } }).formData();
  for (const [name, value] of form) {
    fields[name] =
      typeof value === "string" ? value : { name: value.name, bytes: Buffer.from(await value.arrayBuffer()) };
  }
  return fields;
}
