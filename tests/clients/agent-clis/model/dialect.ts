// The interface that each vendor's model API is wrapped in, so that one script drives all the CLIs.
import type { ServerResponse } from "node:http";

/** A request for a conversation's next step. */
export interface Prompt {
  /** The whole request. */
  body: string;
  /** What has been added since the model last spoke, as JSON. */
  news: string;
  /** The tools whose schemas the model has. */
  tools: string[];
  /** Each text is the tool's own, without the CLI's framing. */
  toolResults: { callId: string; text: string; isError: boolean }[];
}

export type Answer = { text: string } | { callId: string; tool: string; input: Record<string, unknown> };

export interface Dialect {
  /** Matches the paths of this vendor's API. */
  paths: RegExp;
  /** Parses a request. A side job, such as counting tokens or writing a title, is answered here and gives no prompt. */
  receive(path: string, body: string, response: ServerResponse): Prompt | undefined;
  send(answer: Answer, response: ServerResponse): void;
}

/** What each answer claims to have used. */
export const USAGE = { input_tokens: 11, output_tokens: 7 };

/** The entries of a history that follow the model's last one. */
export function newsIn<Entry>(history: Entry[], byModel: (entry: Entry) => boolean): string {
  return JSON.stringify(history.slice(history.findLastIndex(byModel) + 1));
}

export function sendJson(response: ServerResponse, body: unknown): void {
  response.setHeader("content-type", "application/json").end(JSON.stringify(body));
}

/** Streams server-sent events, each named by its `type` if it has one. */
export function sendEvents(response: ServerResponse, events: Record<string, unknown>[]): void {
  const frames = events.map((event) => {
    const name = typeof event.type === "string" ? `event: ${event.type}\n` : "";
    return `${name}data: ${JSON.stringify(event)}\n\n`;
  });
  response.setHeader("content-type", "text/event-stream").end(frames.join(""));
}
