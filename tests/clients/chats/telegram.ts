// A mock of Telegram's Bot API. Its errors are worded as in the vendor's server, tdlib/telegram-bot-api.
import { EventEmitter, once } from "node:events";
import { isDeepStrictEqual } from "node:util";

import { z } from "zod";

import { type Call, type Content, isGroup, isImage, Refusal, type Reply, Service } from "./service.ts";

const TOKEN = "7000001:mock-token-that-no-log-may-show";
const BOT = { id: 7000001, is_bot: true, first_name: "Bridge", username: "bridge_bot" };
const TEXT_UNITS = 4096;
/** Telegram ignores a message's entities beyond this number. */
const ENTITIES = 100;
const BUTTON_DATA_BYTES = 64;
const UPLOAD_BYTES = { photo: 10 * 2 ** 20, document: 50 * 2 ** 20 };

const Id = z.coerce.string().regex(/^-?\d+$/);
const Poll = z.object({ offset: z.int().default(0), timeout: z.int().default(0) });
const Upload = z.object({ name: z.string(), bytes: z.instanceof(Buffer) });
const Key = z.object({ text: z.string().min(1), callback_data: z.string().min(1) });
const Text = z.object({
  text: z.string(),
  parse_mode: z.string().optional(),
  entities: z.array(z.object({ type: z.string(), offset: z.int().min(0), length: z.int() })).default([]),
  link_preview_options: z.object({ is_disabled: z.boolean() }).optional(),
  reply_markup: z.object({ inline_keyboard: z.array(z.array(Key)) }).optional(),
});

export function startTelegram(): Promise<Telegram> {
  return new Telegram().listen();
}

export class Telegram extends Service {
  readonly name = "telegram";
  /** The presses that the bot has not answered. A phone shows a spinner on each. */
  readonly spinners = new Set<string>();
  readonly #changes = new EventEmitter();
  #updates: { id: number; copies: number; body: object }[] = [];
  /** The groups that have become supergroups, with their new ids. */
  readonly #migrated = new Map<string, string>();
  #lastId = 500;
  #polls = 0;

  env(users: string[]): Record<string, string> {
    return { TELEGRAM_API_URL: this.url, TELEGRAM_BOT_TOKEN: TOKEN, TELEGRAM_USERS: users.join(",") };
  }

  say(chat: string, user: string, text: string): void {
    this.sendMessage(chat, user, { text: isGroup(chat) ? `@${BOT.username} ${text}` : text });
  }

  sendSticker(chat: string, user: string): void {
    this.sendMessage(chat, user, { sticker: { file_id: "sticker" }, reply_to_message: { from: BOT } });
  }

  /** Sends a message with any fields of the API's `Message`. */
  sendMessage(chat: string, user: string, fields: object): void {
    this.#push({ message: { message_id: this.#lastId, ...where(chat), from: person(user), ...fields } });
  }

  /** Turns a group into a supergroup. The group gets a new id, and the old id takes no more messages. */
  upgrade(group: string, supergroup: string, user: string): void {
    this.#migrated.set(group, supergroup);
    this.sendMessage(group, user, { migrate_to_chat_id: Number(supergroup) });
    this.sendMessage(supergroup, user, { migrate_from_chat_id: Number(group) });
  }

  expireToken(): void {
    // A bot's token lasts until it is revoked.
  }

  protected sendPress(chat: string, user: string, messageId: string, data: unknown): void {
    const id = `press-${this.#lastId}`;
    const message = { message_id: Number(messageId), ...where(chat), from: BOT };
    this.spinners.add(id);
    this.#push({ callback_query: { id, from: person(user), message, chat_instance: chat, data } });
  }

  protected get unacknowledged(): number {
    return this.#updates.length;
  }

  protected async answer(call: Call): Promise<Reply> {
    const [, token, method] = /^\/bot(\d+:[^/]+)\/(\w+)$/.exec(call.url.pathname) ?? [];
    if (!method) throw refusal(404, "Not Found");
    if (token !== TOKEN) throw refusal(401, "Unauthorized");
    const wait = /^(send|edit)/.test(method) ? this.secondsToWait() : 0;
    if (wait > 0) throw refusal(429, `Too Many Requests: retry after ${wait}`, { retry_after: wait });
    return { body: { ok: true, result: await this.#run(method, call) } };
  }

  #run(method: string, { fields, signal }: Call): unknown {
    switch (method) {
      case "getMe":
        return BOT;
      case "getUpdates":
        return this.#poll(Poll.parse(fields), signal);
      case "sendMessage":
        return this.#send(fields, render(fields));
      case "sendPhoto":
        return this.#send(fields, attach("photo", fields));
      case "sendDocument":
        return this.#send(fields, attach("document", fields));
      case "editMessageText":
        return this.#edit(Id.parse(fields.chat_id), Id.parse(fields.message_id), render(fields));
      case "answerCallbackQuery":
        if (this.spinners.delete(String(fields.callback_query_id))) return true;
        throw badRequest("query is too old and response timeout expired or query ID is invalid");
      default:
        throw refusal(404, "Not Found: method not found");
    }
  }

  #push(body: object): void {
    this.#updates.push({ id: ++this.#lastId, copies: this.takeCopies(), body });
    this.#changes.emit("change");
  }

