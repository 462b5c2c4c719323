<!-- An agent's text as Markdown, or raw. -->
<script setup lang="ts">
import { ref } from "vue";
import { revealInvisible } from "../../text/invisible.ts";
import { withoutEscapes } from "../../text/terminal.ts";
import CopyButton from "./CopyButton.vue";
import MarkdownText from "./MarkdownText.vue";
import RawText from "./RawText.vue";

const props = defineProps<{ text: string; raw?: boolean }>();
const isRaw = ref(props.raw);
</script>

<template>
  <div class="text">
    <div class="row tools small">
      <button class="quiet" :aria-pressed="isRaw" @click="isRaw = !isRaw">Raw</button>
      <CopyButton :text terse />
    </div>
    <RawText v-if="isRaw" :text />
    <MarkdownText v-else :source="revealInvisible(withoutEscapes(text))" />
  </div>
</template>

<style scoped>
.text {
  display: flow-root;
}

.tools {
  position: relative;
  float: right;
  gap: 0.125rem;
  margin: -0.1875rem -0.375rem 0 0.75rem;
}
</style>
