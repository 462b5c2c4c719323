<!-- Says what became of a question that was closed elsewhere, and shows what had been typed for it. -->
<script setup lang="ts">
import { computed } from "vue";
import { isOpen, STATUSES } from "../../api/vocabulary.ts";
import { useAnswerDraft } from "../../composables/draft.ts";
import { useTask } from "../../composables/task.ts";
import ActorName from "../agents/ActorName.vue";
import PlainText from "../base/PlainText.vue";

const VERBS = { approve: "Approved", approve_for_task: "Approved for this task", deny: "Denied" };

const props = defineProps<{ taskId: string; questionId?: string }>();
const { data: task } = useTask(props.taskId);
const text = useAnswerDraft(props.taskId);
const answer = computed(() => {
  const last = task.value?.answer;
  return !props.questionId || props.questionId === last?.question_id ? last : undefined;
});
</script>

<template>
  <div class="stack outcome" role="status">
    <p v-if="answer" class="muted">
      {{ answer.decision ? VERBS[answer.decision] : "Answered" }} by
      <ActorName :actor="answer.from" /> meanwhile.
    </p>
    <p v-else-if="task && !isOpen(task)" class="muted">
      The task has ended meanwhile: {{ STATUSES[task.status].label }}.
    </p>
    <p v-else class="muted">This is no longer asked.</p>
    <div v-if="text" class="row">
      <strong>Not sent:</strong>
      <PlainText :text class="grow" />
      <button class="quiet" @click="text = ''">Discard</button>
    </div>
  </div>
</template>

<style scoped>
.outcome {
  align-content: center;
  gap: 0.25rem;
}
</style>
