<script setup lang="ts">
import { computed, watch } from "vue";
import { hub, LARGEST_PAGE } from "../api/hub.ts";
import type { Agent, Task } from "../api/types.ts";
import { isOpen } from "../api/vocabulary.ts";
import FirstAgent from "../components/agents/FirstAgent.vue";
import ErrorNote from "../components/base/ErrorNote.vue";
import ProjectCard from "../components/projects/ProjectCard.vue";
import { useResource } from "../composables/resource.ts";
import { useTaskList } from "../composables/taskList.ts";
import { useClock } from "../stores/clock.ts";
import { useRoster } from "../stores/roster.ts";

const roster = useRoster();
const { tasks: pending, error } = useTaskList(() => ({ status: "PENDING", limit: LARGEST_PAGE }));
const { data: today, refresh } = useResource(() => hub.usage(1, "project"), {
  isStaleAfter: ({ tasks }) => ![...tasks.values()].every(isOpen),
  gapMs: 2000,
});
// The day ends on a quiet hub too.
const clock = useClock();
watch(() => clock.lastTick, refresh);

/** The hub ignores case in a project's name. */
const keyOf = (project?: string | null) => project?.toLowerCase() ?? "";

const projects = computed(() => {
  const byKey = new Map<string, Agent[]>();
  for (const worker of roster.workers)
    byKey.set(keyOf(worker.project), [...(byKey.get(keyOf(worker.project)) ?? []), worker]);
  return [...byKey].map(([key, workers]) => {
    const isFor = (task: Task) =>
      task.to_agent
        ? workers.some(({ id }) => id === task.to_agent)
        : key !== "" && keyOf(task.to_project) === key;
    const spent = today.value?.groups
      .filter(({ name }) => keyOf(name) === key)
      .reduce((sum, it) => sum + it.cost_usd, 0);
    return { key, workers, queue: pending.value?.filter(isFor).reverse() ?? [], spentOnEnded: spent ?? 0 };
  });
});
</script>

<template>
  <div class="stack">
    <h1>Projects</h1>
    <ErrorNote :reason="error" />
    <FirstAgent v-if="!projects.length" title="Add your first project" />
    <div class="projects">
      <ProjectCard v-for="{ key, ...project } in projects" :key v-bind="project" />
    </div>
  </div>
</template>

<style scoped>
.projects {
  display: grid;
  grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr));
  align-items: start;
  gap: 1rem;
}
</style>
