// The tasks that have been started and have not ended.
import { defineStore } from "pinia";
import { computed } from "vue";
import { LARGEST_PAGE } from "../api/hub.ts";
import type { Task } from "../api/types.ts";
import { useTaskList } from "../composables/taskList.ts";

export const useRunning = defineStore("running", () => {
  const lists = (["IN_PROGRESS", "INPUT_REQUIRED"] as const).map((status) =>
    useTaskList(() => ({ status, limit: LARGEST_PAGE })),
  );
  /** Oldest first. */
  const byHolder = computed(() => {
    const groups = new Map<Task["to_agent"], Task[]>();
    for (const task of lists.flatMap((list) => list.tasks.value ?? [])) {
      groups.set(task.to_agent, [task, ...(groups.get(task.to_agent) ?? [])]);
    }
    return groups;
  });

  return { of: (agent: string) => byHolder.value.get(agent) ?? [] };
});
