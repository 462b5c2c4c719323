// Ends processes that a test caused but that are not its children: those in tmux, and a CLI's daemons.
import { readdirSync, readFileSync } from "node:fs";

import { until } from "../../rig/deadline.ts";

/** Kills each of `roots` with its descendants, and waits until none of them can write a file any more. */
export async function killTrees(roots: number[]): Promise<void> {
  const killed = roots.flatMap(treeOf);
  for (const pid of killed) unlessGone(() => process.kill(pid, "SIGKILL"));
  await until("killed processes to end", () => !killed.some(isRunning));
}

function treeOf(pid: number): number[] {
  const threads = unlessGone(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  const children = threads.flatMap(
    (thread) =>
      unlessGone(() => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").match(/\d+/g)) ?? [],
  );
  return [pid, ...children.map(Number).flatMap(treeOf)];
}

/** Whether any process has `words` on its command line. This also finds one in a sandbox, whose own id differs. */
export function anyRunsWith(words: string): boolean {
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return pids.some((pid) => unlessGone(() => readFileSync(`/proc/${pid}/cmdline`, "utf8"))?.includes(words));
}

function isRunning(pid: number): boolean {
  return /^State:\s+[^ZX\s]/m.test(unlessGone(() => readFileSync(`/proc/${pid}/status`, "utf8")) ?? "");
}

/** Runs `action`, and returns nothing if the process that it concerns has ended meanwhile. */
function unlessGone<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ESRCH") return undefined;
    throw error;
  }
}
