import { hub } from "../api/hub.ts";
import type { HistoryEntry, Task } from "../api/types.ts";
import { useResource } from "./resource.ts";

/** One task, kept current. */
export function useTask(id: string) {
  return useResource(() => hub.task(id), { isStaleAfter: ({ tasks }) => tasks.has(id) });
}

/** A task's history, oldest first. It only grows, so each read goes on from the last. */
export function useHistory(id: string) {
  const entries: HistoryEntry[] = [];

  async function readOn(): Promise<HistoryEntry[]> {
    const page = await hub.history(id, entries.at(-1)?.seq);
    entries.push(...page.events);
    return page.next ? readOn() : [...entries];
  }

  return useResource(readOn, { isStaleAfter: ({ tasks }) => tasks.has(id) });
}

/** How many tasks a thread shows on each side of the one that is open. */
const THREAD_REACH = 25;

/** A task with those that it follows and those that follow it, oldest first. */
export function useThread(id: string) {
  /** A task that has been pruned, or that is another person's, ends the thread. */
  async function walk(from: Task, link: "follows" | "followed_by", reach = THREAD_REACH): Promise<Task[]> {
    const next = from[link] && reach > 0 && (await hub.task(from[link]).catch(() => undefined));
    return next ? [next, ...(await walk(next, link, reach - 1))] : [];
  }

  async function read() {
    const task = await hub.task(id);
    const [before, after] = await Promise.all([walk(task, "follows"), walk(task, "followed_by")]);
    return [...before.reverse(), task, ...after];
  }

  const thread = useResource(read, {
    isStaleAfter: ({ tasks }): boolean => thread.data.value?.some((it) => tasks.has(it.id)) ?? tasks.has(id),
    gapMs: 500,
  });
  return thread;
}
