<!-- Two lines, or one inside a wide CSS container. -->
<script setup lang="ts">
import { RouterLink } from "vue-router";
import type { Task } from "../../api/types.ts";
import { revealInvisible } from "../../text/invisible.ts";
import TimeAgo from "../base/TimeAgo.vue";
import ChangeBadge from "./ChangeBadge.vue";
import TaskBadge from "./TaskBadge.vue";
import TaskParties from "./TaskParties.vue";

defineProps<{ task: Task }>();
</script>

<template>
  <li>
    <RouterLink :to="`/tasks/${task.id}`" class="task">
      <span class="id muted small">{{ task.id }}</span>
      <span class="title">
        <span class="clip">{{ revealInvisible(task.title) }}</span>
        <ChangeBadge v-if="task.change" :change="task.change" />
      </span>
      <TaskBadge :task class="status" />
      <TaskParties :task class="who small" />
      <TimeAgo :time="task.updated_at" class="when muted small" />
    </RouterLink>
  </li>
</template>

<style scoped>
.task {
  display: grid;
  grid-template: "title status" "who when" / 1fr auto;
  align-items: center;
  gap: 0.0625rem 1rem;
  padding: 0.5625rem 1rem;
  text-decoration: none;
  outline-offset: -2px;
}

.task:hover {
  background: var(--inset);
}

.id {
  display: none;
  grid-area: id;
  font-family: var(--mono);
}

.title {
  display: flex;
  flex-wrap: wrap;
  grid-area: title;
  align-items: center;
  gap: 0 0.5rem;
  font-weight: 500;
}

.status {
  grid-area: status;
  justify-self: end;
}

.who {
  grid-area: who;
}

.when {
  grid-area: when;
  justify-self: end;
}

@container (min-width: 56rem) {
  .task {
    grid-template: "id status title who when" / 4rem 6.5rem 3fr 2fr 4rem;
    padding-block: 0.6875rem;
  }

  .id {
    display: block;
  }

  .status {
    justify-self: start;
  }
}
</style>
