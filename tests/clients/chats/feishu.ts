// A mock of Feishu's open platform, which is also Lark's. feishu-sdk.test.ts checks it with the vendor's SDK.
import { randomUUID } from "node:crypto";

import { z } from "zod";

import { showCard, showText } from "./feishu/content.ts";
import { CLIENT_CONFIG, LongConnection, SERVICE_ID } from "./feishu/long-connection.ts";
import { type Call, type Content, isGroup, isImage, Refusal, type Reply, Service } from "./service.ts";

export const APP = { appId: "cli_0123456789abcdef", appSecret: "mock-secret-that-no-log-may-show" };
/** How a message's text refers to the bot, and its entry in the message's `mentions`. */
export const BOT_MENTION = { key: "@_user_1", id: { open_id: "ou_bot" }, name: "Bridge" };
const REQUEST_BYTES = { text: 150_000, card: 30_000 };
const UPLOAD_BYTES = { image: 10 * 2 ** 20, file: 30 * 2 ** 20 };

const Send = z.object({
  receive_id: z.string(),
  msg_type: z.string(),
  content: z.string(),
  uuid: z.string().max(50).optional(),
});
const Upload = z.object({ name: z.string(), bytes: z.instanceof(Buffer) });
const ImageForm = z.object({ image_type: z.literal("message"), image: Upload });
const FileForm = z.object({ file_type: z.literal("stream"), file_name: z.string().min(1), file: Upload });

export function startFeishu(): Promise<Feishu> {
  return new Feishu().listen();
}

export class Feishu extends Service {
  readonly name = "feishu";
  readonly connection = new LongConnection();
  tokensIssued = 0;
  /** What the organisation's rules against leaks forbid in a message. */
  sensitive: RegExp | undefined;
  isQuotaSpent = false;
  /** When set, the bot's next message is posted, but the bot is told that the call timed out. */
  losesNextAnswer = false;
  readonly #sent = new Map<string, string>();
  readonly #tokens = new Set<string>();
  readonly #tickets = new Set<string>();
  readonly #uploads = new Map<string, NonNullable<Content["file"]>>();

