<!-- What an agent is working on. -->
<script setup lang="ts">
import { computed } from "vue";
import { RouterLink } from "vue-router";
import type { Agent } from "../../api/types.ts";
import { useRunning } from "../../stores/running.ts";

const TASKS_SHOWN = 6;

const props = defineProps<{ agent: Agent }>();
const running = useRunning();

/** Of a task that this caller may not read, only the id is known. */
const tasks = computed(() => {
  const { id, current_task } = props.agent;
  const known = running.of(id);
  return known.length || !current_task ? known : [{ id: current_task, title: current_task }];
});
</script>

<template>
  <RouterLink
    v-for="{ id, title } in tasks.slice(0, TASKS_SHOWN)"
    :key="id"
    :to="`/tasks/${id}`"
    class="doing clip"
    data-tone="active"
  >
    {{ title }}
  </RouterLink>
  <RouterLink
    v-if="tasks.length > TASKS_SHOWN"
    :to="{ path: '/tasks', query: { to_agent: agent.id } }"
    class="link small"
  >
    {{ tasks.length - TASKS_SHOWN }} more
  </RouterLink>
  <p v-if="!tasks.length" class="doing clip" data-tone="neutral" :title="agent.capabilities.description">
    {{ agent.capabilities.description || "No task in hand" }}
  </p>
</template>

<style scoped>
.doing {
  padding: 0.3125rem 0.625rem;
  border-radius: 7px;
  background: var(--tint);
  color: var(--tone);
  font-size: 0.8125rem;
}

a.doing {
  font-weight: 500;
}
</style>
