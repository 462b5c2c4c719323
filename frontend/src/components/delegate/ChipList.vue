<script setup lang="ts">
import AppIcon from "../base/AppIcon.vue";
import type { Chip } from "./chip.ts";

const chips = defineModel<Chip[]>({ required: true });
</script>

<template>
  <ul v-if="chips.length" class="row wrap small">
    <li v-for="{ id, label } in chips" :key="id" class="row">
      <span class="clip">{{ label }}</span>
      <button
        type="button"
        class="quiet"
        :aria-label="`Remove ${label}`"
        @click="chips = chips.filter((it) => it.id !== id)"
      >
        <AppIcon name="close" />
      </button>
    </li>
  </ul>
</template>

<style scoped>
li {
  gap: 0;
  padding-left: 0.625rem;
  border-radius: 8px;
  background: var(--inset);
}
</style>
