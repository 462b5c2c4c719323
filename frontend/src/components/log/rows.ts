// A log as it is shown: each call of a tool with its output folded away, unless that has an error.
import type { LogLine } from "../../api/types.ts";
import type { Range } from "../../text/spans.ts";
import { withoutEscapes } from "../../text/terminal.ts";

export interface LogRow {
  line: LogLine;
  /** How many lines before this one the log has lost. */
  lost: number;
  /** For a call of a tool, how many lines its output has and whether they show. */
  fold?: { lines: number; isOpen: boolean };
}

/** `chosen` has the calls that the reader has opened or closed, by their `seq`. */
export function foldedRows(lines: LogLine[], chosen: ReadonlyMap<number, boolean>): LogRow[] {
  const parts: { row: LogRow; fold?: LogRow["fold"] }[] = [];
  let call: { seq: number; fold: NonNullable<LogRow["fold"]> } | undefined;
  lines.forEach((line, index) => {
    const row: LogRow = { line, lost: line.seq - (lines[index - 1]?.seq ?? 0) - 1 };
    if (row.lost || line.kind === "text" || line.kind === "status") call = undefined;
    if (line.kind === "tool") {
      row.fold = { lines: 0, isOpen: chosen.get(line.seq) ?? false };
      call = { seq: line.seq, fold: row.fold };
    }
    const isOutput = line.kind === "output" || line.kind === "stderr";
    if (call && isOutput) call.fold.lines++;
    if (call && line.kind === "stderr") call.fold.isOpen = chosen.get(call.seq) ?? true;
    parts.push({ row, fold: isOutput ? call?.fold : undefined });
  });
  return parts.filter(({ fold }) => fold?.isOpen ?? true).map(({ row }) => row);
}

/** The lines that have `query`, folded or not. */
export function foundRows(lines: LogLine[], query: string): LogRow[] {
  const wanted = query.toLowerCase();
  return lines
    .filter(({ text }) => withoutEscapes(text).toLowerCase().includes(wanted))
    .map((line) => ({ line, lost: 0 }));
}

export function placesOf(query: string, text: string): Range[] {
  if (!query) return [];
  const literal = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
  return [...withoutEscapes(text).matchAll(literal)].map(({ index, 0: found }) => [
    index,
    index + found.length,
  ]);
}
