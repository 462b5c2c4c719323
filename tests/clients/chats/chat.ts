// A chat service as a test sees it: people who write and press, the bot's messages, and faults to inject.
// `startTelegram()` in telegram.ts and `startFeishu()` in feishu.ts each return a `Chat`. The id of a chat or a
// user is any whole number in a string. A chat whose id starts with "-" is a group.

export interface Chat {
  /** The service's part of a channel's name, `telegram:<chat>`. */
  readonly name: "telegram" | "feishu";
  /** The gateway's settings for this service, with `users` as the users whom the gateway obeys. */
  env(users: string[]): Record<string, string>;

  /** The service keeps each message or press until the bot acknowledges it. In a group, `say` mentions the bot. */
  say(chat: string, user: string, text: string): void;
  sendSticker(chat: string, user: string): void;
  /** Presses a button, even one that has since been removed, as a user whose phone is out of date could. */
  press(chat: string, user: string, messageId: string, label: string): void;

  /** The bot's messages as they read now, oldest first. */
  messages(chat: string): Message[];
  /** Waits for a message of the bot's that matches, and returns the oldest. A pattern is tried on the text. */
  waitFor(chat: string, wanted: RegExp | ((message: Message) => boolean)): Promise<Message>;
  /** Resolves once the bot has acknowledged everything that people did. */
  acknowledged(): Promise<void>;
  /** Why each of the bot's calls was refused, oldest first, in the service's words. */
  refusals(): string[];
  /** How many of the bot's messages and edits were refused during an outage. */
  readonly writesRefused: number;

  /** Refuses every message and edit for this long, counted from the next one, and says when to try again. */
  rateLimit(seconds: number): void;
  /** Drops every connection and answers 502, until the function that it returns is called. */
  outage(): () => void;
  /** Expires every access token. Telegram's tokens never expire, so its mock does nothing. */
  expireToken(): void;
  /** Delivers the next thing that someone does twice, as if its acknowledgement had been lost. */
  duplicateNext(): void;

  close(): Promise<void>;
}

export interface Message {
  id: string;
  /** As a person would see it. A card's title is its first line. */
  text: string;
  /** The buttons' labels. */
  buttons: string[];
  /** How often the message was edited. */
  edits: number;
  /** The formatting that the service found in the text: "bold", "pre", "link", "preview", "mention" and the like. */
  markup: string[];
  /** Feishu does not show an image's name, so its mock gives the name of the upload. */
  file?: { kind: "image" | "file"; name: string; bytes: Buffer };
}
