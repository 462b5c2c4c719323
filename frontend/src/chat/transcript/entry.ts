// The pieces that a conversation is shown as. An entry is replaced, never changed.

export interface Words {
  kind: "user" | "reply" | "reasoning" | "notice" | "error";
  text: string;
  /** Part of a reply that is still coming, and may yet start over. */
  isStreaming?: boolean;
}

export interface ToolUse {
  kind: "tool";
  id: string;
  tool: string;
  preview: string;
  /** All the arguments. */
  input: string;
  output?: string;
  /** None while it runs or waits. */
  outcome?: "Done" | "Failed" | "Denied" | "Not approved" | "Interrupted";
}

export type Entry = Words | ToolUse;

/** What the agent is doing. It waits for an answer to a request. */
export type Activity = "idle" | "working" | "waiting";

export const isStreaming = (entry: Entry) => entry.kind !== "tool" && entry.isStreaming === true;

/** Some models use the same id in every reply, so only a call without an outcome counts. */
export const openCall = (entries: Entry[], id: string) =>
  entries.findLast((entry): entry is ToolUse => entry.kind === "tool" && entry.id === id && !entry.outcome);

/** Keys that outlast a reconnection, so that what was unfolded stays so. */
export function keyed(entries: Entry[]): { key: string; entry: Entry }[] {
  const counts = new Map<string, number>();
  return entries.map((entry) => {
    const name = entry.kind === "tool" ? `tool ${entry.id}` : entry.kind;
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return { key: `${count} ${name}`, entry };
  });
}
