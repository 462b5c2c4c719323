<!-- Give it the question's id as its key, so that a new question is never taken for the one before. -->
<script setup lang="ts">
import { useTemplateRef } from "vue";
import type { Question, Task } from "../../api/types.ts";
import { useSteady } from "../../composables/steady.ts";
import { useSession } from "../../stores/session.ts";
import PlainText from "../base/PlainText.vue";
import AnswerForm from "./AnswerForm.vue";
import ApprovalForm from "./ApprovalForm.vue";
import ApprovalText from "./ApprovalText.vue";
import ClosedQuestion from "./ClosedQuestion.vue";

defineProps<{ task: Task; question: Question; isClosed?: boolean }>();
const session = useSession();
const { isSteady, look } = useSteady(useTemplateRef<HTMLElement>("root"));
</script>

<template>
  <div ref="root" class="stack question">
    <ApprovalText v-if="question.kind === 'approval'" :text="question.text" />
    <PlainText v-else :text="question.text" />
    <div v-if="session.mayAnswer(task)" class="form">
      <!-- The form keeps its room when it is closed, so that nothing below it moves. -->
      <div class="stack question" :class="{ closed: isClosed }">
        <ApprovalForm v-if="question.kind === 'approval'" :task-id="task.id" :question :is-steady :look />
        <AnswerForm v-else :task-id="task.id" :question />
      </div>
      <ClosedQuestion v-if="isClosed" :task-id="task.id" :question-id="question.id" />
    </div>
    <p v-else-if="session.isPerson" class="muted">It is up to {{ task.to_owner }}, whose agent asks.</p>
  </div>
</template>

<style scoped>
.question {
  gap: 0.5rem;
}

.form {
  display: grid;
}

.form > * {
  grid-area: 1 / 1;
}

.closed {
  visibility: hidden;
}
</style>
