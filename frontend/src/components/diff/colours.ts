// Syntax colours and changed words, worked out only for the lines that come into sight.
import { diffWordsWithSpace } from "diff";
import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import { mark, type Range, type Span } from "../../text/spans.ts";
import { type DiffLine, LONGEST_LINE } from "./patch.ts";
import type { Cell } from "./rows.ts";

/** Lines are coloured in blocks, so that a comment or a string may go over several. */
const BLOCK_LINES = 60;
const BLOCK_CHARS = 8000;
const MOST_WORD_EDITS = 40;

const lowlight = createLowlight(common);
lowlight.registerAlias({ xml: "vue", ini: "lock" });
const coloured = new WeakMap<DiffLine, Span[]>();

export function spansOf(cell: Cell): Span[] {
  if (!coloured.has(cell.line)) colourBlock(cell);
  return mark(coloured.get(cell.line) ?? [], changedWords(cell.line));
}

export const shown = (line: DiffLine) => line.text.slice(0, LONGEST_LINE);

function colourBlock({ file, hunk, index }: Cell) {
  const language = file.path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
  const start = index - (index % BLOCK_LINES);
  for (const otherSide of ["added", "removed"]) {
    const lines = hunk.lines.slice(start, start + BLOCK_LINES).filter((line) => line.kind !== otherSide);
    const source = lines.map(shown).join("\n");
    const isColoured = lowlight.registered(language) && source.length <= BLOCK_CHARS;
    const spans = isColoured
      ? lowlight.highlight(language, source).children.flatMap((it) => flatten(it))
      : [{ text: source }];
    const byLine = splitLines(spans);
    lines.forEach((line, number) => coloured.set(line, byLine[number] ?? []));
  }
}

function flatten(node: RootContent, classes?: string): Span[] {
  if (node.type === "text") return [{ text: node.value, classes }];
  if (node.type !== "element") return [];
  return node.children.flatMap((child) => flatten(child, [node.properties.className].flat().join(" ")));
}

function splitLines(spans: Span[]): Span[][] {
  const lines: Span[][] = [[]];
  for (const span of spans) {
    span.text.split("\n").forEach((text, index) => {
      if (index > 0) lines.push([]);
      lines.at(-1)?.push({ ...span, text });
    });
  }
  return lines;
}

/** None, if the line has little in common with its partner. */
function changedWords(line: DiffLine): Range[] {
  if (!line.partner) return [];
  const isNew = line.kind === "added";
  const [old, now] = isNew ? [line.partner, line] : [line, line.partner];
  const parts = diffWordsWithSpace(shown(old), shown(now), { maxEditLength: MOST_WORD_EDITS }) ?? [];
  const ranges: Range[] = [];
  let [offset, same] = [0, 0];
  for (const { value, added, removed } of parts.filter((part) => !(isNew ? part.removed : part.added))) {
    if (added || removed) ranges.push([offset, offset + value.length]);
    else same += value.trim().length;
    offset += value.length;
  }
  return 3 * same >= Math.min(old.text.trim().length, now.text.trim().length) ? ranges : [];
}