  /** An update comes again and again until a poll's offset is past it. */
  async #poll({ offset, timeout }: z.infer<typeof Poll>, signal: AbortSignal): Promise<object[]> {
    const turn = ++this.#polls;
    this.#changes.emit("change");
    this.#updates = this.#updates.filter((update) => update.id >= offset || --update.copies > 0);
    if (this.#updates.length === 0 && timeout > 0) {
      const timer = setTimeout(() => this.#changes.emit("change"), timeout * 1000);
      await once(this.#changes, "change", { signal }).finally(() => {
        clearTimeout(timer);
      });
    }
    if (turn !== this.#polls) throw refusal(409, "Conflict: terminated by other getUpdates request");
    return this.#updates.slice(0, 100).map(({ id, body }) => ({ update_id: id, ...body }));
  }

  #send(fields: Call["fields"], content: Content): object {
    const topic = Id.optional().parse(fields.message_thread_id);
    const chat = this.#stillOpen(Id.parse(fields.chat_id)) + (topic ? `/${topic}` : "");
    return { message_id: Number(this.post(chat, content)), ...where(chat), from: BOT };
  }

  #stillOpen(chat: string): string {
    const supergroup = this.#migrated.get(chat);
    if (!supergroup) return chat;
    throw refusal(400, "Bad Request: group chat was upgraded to a supergroup chat", {
      migrate_to_chat_id: Number(supergroup),
    });
  }

  #edit(chat: string, id: string, content: Content): object {
    const post = this.find(id);
    if (post?.chat.split("/")[0] !== this.#stillOpen(chat)) throw badRequest("message to edit not found");
    if (isDeepStrictEqual(post.now, content)) throw badRequest("message is not modified");
    this.edit(id, content);
    return { message_id: Number(id), ...where(chat), from: BOT };
  }
}

/** Telegram also finds mentions, commands and addresses in plain text, except within code. */
function render(fields: Call["fields"]): Content {
  const { text, parse_mode, entities, link_preview_options, reply_markup } = Text.parse(fields);
  if (parse_mode) throw badRequest("can't parse entities: this mock takes entities, and no parse_mode");
  if (!text.trim()) throw badRequest("message text is empty");
  if (text.length > TEXT_UNITS) throw badRequest("message is too long");
  for (const { offset, length } of entities) {
    if (offset + length > text.length || !text.slice(offset, offset + length).isWellFormed()) {
      throw badRequest(`can't parse entities: the entity at UTF-16 offset ${offset} ends in a wrong place`);
    }
  }
  const keys = reply_markup?.inline_keyboard.flat() ?? [];
  if (keys.some((key) => Buffer.byteLength(key.callback_data) > BUTTON_DATA_BYTES)) {
    throw badRequest("BUTTON_DATA_INVALID");
  }

  const kept = entities.filter(({ length }) => length > 0).slice(0, ENTITIES);
  const code = kept.filter(({ type }) => type === "code" || type === "pre");
  const isInProse = ({ index }: RegExpExecArray) =>
    !code.some(({ offset, length }) => offset <= index && index < offset + length);
  const markup = new Set(kept.map(({ type }) => type));
  if ([...text.matchAll(/\B@\w{2,32}\b/g)].some(isInProse)) markup.add("mention");
  if ([...text.matchAll(/(?<![\w/<>])\/\w+\b(?![/<>])/g)].some(isInProse)) markup.add("command");
  if ([...text.matchAll(/\w\.(com|org|md|py|rs|sh)\b/g)].some(isInProse)) markup.add("link");
  if ([...text.matchAll(/https?:\/\//g)].some(isInProse) && !link_preview_options?.is_disabled) {
    markup.add("preview");
  }
  return {
    text: text.trim(),
    markup: [...markup],
    buttons: keys.map((key) => [key.text, key.callback_data]),
  };
}

function attach(field: "photo" | "document", fields: Call["fields"]): Content {
  const { name, bytes } = Upload.parse(fields[field]);
  if (bytes.length === 0) throw badRequest("file must be non-empty");
  if (bytes.length > UPLOAD_BYTES[field]) throw refusal(413, "Request Entity Too Large");
  if (field === "photo" && !isImage(bytes)) throw badRequest("IMAGE_PROCESS_FAILED");
  const kind = field === "photo" ? "image" : "file";
  return { text: "", markup: [], buttons: [], file: { kind, name, bytes } };
}

function person(user: string): object {
  return { id: Number(user), is_bot: false, first_name: "Ada" };
}

/** A test names a topic as `chat/topic`. */
function where(place: string): object {
  const [chat = "", topic] = place.split("/");
  const type = isGroup(chat) ? "supergroup" : "private";
  const inTopic = topic ? { is_topic_message: true, message_thread_id: Number(topic) } : {};
  return { chat: { id: Number(chat), type }, date: Math.floor(Date.now() / 1000), ...inTopic };
}

function badRequest(reason: string): Refusal {
  return refusal(400, `Bad Request: ${reason}`);
}

function refusal(status: number, description: string, parameters?: object): Refusal {
  return new Refusal(description, {
    status,
    body: { ok: false, error_code: status, description, parameters },
  });
}
