// A patch as files, hunks and numbered lines.
import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";

/** A file beyond these is folded at first, because nobody reads it line by line. */
const MOST_LINES = 3000;
export const LONGEST_LINE = 1000;
const LOCK_FILE = /(\.lock|-lock\.(json|yaml)|(^|\/)go\.sum)$/;
const MODES: Partial<Record<string, string>> = { 100755: "Executable", 120000: "Link", 160000: "Submodule" };
/** How long parsing may keep the page busy at a stretch. */
const STRETCH_MS = 20;

export interface DiffLine {
  kind: "context" | "added" | "removed";
  text: string;
  /** Its number in the old file, and in the new one. */
  before?: number;
  after?: number;
  /** The line that it replaces, or that replaces it. */
  partner?: DiffLine;
  /** The file ends here, with no line break. */
  isUnended?: boolean;
}

export interface Hunk {
  heading: string;
  lines: DiffLine[];
}

export interface DiffFile {
  path: string;
  /** What there is to say besides its lines, such as that it was renamed. */
  remarks: string[];
  hunks: Hunk[];
  added: number;
  removed: number;
  isBulky: boolean;
}

/** Throws if `patch` is no unified diff. */
export async function readPatch(patch: string): Promise<DiffFile[]> {
  const files: DiffFile[] = [];
  let pauseAt = performance.now() + STRETCH_MS;
  // A line of a hunk starts with a sign or a space, so this splits only between files.
  for (const section of patch.split(/(?<=\n)(?=diff --git )/)) {
    const [text = "", binary] = section.split("\nGIT binary patch\n", 2);
    const parsed = parsePatch(text).filter((it) => it.hunks.length > 0 || it.isGit);
    files.push(...parsed.map((it) => fileOf({ ...it, isBinary: it.isBinary ?? binary !== undefined })));
    if (performance.now() > pauseAt) {
      await new Promise((resolve) => setTimeout(resolve));
      pauseAt = performance.now() + STRETCH_MS;
    }
  }
  if (!files.length) throw new Error("It names no file.");
  return files;
}

function fileOf(patch: StructuredPatch): DiffFile {
  const [oldPath = "", newPath = ""] = [patch.oldFileName, patch.newFileName].map((it) =>
    it?.replace(/^[ab]\//, ""),
  );
  const path = newPath === "/dev/null" ? oldPath : newPath;
  const hunks = patch.hunks.map(hunkOf);
  const lines = hunks.flatMap((hunk) => hunk.lines);
  // Where line endings are mixed or changed, they stay, and are shown.
  const isCrlf = lines.length > 0 && lines.every((line) => line.text.endsWith("\r") || line.isUnended);
  if (isCrlf) for (const line of lines) line.text = line.text.replace(/\r$/, "");

  const bulk =
    (LOCK_FILE.test(path) && "Lock file") ||
    (lines.length > MOST_LINES && "Large") ||
    (lines.some((line) => line.text.length > LONGEST_LINE) && "Very long lines");
  const remarks = [
    patch.isCreate && "New",
    patch.isDelete && "Deleted",
    patch.isRename && `Renamed from ${oldPath}`,
    patch.isBinary && "Binary",
    patch.newMode && (MODES[patch.newMode] ?? (patch.oldMode && "No longer executable")),
    bulk,
  ];
  return {
    path,
    hunks,
    remarks: remarks.filter((it) => typeof it === "string"),
    added: lines.filter((line) => line.kind === "added").length,
    removed: lines.filter((line) => line.kind === "removed").length,
    isBulky: Boolean(bulk),
  };
}

function hunkOf({ oldStart, oldLines, newStart, newLines, lines: marked }: StructuredPatchHunk): Hunk {
  const lines: DiffLine[] = [];
  let [before, after] = [oldStart, newStart];
  /** The latest run of removed lines, and how many of them have been replaced. */
  let [removed, replaced] = [[] as DiffLine[], 0];
  for (const source of marked) {
    const [sign, text, last] = [source.charAt(0), source.slice(1), lines.at(-1)];
    if (sign === "\\") {
      if (last) last.isUnended = true;
    } else if (sign === "-") {
      if (last?.kind !== "removed") [removed, replaced] = [[], 0];
      const line: DiffLine = { kind: "removed", text, before: before++ };
      removed.push(line);
      lines.push(line);
    } else if (sign === "+") {
      const line: DiffLine = { kind: "added", text, after: after++, partner: removed[replaced++] };
      if (line.partner) line.partner.partner = line;
      lines.push(line);
    } else {
      removed = [];
      lines.push({ kind: "context", text, before: before++, after: after++ });
    }
  }
  return { heading: `@@ −${oldStart},${oldLines} +${newStart},${newLines} @@`, lines };
}
