<script setup lang="ts">
import { computed } from "vue";
import type { Agent, Task } from "../../api/types.ts";
import { useRunning } from "../../stores/running.ts";
import { formatCost, formatCount } from "../../text/format.ts";
import TitledPanel from "../base/TitledPanel.vue";
import TaskList from "../tasks/TaskList.vue";
import ProjectWorker from "./ProjectWorker.vue";

const TASKS_SHOWN = 5;

const props = defineProps<{ workers: Agent[]; queue: Task[]; spentOnEnded: number }>();
const running = useRunning();
const sum = (amounts: (number | null | undefined)[]) =>
  amounts.reduce<number>((total, it) => total + (it ?? 0), 0);

const runs = computed(() => props.workers.flatMap(({ id }) => running.of(id)));
const spent = computed(() => props.spentOnEnded + sum(runs.value.map((task) => task.usage?.cost_usd)));
/** Each worker keeps a budget of its own, so the project has one only if they all do. */
const budget = computed(() => {
  const budgets = props.workers.map((it) => it.recipe?.daily_budget_usd);
  return budgets.every(Boolean) ? sum(budgets) : undefined;
});
</script>

<template>
  <TitledPanel :title="workers[0]?.project ?? 'No project'">
    <template #aside>
      <span class="muted small"
        >{{ formatCost(spent) }}{{ budget ? ` of ${formatCost(budget)}` : "" }} today</span
      >
      <meter
        v-if="budget"
        :value="spent"
        :max="budget"
        :high="0.8 * budget"
        optimum="0"
        aria-label="Today's budget"
      />
    </template>
    <div class="divided">
      <ProjectWorker v-for="worker in workers" :key="worker.id" :worker />
      <div
        v-for="(tasks, name) in { Running: runs, Queued: queue }"
        :key="name"
        role="group"
        :aria-label="name"
      >
        <h3 class="small muted">{{ name }}: {{ formatCount(tasks.length) }}</h3>
        <TaskList v-if="tasks.length" :tasks="tasks.slice(0, TASKS_SHOWN)" />
      </div>
    </div>
  </TitledPanel>
</template>

<style scoped>
h3 {
  padding: 0.5rem 1rem;
}

h3:not(:last-child) {
  padding-bottom: 0;
}
</style>
