<script setup lang="ts">
import { useId } from "vue";

defineProps<{ title: string; padded?: boolean; urgent?: boolean }>();
const heading = useId();
</script>

<template>
  <section class="card panel" :aria-labelledby="heading" :data-tone="urgent ? 'waiting' : undefined">
    <header class="row wrap">
      <h2 :id="heading" class="grow">{{ title }}</h2>
      <slot name="aside" />
    </header>
    <div :class="{ padded }"><slot /></div>
  </section>
</template>

<style scoped>
.panel {
  /* A change inside lays out and paints this panel alone. */
  contain: content;
}

h2 {
  min-width: min(6rem, 100%);
}

.panel > header {
  padding: 0.6875rem 1rem;
  border-bottom: 1px solid var(--line);
}

.panel[data-tone] {
  border-color: color-mix(in srgb, var(--mark) 45%, var(--surface));
}

.panel[data-tone] > header {
  border-color: transparent;
  background: var(--tint);
  color: var(--tone);
}

.padded {
  padding: 1rem;
}
</style>
