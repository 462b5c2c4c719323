<script setup lang="ts">
import { computed, ref, watch } from "vue";
import { STATUSES, TASK_STATUSES } from "../api/vocabulary.ts";
import ErrorNote from "../components/base/ErrorNote.vue";
import PageTurner from "../components/base/PageTurner.vue";
import AgentFilter from "../components/tasks/AgentFilter.vue";
import TaskList from "../components/tasks/TaskList.vue";
import { useQueryParameter } from "../composables/queryParameter.ts";
import { useTaskList } from "../composables/taskList.ts";

const PAGE_SIZE = 25;
/** A search can read every task, so it waits for a pause in the typing. */
const TYPING_PAUSE_MS = 250;

const search = useQueryParameter("q");
const status = useQueryParameter("status");
const sender = useQueryParameter("from_agent");
const assignee = useQueryParameter("to_agent");
const parent = useQueryParameter("parent_task");

const settledSearch = ref(search.value);
watch(search, (text, _, onCleanup) => {
  const timer = setTimeout(() => (settledSearch.value = text), TYPING_PAUSE_MS);
  onCleanup(() => {
    clearTimeout(timer);
  });
});

const filters = computed(() => ({
  q: settledSearch.value.trim() || undefined,
  status: TASK_STATUSES.find((known) => known === status.value),
  stalled: status.value === "stalled" || undefined,
  held_up: status.value === "held_up" || undefined,
  review: status.value === "review" ? ("waiting" as const) : undefined,
  from_agent: sender.value || undefined,
  to_agent: assignee.value || undefined,
  parent_task: parent.value || undefined,
}));
const isFiltered = computed(() => Object.values(filters.value).some(Boolean));

/** The last task of each page before this one. */
const page = useQueryParameter("page");
const cursors = computed(() => page.value.split(",").filter(Boolean));

const { tasks, hasMore, error } = useTaskList(() => ({
  ...filters.value,
  after: cursors.value.at(-1),
  limit: PAGE_SIZE,
}));

function turnTo(index: number) {
  const last = tasks.value?.at(-1)?.id;
  if (index < cursors.value.length) page.value = cursors.value.slice(0, -1).join();
  else if (last && last !== cursors.value.at(-1)) page.value = [...cursors.value, last].join();
}
</script>

<template>
  <div class="stack">
    <h1>Tasks</h1>
    <div class="filters" role="search">
      <input
        v-model="search"
        type="search"
        aria-label="Search tasks"
        placeholder="Search titles, descriptions and results"
      />
      <select v-model="status" aria-label="Status">
        <option value="">Any status</option>
        <option v-for="value in TASK_STATUSES" :key="value" :value>{{ STATUSES[value].label }}</option>
        <option value="review">Ready to review</option>
        <option value="held_up">Held up</option>
        <option value="stalled">Stalled</option>
      </select>
      <AgentFilter v-model="sender" label="Sender" anyone="From anyone" />
      <AgentFilter v-model="assignee" label="Assignee" anyone="To anyone" />
      <button v-if="parent" @click="parent = ''">Not only children of {{ parent }}</button>
    </div>
    <ErrorNote :reason="error" />
    <div v-if="tasks || !error" class="card list">
      <TaskList :tasks :when-empty="isFiltered ? 'No task matches.' : 'There are no tasks yet.'" />
    </div>
    <PageTurner :model-value="cursors.length" :has-more @update:model-value="turnTo" />
  </div>
</template>

<style scoped>
.list {
  container-type: inline-size;
  overflow: clip;
}
</style>
