import { ref, shallowRef, watch } from "vue";
import { hub } from "../api/hub.ts";
import { reasonOf } from "../api/refusal.ts";
import type { Task, TaskQuery } from "../api/types.ts";
import { isHeldUp, isStalled } from "../api/vocabulary.ts";
import { useLive } from "../stores/live.ts";
import { useThrottled } from "./throttled.ts";

const REFILL_GAP_MS = 1000;

type Query = TaskQuery & { limit: number };

/** One page of tasks, newest first. The feed keeps it current, and it never outgrows its limit. */
export function useTaskList(query: () => Query) {
  const live = useLive();
  const tasks = shallowRef<Task[]>();
  const hasMore = ref(false);
  const error = ref<string>();
  /** What changed since the latest read set out, which its answer may not know of. */
  let meanwhile: Map<string, Task> | undefined;

  function show(page: Task[], isFollowed: boolean) {
    tasks.value = page;
    hasMore.value = isFollowed;
    error.value = undefined;
  }

  async function read() {
    const mine = (meanwhile = new Map<string, Task>());
    try {
      const page = await hub.tasks(query());
      if (meanwhile !== mine) return;
      show(page.tasks, Boolean(page.next));
      apply(mine);
    } catch (cause) {
      if (meanwhile === mine) error.value = reasonOf(cause);
    } finally {
      if (meanwhile === mine) meanwhile = undefined;
    }
  }

  const refill = useThrottled(REFILL_GAP_MS, read);

  function apply(changed: Map<string, Task>) {
    if (!tasks.value) return;
    const wanted = query();
    const shown = new Map(tasks.value.map((task) => [task.id, task]));
    // The page's neighbours are unknown, so a task joins it only between its ends.
    const newest = wanted.after ? tasks.value[0] : undefined;
    const oldest = hasMore.value ? tasks.value.at(-1) : undefined;
    const isWithin = (task: Task) =>
      (newest ? newestFirst(newest, task) <= 0 : !wanted.after) &&
      (!oldest || newestFirst(task, oldest) <= 0);

    let hasChanged = false;
    for (const [id, task] of changed) {
      const belongs = isWithin(task) && matches(task, wanted);
      hasChanged ||= belongs || shown.has(id);
      if (belongs) shown.set(id, task);
      else shown.delete(id);
    }
    if (!hasChanged) return;

    if (shown.size > wanted.limit) hasMore.value = true;
    if (shown.size < tasks.value.length && hasMore.value) refill();
    tasks.value = [...shown.values()].sort(newestFirst).slice(0, wanted.limit);
  }

  live.follow({
    snapshot({ tasks: newest }) {
      const { limit, ...filters } = query();
      if (Object.values(filters).some(Boolean) || newest.length <= limit) {
        void read();
      } else {
        meanwhile = undefined;
        show(newest.slice(0, limit), true);
      }
    },
    changes(changes) {
      for (const [id, task] of changes.tasks) meanwhile?.set(id, task);
      apply(changes.tasks);
    },
  });
  watch(() => JSON.stringify(query()), read);
  if (live.hasSnapshot) void read();

  return { tasks, hasMore, error };
}

/** The filters of `GET /api/tasks`, for tasks that arrive by the feed. */
function matches(task: Task, query: Query): boolean {
  const { q, held_up, stalled, depends_on, review } = query;
  const texts = q ? [task.title, task.description, task.result].join(" ").toLowerCase() : "";
  const has = (word: string) => word === task.id || texts.includes(word);
  const fields = ["status", "from_agent", "to_agent", "parent_task", "original"] as const;
  return (
    fields.every((field) => !query[field] || task[field] === query[field]) &&
    (!held_up || isHeldUp(task)) &&
    (!stalled || isStalled(task)) &&
    (!depends_on || task.depends_on.includes(depends_on)) &&
    (!review || task.change?.review === review) &&
    (q ?? "").toLowerCase().split(/\s+/).every(has)
  );
}

/** Ids grow, in digits that sort as text. Times would not do: many tasks share a millisecond. */
function newestFirst({ id: a }: Task, { id: b }: Task): number {
  return b.length - a.length || Number(b > a) - Number(b < a);
}
