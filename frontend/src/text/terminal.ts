// A program's output. Its colours stay, and whatever else it meant for a terminal goes.
import Anser from "anser";
import type { Span } from "./spans.ts";

const ESC = "\\x1b";
const COLOUR = `${ESC}\\[[\\d;]*m`;
/** Titles and links, then cursor movements, then switches of mode or character set. */
const OTHERS = [
  `${ESC}\\][^\\x07${ESC}\\n]*(?:\\x07|${ESC}\\\\)`,
  `${ESC}\\[[0-?]*[ -/]*[@-~]`,
  `${ESC}(?:[()][\\w]|[=>78cM])`,
];
const ALL_BUT_COLOURS = new RegExp(`(?!${COLOUR})(?:${OTHERS.join("|")})`, "g");
const ALL = new RegExp(OTHERS.join("|"), "g");
/** Beyond this, a text would be too many elements. */
const MAX_COLOURED_CHARS = 100_000;

export const withoutEscapes = (text: string) => text.replace(ALL, "");

/** Backgrounds and shades of grey are dropped, since they could make text unreadable. */
export function terminalSpans(text: string): Span[] {
  if (!text.includes("\x1b") || text.length > MAX_COLOURED_CHARS) return [{ text: withoutEscapes(text) }];
  const entries = Anser.ansiToJson(text.replace(ALL_BUT_COLOURS, ""), {
    use_classes: true,
    remove_empty: true,
  });
  return entries.map(({ content, fg, decorations }) => {
    const colour = /red|green|yellow|blue|magenta|cyan/.exec(fg)?.[0];
    const classes = [colour && `ansi-${colour}`, decorations.includes("bold") && "ansi-bold"];
    return { text: content, classes: classes.filter(Boolean).join(" ") };
  });
}
