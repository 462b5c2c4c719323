<script setup lang="ts">
import { useCopy } from "../../composables/copy.ts";
import AppIcon from "./AppIcon.vue";

/** A `terse` one shows only its icon. */
const props = defineProps<{ text: string | (() => string); terse?: boolean }>();
const { label, copy } = useCopy();
const copyText = () => copy(typeof props.text === "string" ? props.text : props.text());
</script>

<template>
  <button type="button" class="quiet" aria-live="polite" @click="copyText">
    <AppIcon :name="label === 'Copied' ? 'check' : 'copy'" />
    <span :class="{ unseen: terse && label !== 'Not copied' }">{{ label }}</span>
  </button>
</template>

<style scoped>
button {
  position: relative;
}
</style>
