<script setup lang="ts">
import { RouterLink } from "vue-router";
import type { Task } from "../../api/types.ts";
import { useTaskList } from "../../composables/taskList.ts";
import ErrorNote from "../base/ErrorNote.vue";
import TitledPanel from "../base/TitledPanel.vue";
import LinkedTask from "./LinkedTask.vue";
import TaskList from "./TaskList.vue";

const CHILDREN_SHOWN = 20;

const props = defineProps<{ task: Task }>();
const {
  tasks: children,
  hasMore,
  error,
} = useTaskList(() => ({ parent_task: props.task.id, limit: CHILDREN_SHOWN }));
</script>

<template>
  <TitledPanel v-if="task.parent_task" title="Part of">
    <ul>
      <LinkedTask :id="task.parent_task" />
    </ul>
  </TitledPanel>
  <ErrorNote :reason="error" />
  <TitledPanel v-if="children?.length" title="Children">
    <template v-if="hasMore" #aside>
      <RouterLink :to="{ path: '/tasks', query: { parent_task: task.id } }" class="link small"
        >All children</RouterLink
      >
    </template>
    <TaskList :tasks="children" />
  </TitledPanel>
</template>
