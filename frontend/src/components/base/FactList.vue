<!-- Names and values. A fact with no value is left out. -->
<script setup lang="ts">
defineProps<{ facts: Record<string, string | false | null | undefined>; inline?: boolean }>();
</script>

<template>
  <dl :class="{ inline }">
    <template v-for="(value, name) in facts" :key="name">
      <div v-if="value">
        <dt class="muted">{{ name }}</dt>
        <dd>{{ value }}</dd>
      </div>
    </template>
  </dl>
</template>

<style scoped>
dl {
  display: grid;
  gap: 0.375rem 1.25rem;
}

dl:empty {
  display: none;
}

div {
  display: grid;
  grid-template-columns: var(--name-width, 6rem) 1fr;
  gap: 1rem;
}

.inline {
  display: flex;
  flex-wrap: wrap;
  row-gap: 0.125rem;
}

.inline div {
  grid-template-columns: max-content auto;
  gap: 0.375rem;
}
</style>