  constructor() {
    super();
    this.server.on("upgrade", (request, stream, head) => {
      const ticket = new URL(request.url ?? "", this.url).searchParams.get("ticket") ?? "";
      if (this.isDown || !this.#tickets.delete(ticket)) stream.destroy();
      else this.connection.accept(request, stream, head);
    });
  }

  env(users: string[]): Record<string, string> {
    return {
      FEISHU_BASE_URL: this.url,
      FEISHU_APP_ID: APP.appId,
      FEISHU_APP_SECRET: APP.appSecret,
      FEISHU_USERS: users.join(","),
    };
  }

  say(chat: string, user: string, text: string): void {
    if (!isGroup(chat)) this.sendMessage(chat, user, "text", { text });
    else this.sendMessage(chat, user, "text", { text: `${BOT_MENTION.key} ${text}` }, [BOT_MENTION]);
  }

  sendSticker(chat: string, user: string): void {
    this.sendMessage(chat, user, "sticker", { file_key: "sticker" });
  }

  /** Sends a message of any type. */
  sendMessage(chat: string, user: string, type: string, content: object, mentions?: object[]): void {
    this.sendEvent("im.message.receive_v1", {
      sender: { sender_id: { open_id: user }, sender_type: "user" },
      message: {
        message_id: `om_${randomUUID()}`,
        chat_id: chat,
        chat_type: isGroup(chat) ? "group" : "p2p",
        message_type: type,
        content: JSON.stringify(content),
        mentions,
      },
    });
  }

  sendEvent(type: string, event: object): void {
    const header = { event_id: randomUUID(), event_type: type, create_time: String(Date.now()) };
    this.connection.push(
      { schema: "2.0", header: { ...header, app_id: APP.appId }, event },
      this.takeCopies(),
    );
  }

  expireToken(): void {
    this.#tokens.clear();
  }

  protected sendPress(chat: string, user: string, messageId: string, value: unknown): void {
    this.sendEvent("card.action.trigger", {
      operator: { open_id: user },
      action: { tag: "button", value },
      host: "im_message",
      context: { open_message_id: messageId, open_chat_id: chat },
    });
  }

  protected get unacknowledged(): number {
    return this.connection.unacknowledged;
  }

  protected answer(call: Call): Reply {
    return { body: { code: 0, msg: "success", ...this.#run(call) } };
  }

  #run(call: Call): object {
    const route = `${call.method} ${call.url.pathname}`;
    if (route === "POST /callback/ws/endpoint") return { data: this.#issueTicket(call) };
    if (route === "POST /open-apis/auth/v3/tenant_access_token/internal") return this.#issueToken(call);
    if (!this.#tokens.has(call.headers.authorization?.replace("Bearer ", "") ?? "")) {
      throw refusal(400, 99991663, "Invalid access token for authorization");
    }
    if (this.isQuotaSpent) throw refusal(429, 99991403, "This month's API call quota has been exceeded");
    const [, id] = /^PATCH \/open-apis\/im\/v1\/messages\/(\w+)$/.exec(route) ?? [];
    if (id) return { data: this.#update(id, call) };
    switch (route) {
      case "GET /open-apis/bot/v3/info":
        return { bot: { app_name: BOT_MENTION.name, ...BOT_MENTION.id } };
      case "POST /open-apis/im/v1/messages":
        return { data: { message_id: this.#send(call) } };
      case "POST /open-apis/im/v1/images":
        return { data: { image_key: this.#store({ kind: "image", ...ImageForm.parse(call.fields).image }) } };
      case "POST /open-apis/im/v1/files": {
        const { file_name: name, file } = FileForm.parse(call.fields);
        return { data: { file_key: this.#store({ kind: "file", name, bytes: file.bytes }) } };
      }
      default:
        throw refusal(404, 404, `${route} is not found`);
    }
  }

  #issueTicket({ fields }: Call): object {
    if (fields.AppID !== APP.appId || fields.AppSecret !== APP.appSecret) {
      throw refusal(200, 1000040345, "app_id or app_secret is invalid");
    }
    const ticket = randomUUID();
    this.#tickets.add(ticket);
    const query = `device_id=1&service_id=${SERVICE_ID}&ticket=${ticket}`;
    return { URL: `${this.url.replace("http", "ws")}/ws/v2?${query}`, ClientConfig: CLIENT_CONFIG };
  }

  #issueToken({ fields }: Call): object {
    if (fields.app_id !== APP.appId) throw refusal(200, 10003, "invalid param");
    if (fields.app_secret !== APP.appSecret) throw refusal(200, 10014, "app secret invalid");
    const token = `t-mock-${++this.tokensIssued}`;
    this.#tokens.add(token);
    return { tenant_access_token: token, expire: 7200 };
  }

  #send(call: Call): string {
    const { receive_id: chat, msg_type: type, content, uuid = randomUUID() } = Send.parse(call.fields);
    if (call.url.searchParams.get("receive_id_type") !== "chat_id") {
      throw refusal(400, 99992402, "field validation failed");
    }
    const id = this.#sent.get(uuid) ?? this.post(chat, this.#show(type, content, call), "om_");
    this.#sent.set(uuid, id);
    if (!this.losesNextAnswer) return id;
    this.losesNextAnswer = false;
    throw new Refusal("Gateway Timeout", { status: 504, body: {} });
  }

  #update(id: string, call: Call): object {
    if (!this.find(id)) throw refusal(400, 230001, "invalid message_id");
    this.edit(id, this.#show("interactive", z.string().parse(call.fields.content), call));
    return {};
  }

  #show(type: string, json: string, { bytes }: Call): Content {
    const wait = this.secondsToWait();
    if (wait > 0) {
      throw refusal(429, 99991400, "request trigger frequency limit", { "x-ogw-ratelimit-reset": `${wait}` });
    }
    if (bytes > REQUEST_BYTES[type === "text" ? "text" : "card"]) {
      throw refusal(400, 230025, "The length of the message content reaches its limit");
    }
    if (this.sensitive?.test(json)) throw refusal(400, 230028, "The messages do NOT pass the audit");
    const content = JSON.parse(json) as Record<string, unknown>;
    if (type === "text") return showText(content);
    if (type === "interactive") {
      try {
        return showCard(content);
      } catch (error) {
        throw refusal(400, 230099, `Failed to create card content: ${String(error)}`);
      }
    }
    const file = this.#uploads.get(String(content[`${type}_key`]));
    if (file?.kind !== type) throw refusal(400, 230001, "invalid message content");
    return { text: "", markup: [], buttons: [], file };
  }

  #store(file: NonNullable<Content["file"]>): string {
    if (file.bytes.length === 0) throw refusal(400, 234010, "File's size can't be 0");
    if (file.bytes.length > UPLOAD_BYTES[file.kind]) throw refusal(400, 234006, "The file is too large");
    if (file.kind === "image" && !isImage(file.bytes)) throw refusal(400, 234011, "Unknown image format");
    const key = `${file.kind}_${randomUUID()}`;
    this.#uploads.set(key, file);
    return key;
  }
}

function refusal(status: number, code: number, msg: string, headers?: Reply["headers"]): Refusal {
  return new Refusal(`${code}: ${msg}`, { status, headers, body: { code, msg } });
}
