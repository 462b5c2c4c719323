<script setup lang="ts">
import { onMounted, useTemplateRef } from "vue";
import ErrorNote from "../../components/base/ErrorNote.vue";
import { useAction } from "../../composables/action.ts";
import { runtime } from "../api/runtime.ts";
import GrowingField from "./GrowingField.vue";

/** While a `question` is open, what is typed is its answer. */
const props = defineProps<{ conversation: string; question?: string; isBusy: boolean; isLive: boolean }>();
const emit = defineEmits<{ send: [] }>();
const draft = defineModel<string>({ required: true });
const action = useAction();

const form = useTemplateRef<HTMLFormElement>("form");
onMounted(() => {
  // On a phone the keyboard would cover the conversation.
  if (matchMedia("(pointer: fine)").matches)
    form.value?.querySelector("textarea")?.focus({ preventScroll: true });
});

function submit() {
  const [question, answer] = [props.question, draft.value.trim()];
  if (question === undefined) emit("send");
  else if (answer)
    void action.run(async () => {
      await runtime.answer(props.conversation, question, answer);
      if (draft.value.trim() === answer) draft.value = "";
    });
}

/** Stop takes the place of Send, where the second half of a double click would land. */
function stop(click: MouseEvent) {
  if (click.detail <= 1) void action.run(() => runtime.cancel(props.conversation));
}
</script>

<template>
  <ErrorNote v-if="isBusy" :reason="action.refusal" />
  <form ref="form" class="card row" @submit.prevent="submit">
    <GrowingField v-model="draft" :label="question ? 'Your answer' : 'Message'" class="text" />
    <button v-if="question" class="primary" :disabled="!draft.trim()">Answer</button>
    <button v-if="isBusy" type="button" class="danger" @click="stop">Stop</button>
    <button v-else class="primary" :disabled="!isLive || !draft.trim()">Send</button>
  </form>
</template>

<style scoped>
form {
  align-items: end;
  padding: 0.5rem;
  border-color: var(--strong-line);

  &:has(.text:focus-visible) {
    outline: 2px solid var(--accent);
    outline-offset: -1px;
  }
}

.text {
  border-color: transparent;
  outline: none;
}
</style>
