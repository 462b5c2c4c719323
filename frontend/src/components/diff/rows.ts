// A diff as the rows of one long list.
import type { DiffFile, DiffLine, Hunk } from "./patch.ts";

/** A line, with where it is. */
export interface Cell {
  file: DiffFile;
  hunk: Hunk;
  index: number;
  line: DiffLine;
}

export type DiffRow =
  | { kind: "file"; file: DiffFile }
  | { kind: "hunk"; file: DiffFile; heading: string }
  /** One cell, or side by side the old one and the new. */
  | { kind: "lines"; file: DiffFile; cells: (Cell | undefined)[] };

export function rowsOf(file: DiffFile, isOpen: boolean, isSplit: boolean): DiffRow[] {
  const rows: DiffRow[] = [{ kind: "file", file }];
  for (const hunk of isOpen ? file.hunks : []) {
    rows.push({ kind: "hunk", file, heading: hunk.heading });
    const all = hunk.lines.map((line, index) => ({ file, hunk, index, line }));
    for (const cells of isSplit ? sideBySide(all) : all.map((cell) => [cell]))
      rows.push({ kind: "lines", file, cells });
  }
  return rows;
}

function sideBySide(cells: Cell[]): (Cell | undefined)[][] {
  const rows = new Map<DiffLine, (Cell | undefined)[]>();
  for (const cell of cells) {
    const { line } = cell;
    const shared = line.kind === "added" && line.partner && rows.get(line.partner);
    if (shared) shared[1] = cell;
    else
      rows.set(line, [line.kind === "added" ? undefined : cell, line.kind === "removed" ? undefined : cell]);
  }
  return [...rows.values()];
}
