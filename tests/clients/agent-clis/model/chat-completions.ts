// As much of OpenAI's chat completions as OpenCode, Qwen Code and Copilot need from a scripted model.
import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";

import { z } from "zod";

import { newsIn, sendEvents, sendJson, USAGE, type Answer, type Dialect, type Prompt } from "./dialect.ts";

const TextParts = z.array(z.object({ text: z.string().default("") }));

const Message = z.looseObject({
  role: z.string(),
  tool_call_id: z.string().optional(),
  content: z
    .union([z.string(), TextParts.transform((parts) => parts.map((part) => part.text).join(""))])
    .nullish(),
});

const Request = z.object({
  stream: z.boolean().default(false),
  tools: z.array(z.object({ function: z.object({ name: z.string() }) })).default([]),
  messages: z.array(Message),
});

const usage = {
  prompt_tokens: USAGE.input_tokens,
  completion_tokens: USAGE.output_tokens,
  total_tokens: USAGE.input_tokens + USAGE.output_tokens,
};

export const chatCompletions: Dialect = { paths: /^\/v1\/chat\/completions$/, receive, send };

function receive(_path: string, body: string, response: ServerResponse): Prompt | undefined {
  const { stream, tools, messages } = Request.parse(JSON.parse(body));
  if (!stream) {
    const message = { role: "assistant", content: "A side job" };
    sendJson(response, { id: randomUUID(), choices: [{ index: 0, message, finish_reason: "stop" }], usage });
    return undefined;
  }
  if (tools.length === 0) {
    send({ text: "A side job" }, response);
    return undefined;
  }
  return {
    body,
    news: newsIn(messages, ({ role }) => role === "assistant"),
    tools: tools.map((tool) => tool.function.name),
    // This API does not mark a failed call.
    toolResults: messages.flatMap(({ tool_call_id: callId, content }) =>
      callId ? { callId, text: content ?? "", isError: false } : [],
    ),
  };
}

function send(answer: Answer, response: ServerResponse): void {
  const chunk = { id: randomUUID(), object: "chat.completion.chunk", created: 0, model: "scripted" };
  const reason = "text" in answer ? "stop" : "tool_calls";
  sendEvents(response, [
    { ...chunk, choices: [{ index: 0, delta: deltaOf(answer) }] },
    { ...chunk, choices: [{ index: 0, delta: {}, finish_reason: reason }], usage },
  ]);
}

function deltaOf(answer: Answer): object {
  if ("text" in answer) return { role: "assistant", content: answer.text };
  const call = { name: answer.tool, arguments: JSON.stringify(answer.input) };
  return {
    role: "assistant",
    tool_calls: [{ index: 0, id: answer.callId, type: "function", function: call }],
  };
}
