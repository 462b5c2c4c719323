<!-- A choice among a few, all in sight. `choices` has the label of each value. -->
<script setup lang="ts">
defineProps<{ label: string; choices: Record<string, string> }>();
const chosen = defineModel<string>({ required: true });
</script>

<template>
  <div class="switch" role="group" :aria-label="label">
    <button
      v-for="(text, value) in choices"
      :key="value"
      type="button"
      :aria-pressed="value === chosen"
      @click="chosen = value"
    >
      {{ text }}
    </button>
  </div>
</template>

<style scoped>
.switch {
  display: flex;
  flex: none;
  border-radius: 8px;
  background: var(--line);
}

[aria-pressed="false"] {
  border-color: transparent;
  background: none;
  color: var(--muted);
}
</style>
