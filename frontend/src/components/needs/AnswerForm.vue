<script setup lang="ts">
import type { Question } from "../../api/types.ts";
import ErrorNote from "../base/ErrorNote.vue";
import { useAnswer } from "./answer.ts";

const props = defineProps<{ taskId: string; question: Question }>();
const { text, action, send } = useAnswer(props.taskId, props.question.id);
</script>

<template>
  <form class="row wrap" @submit.prevent="send()">
    <textarea
      v-model="text"
      class="growing"
      rows="1"
      aria-label="Your answer"
      placeholder="Your answer"
      required
      @keydown.ctrl.enter="send()"
      @keydown.meta.enter="send()"
    />
    <button class="primary" :aria-busy="action.isRunning">Answer</button>
  </form>
  <ErrorNote :reason="action.refusal" />
</template>

<style scoped>
form {
  align-items: end;
}
</style>
