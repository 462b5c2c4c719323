// An MCP server through which an agent talks to a chat model that plays character.md.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

/** How many of the latest messages the model is sent. */
const MAX_RECALLED = 40;

const Message = z.object({ role: z.string(), content: z.string() });
type Message = z.infer<typeof Message>;

const Completion = z.object({ choices: z.tuple([z.object({ message: Message })]) });

async function complete(messages: Message[]): Promise<Message> {
  const { CHARACTER_BASE_URL: base, CHARACTER_MODEL: model, CHARACTER_API_KEY: key } = process.env;
  if (!base || !model) throw new Error("Set CHARACTER_BASE_URL and CHARACTER_MODEL.");
  const response = await fetch(`${base.replace(/\/$/, "")}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify({ model, messages }),
  }).catch(() => {
    throw new Error("Nothing answers at CHARACTER_BASE_URL.");
  });
  if (!response.ok) throw new Error(`The character's model answered ${response.status}.`);
  return Completion.parse(await response.json()).choices[0].message;
}

// The server starts anew for each step of a pipeline, so what it remembers is in files.
const memoryOf = (id: string) => `memory/${id}.json`;

function recall(id: string): Message[] {
  return existsSync(memoryOf(id))
    ? z.array(Message).parse(JSON.parse(readFileSync(memoryOf(id), "utf8")))
    : [];
}

function remember(id: string, messages: Message[]): void {
  mkdirSync("memory", { recursive: true, mode: 0o700 });
  writeFileSync(`${memoryOf(id)}.new`, JSON.stringify(messages));
  renameSync(`${memoryOf(id)}.new`, memoryOf(id));
}

const server = new McpServer({ name: "character", version: "1.0.0" });

server.registerTool(
  "reply_in_character",
  {
    description: "Gives the character's reply to a message. The character remembers each conversation.",
    inputSchema: {
      conversation_id: z.string().regex(/^[\w-]{1,64}$/),
      message: z.string(),
      facts: z.string().optional(),
      advice: z.string().optional().describe("What was wrong with the last reply, which this one replaces"),
    },
  },
  async ({ conversation_id: id, message, facts, advice }) => {
    const earlier = advice ? recall(id).slice(0, -2) : recall(id);
    const notes = [facts && `You know this: ${facts}`, advice && `Take care: ${advice}`];
    const role = [readFileSync("character.md", "utf8"), ...notes].filter(Boolean).join("\n\n");
    const asked = { role: "user", content: message };
    const reply = await complete([{ role: "system", content: role }, ...earlier.slice(-MAX_RECALLED), asked]);
    remember(id, [...earlier, asked, reply]);
    return { content: [{ type: "text", text: reply.content }] };
  },
);
await server.connect(new StdioServerTransport());
