<!-- A chain of follow-ups as one conversation: what was asked, and what came back. -->
<script setup lang="ts">
import { RouterLink } from "vue-router";
import { ranACommand } from "../../api/vocabulary.ts";
import { useThread } from "../../composables/task.ts";
import { formatSize } from "../../text/format.ts";
import { revealInvisible } from "../../text/invisible.ts";
import AgentText from "../base/AgentText.vue";
import ErrorNote from "../base/ErrorNote.vue";
import TimeAgo from "../base/TimeAgo.vue";
import TitledPanel from "../base/TitledPanel.vue";
import ChangeBadge from "./ChangeBadge.vue";
import TaskBadge from "./TaskBadge.vue";

const props = defineProps<{ id: string }>();
const { data: thread, error } = useThread(props.id);
</script>

<template>
  <TitledPanel title="Thread">
    <ErrorNote :reason="error" />
    <ol class="divided">
      <li
        v-for="(task, index) in thread"
        :key="task.id"
        class="stack turn"
        :aria-current="task.id === id ? 'step' : undefined"
      >
        <div class="row wrap">
          <span class="muted">{{ index + 1 }}.</span>
          <RouterLink :to="`/tasks/${task.id}`" class="grow link">{{
            revealInvisible(task.title)
          }}</RouterLink>
          <span v-if="task.change" class="muted small">{{ formatSize(task.change) }}</span>
          <ChangeBadge v-if="task.change?.files_changed" :change="task.change" />
          <TaskBadge :task />
          <TimeAgo :time="task.created_at" class="muted small" />
        </div>
        <div v-if="task.description && task.description !== task.title" class="text asked" tabindex="0">
          <AgentText :text="task.description" :raw="ranACommand(task)" />
        </div>
        <div v-if="task.result" class="text" tabindex="0">
          <AgentText :text="task.result" :raw="ranACommand(task)" />
        </div>
      </li>
    </ol>
  </TitledPanel>
</template>

<style scoped>
.turn {
  gap: 0.375rem;
  padding: 0.75rem 1rem;
}

li[aria-current] {
  box-shadow: inset 3px 0 var(--accent);
}

.link {
  flex-basis: 14rem;
}

.text {
  max-height: 16rem;
  padding: 0.5rem 0.75rem;
  overflow-y: auto;
  border-radius: 8px;
}

.asked {
  background: var(--inset);
}
</style>
