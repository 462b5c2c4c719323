<script setup lang="ts">
import CopyButton from "./CopyButton.vue";

defineProps<{ text: string }>();
</script>

<template>
  <div class="row line">
    <code class="grow">{{ text }}</code>
    <CopyButton :text />
  </div>
</template>

<style scoped>
.line {
  padding: 0.375rem 0.375rem 0.375rem 0.75rem;
  border: 1px solid var(--line);
  border-radius: 8px;
  background: var(--inset);
}
</style>
