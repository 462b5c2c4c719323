import { hub } from "../../api/hub.ts";
import type { Task } from "../../api/types.ts";
import { useResource } from "../../composables/resource.ts";

/** In each direction. */
const MOST_TASKS = 40;

/** A task, all that it waits for, and all that wait for it, however indirectly. */
export function useRelated(id: string) {
  /** A task that has been pruned, or that is another person's, is left out. */
  const dependencies = async (task: Task) =>
    (await Promise.all(task.depends_on.map((it) => hub.task(it).catch(() => [])))).flat();
  const dependents = async (task: Task) =>
    (await hub.tasks({ depends_on: task.id, limit: MOST_TASKS + 1 })).tasks;

  async function read() {
    const task = await hub.task(id);
    const sides = await Promise.all([reach(task, dependencies), reach(task, dependents)]);
    return {
      tasks: [task, ...sides.flatMap((side) => side.slice(0, MOST_TASKS))],
      hasMore: sides.some((side) => side.length > MOST_TASKS),
    };
  }

  const isShown = (other: string): boolean =>
    other === id || Boolean(related.data.value?.tasks.some((it) => it.id === other));
  const related = useResource(read, {
    isStaleAfter: ({ tasks }) =>
      [...tasks.values()].some((it) => isShown(it.id) || it.depends_on.some(isShown)),
    gapMs: 2000,
  });
  return related;
}

/** Nearest first. */
async function reach(start: Task, neighbours: (task: Task) => Promise<Task[]>): Promise<Task[]> {
  const found = new Map([[start.id, start]]);
  // A map's iterator also visits what is added meanwhile.
  for (const task of found.values()) {
    if (found.size > MOST_TASKS + 1) break;
    for (const next of await neighbours(task)) found.set(next.id, next);
  }
  return [...found.values()].slice(1);
}
