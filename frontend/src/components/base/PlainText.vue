<!-- A note or a question: as it was written, and with nothing hidden. -->
<script setup lang="ts">
import { TextSpans } from "../../text/spans.ts";
import { terminalSpans } from "../../text/terminal.ts";
import CopyButton from "./CopyButton.vue";

defineProps<{ text: string }>();
</script>

<template>
  <div class="row plain">
    <p class="grow verbatim"><TextSpans :spans="terminalSpans(text)" /></p>
    <CopyButton :text terse />
  </div>
</template>

<style scoped>
.plain {
  align-items: start;
}

button {
  margin: -0.1875rem -0.375rem -0.25rem 0;
}
</style>
