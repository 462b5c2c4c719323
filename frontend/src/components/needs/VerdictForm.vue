<!-- A yes or a no, with a comment. Not a form element: Enter must not choose between them. -->
<script setup lang="ts" generic="Value extends string">
import { ref } from "vue";
import ErrorNote from "../base/ErrorNote.vue";

/** `look` says whether the request has been in its place for long enough to have been seen there. */
const props = defineProps<{
  choices: { value: Value; label: string; kind?: string; hint?: string }[];
  action: { isRunning: boolean; refusal?: string };
  isSteady: boolean;
  look: () => boolean;
}>();
const emit = defineEmits<{ choose: [value: Value] }>();
const comment = defineModel<string>({ required: true });
const chosen = ref<string>();

function choose(value: Value) {
  if (!props.look() || props.action.isRunning) return;
  chosen.value = value;
  emit("choose", value);
}
</script>

<template>
  <div class="row wrap answer">
    <textarea
      v-model="comment"
      class="growing"
      rows="1"
      aria-label="Comment"
      placeholder="Comment, or why not"
    />
    <div class="row wrap">
      <button
        v-for="{ value, label, kind, hint } in choices"
        :key="value"
        :class="kind"
        :title="hint"
        :aria-disabled="!isSteady || action.isRunning"
        :aria-busy="action.isRunning && chosen === value"
        @click="choose(value)"
      >
        {{ label }}
      </button>
    </div>
  </div>
  <ErrorNote :reason="action.refusal" />
</template>

<style scoped>
.answer {
  align-items: end;
}
</style>
