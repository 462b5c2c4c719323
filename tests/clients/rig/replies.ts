// The JSON inside the hub's tool results, as far as these tests read it.
import { z } from "zod";

export const Agent = z.object({
  id: z.string().min(1),
  name: z.string(),
  project: z.string(),
  status: z.string(),
  owner: z.string().nullish(),
});
export type Agent = z.infer<typeof Agent>;

export const Registration = Agent.extend({ agent_key: z.string().min(1).optional() });

export const Roster = z.object({ agents: z.array(Agent) });

export const Task = z.object({
  id: z.string().min(1),
  title: z.string().optional(),
  description: z.string().optional(),
  from_agent: z.string().optional(),
  status: z.string(),
  result: z.string().nullish(),
});

export const Inbox = z.object({ tasks: z.array(Task) });

export const Wait = z.object({ tasks: z.array(Task), timed_out: z.boolean() });

/** Parses a tool's text, and shows all of it when it has another shape. */
export function parseReply<T>(shape: z.ZodType<T>, text: string): T {
  try {
    return shape.parse(JSON.parse(text));
  } catch (cause) {
    throw new Error(`Unexpected reply: ${text}`, { cause });
  }
}
