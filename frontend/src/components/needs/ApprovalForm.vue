<script setup lang="ts">
import type { Decision, Question } from "../../api/types.ts";
import { useAnswer } from "./answer.ts";
import VerdictForm from "./VerdictForm.vue";

const CHOICES = [
  { value: "approve", label: "Approve", kind: "primary" },
  {
    value: "approve_for_task",
    label: "Approve for this task",
    hint: "Also allows the same command, or edits of the same files, until the task ends",
  },
  { value: "deny", label: "Deny", kind: "danger" },
] satisfies { value: Decision; label: string; kind?: string; hint?: string }[];

const props = defineProps<{ taskId: string; question: Question; isSteady: boolean; look: () => boolean }>();
const { text, action, send } = useAnswer(props.taskId, props.question.id);
</script>

<template>
  <VerdictForm v-model="text" :choices="CHOICES" :action :is-steady :look @choose="send" />
</template>
