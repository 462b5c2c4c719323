// A line of text as pieces, each with its classes.
import { h, type VNodeChild } from "vue";
import { revealInvisible } from "./invisible.ts";

export interface Span {
  text: string;
  classes?: string;
  isMarked?: boolean;
}

/** From the first offset up to the second. */
export type Range = [number, number];

/** Cuts the spans at the edges of the ranges, which must be in order, and marks what lies within. */
export function mark(spans: Span[], ranges: Range[]): Span[] {
  const edges = ranges.flat();
  const pieces: Span[] = [];
  let [offset, passed] = [0, 0];
  for (const span of spans) {
    for (let rest = span.text; rest;) {
      while ((edges[passed] ?? Infinity) <= offset) passed++;
      const text = rest.slice(0, (edges[passed] ?? Infinity) - offset);
      pieces.push({ ...span, text, isMarked: passed % 2 === 1 });
      rest = rest.slice(text.length);
      offset += text.length;
    }
  }
  return pieces;
}

export function TextSpans({ spans }: { spans: Span[] }): VNodeChild {
  return spans.map(({ text, classes, isMarked }) => {
    const shown = revealInvisible(text);
    return classes || isMarked ? h(isMarked ? "mark" : "span", { class: classes }, shown) : shown;
  });
}
