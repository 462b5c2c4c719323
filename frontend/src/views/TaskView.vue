<script setup lang="ts">
import { RouterLink } from "vue-router";
import ErrorNote from "../components/base/ErrorNote.vue";
import TaskPage from "../components/tasks/TaskPage.vue";
import { useTask } from "../composables/task.ts";

const props = defineProps<{ id: string }>();
// The hub reads an id in any case, and announces it in lower case.
const { data: task, error } = useTask(props.id.toLowerCase());
</script>

<template>
  <div class="stack page">
    <p class="muted"><RouterLink to="/tasks" class="link">Tasks</RouterLink> / {{ id }}</p>
    <ErrorNote :reason="error" />
    <!-- Only a purge changes a title, and then all that the page has read must go. -->
    <TaskPage v-if="task" :key="task.title" :task />
  </div>
</template>

<style scoped>
.page {
  max-width: 80rem;
  margin: 0 auto;
}
</style>
