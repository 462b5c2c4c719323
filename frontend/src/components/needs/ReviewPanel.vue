<!-- The changes that have been neither landed nor dismissed. The slot goes beside the title. -->
<script setup lang="ts">
import { RouterLink } from "vue-router";
import { engineOf, targetOf } from "../../api/vocabulary.ts";
import { useNeeds } from "../../stores/needs.ts";
import { formatSize } from "../../text/format.ts";
import { revealInvisible } from "../../text/invisible.ts";
import TimeAgo from "../base/TimeAgo.vue";
import TitledPanel from "../base/TitledPanel.vue";
import ChangeBadge from "../tasks/ChangeBadge.vue";
import TaskBadge from "../tasks/TaskBadge.vue";

defineProps<{ limit: number }>();
const needs = useNeeds();
</script>

<template>
  <TitledPanel v-if="needs.changes.length" title="Ready to review">
    <template #aside><slot /></template>
    <ul class="divided">
      <li v-for="task in needs.changes.slice(0, limit)" :key="task.id">
        <RouterLink v-if="task.change" :to="`/tasks/${task.id}`">
          <span class="row wrap">
            <strong>{{ revealInvisible(task.title) }}</strong>
            <TaskBadge v-if="task.status !== 'DONE'" :task />
            <ChangeBadge :change="task.change" />
          </span>
          <span class="muted small">
            {{
              [formatSize(task.change), targetOf(task), engineOf(task), task.followed_by && "followed up"]
                .filter(Boolean)
                .join(" · ")
            }}
            · <TimeAgo :time="task.ended_at ?? task.updated_at" />
          </span>
        </RouterLink>
      </li>
    </ul>
  </TitledPanel>
</template>

<style scoped>
a {
  display: grid;
  gap: 0.125rem;
  padding: 0.625rem 1rem;
  text-decoration: none;
  outline-offset: -2px;
}

a:hover {
  background: var(--inset);
}

.row {
  row-gap: 0.125rem;
}

strong {
  margin-right: auto;
}
</style>
