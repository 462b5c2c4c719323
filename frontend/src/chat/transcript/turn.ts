// How a conversation's log becomes what is shown. Pure functions, which give new values.
import type { LogEntry, TurnEnd } from "../api/types.ts";
import { type Entry, isStreaming, openCall, type ToolUse } from "./entry.ts";

export interface Transcript {
  entries: Entry[];
  /** How many turns have begun. */
  turns: number;
  /** The last turn's message, and how that turn ended if it has. */
  message?: string;
  end?: TurnEnd;
  isPipeline?: boolean;
  /** The tool for which a permission request is open. */
  unapproved?: string;
}

export const EMPTY: Transcript = { entries: [], turns: 0 };

export function withEntry(transcript: Transcript, logged: LogEntry): Transcript {
  const { entries, turns } = transcript;
  switch (logged.type) {
    case "turn_start": {
      const { message } = logged;
      return {
        entries: [...settled(transcript), { kind: "user", text: message }],
        turns: turns + 1,
        message,
        isPipeline: logged.is_pipeline,
      };
    }
    case "done":
    case "error":
      return { entries: withEnd(transcript, logged), turns, end: logged };
    case "token":
      // What a pipeline's steps say is not yet the answer.
      return {
        ...transcript,
        entries: withPiece(entries, transcript.isPipeline ? "reasoning" : "reply", logged.content),
      };
    case "permission_request":
      return { ...transcript, unapproved: logged.tool };
    case "answered":
      return { ...transcript, unapproved: undefined };
    default:
      return { ...transcript, entries: withStep(entries, logged) };
  }
}

/** The entries of a conversation in which no turn is under way. */
export function atRest(transcript: Transcript): Entry[] {
  if (transcript.message === undefined) return transcript.entries;
  return [...settled(transcript), { kind: "notice", text: "The agent was stopped before this turn ended." }];
}

function withStep(entries: Entry[], step: LogEntry): Entry[] {
  switch (step.type) {
    case "thinking":
      return withPiece(entries, "reasoning", step.content);
    case "tool_start": {
      const { id, tool, preview } = step;
      return [...entries.map(whole), { kind: "tool", id, tool, preview, input: describe(step.arguments) }];
    }
    case "tool_result": {
      const call = openCall(entries, step.id);
      const outcome = step.denied ? "Denied" : step.is_error ? "Failed" : "Done";
      return call ? entries.with(entries.indexOf(call), { ...call, output: step.output, outcome }) : entries;
    }
    case "retry":
      return [...entries.filter((entry) => !isStreaming(entry)), { kind: "notice", text: step.message }];
    case "notice":
      return [...entries, { kind: "notice", text: step.message }];
    default:
      return entries;
  }
}

function withEnd(transcript: Transcript, end: TurnEnd): Entry[] {
  const all = settled(transcript);
  if (end.type === "error") return [...all, { kind: end.cancelled ? "notice" : "error", text: end.message }];
  if (transcript.message?.trim() === "/clear") return [{ kind: "notice", text: end.content }];
  // The answer of a command or a pipeline does not come in pieces.
  const last = all.findLast(({ kind }) => kind !== "notice");
  const isShown = last?.kind === "reply" && last.text.trim() === end.content.trim();
  return isShown || !end.content ? all : [...all, { kind: "reply", text: end.content }];
}

function withPiece(entries: Entry[], kind: "reply" | "reasoning", piece: string): Entry[] {
  const last = entries.at(-1);
  if (last?.kind === kind && last.isStreaming) return entries.with(-1, { ...last, text: last.text + piece });
  return [...entries, { kind, text: piece, isStreaming: true }];
}

const whole = (entry: Entry): Entry =>
  entry.kind !== "tool" && entry.isStreaming ? { ...entry, isStreaming: false } : entry;

/** Nothing goes on after its turn. */
function settled({ entries, unapproved }: Transcript): Entry[] {
  const cut = (use: ToolUse): ToolUse => ({
    ...use,
    outcome: use.tool === unapproved ? "Not approved" : "Interrupted",
  });
  return entries.map((entry) => (entry.kind === "tool" && !entry.outcome ? cut(entry) : whole(entry)));
}

/** Text is shown as it is, since a file's content is unreadable as a JSON string. */
function describe(values: unknown): string {
  const show = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
  if (typeof values !== "object" || values === null) return show(values);
  return Object.entries(values)
    .map(([name, value]) => `${name}: ${show(value)}`)
    .join("\n");
}
