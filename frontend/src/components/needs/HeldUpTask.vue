<script setup lang="ts">
import { computed } from "vue";
import type { Task } from "../../api/types.ts";
import { hindranceOf, QUESTIONS, targetOf } from "../../api/vocabulary.ts";
import { useSession } from "../../stores/session.ts";
import TimeAgo from "../base/TimeAgo.vue";
import TaskControls from "../tasks/TaskControls.vue";
import AcceptanceRequest from "./AcceptanceRequest.vue";
import NeedItem from "./NeedItem.vue";
import OpenQuestion from "./OpenQuestion.vue";

/** `isClosed` means that its question has been answered or withdrawn since. */
const props = defineProps<{ task: Task; isClosed?: boolean }>();
const session = useSession();
const hindrance = computed(() => hindranceOf(props.task));
const badge = computed(() => {
  const { question } = props.task;
  if (props.isClosed) return { label: "Closed", tone: "neutral" as const };
  return question ? { label: QUESTIONS[question.kind], tone: "waiting" as const } : hindrance.value;
});
</script>

<template>
  <NeedItem v-if="badge" :kind="badge.label" :tone="badge.tone" :title="task.title" :to="`/tasks/${task.id}`">
    <template #context>
      <span class="clip">{{ targetOf(task) }}</span> · <TimeAgo :time="task.updated_at" />
    </template>
    <OpenQuestion v-if="task.question" :key="task.question.id" :task :question="task.question" :is-closed />
    <AcceptanceRequest
      v-else-if="task.awaits_acceptance && session.mayConsentTo(task)"
      :key="task.to_agent ?? ''"
      :task
    />
    <template v-else>
      <p>{{ hindrance?.reason }}</p>
      <TaskControls v-if="session.isPerson && !task.attention" :task />
    </template>
  </NeedItem>
</template>
