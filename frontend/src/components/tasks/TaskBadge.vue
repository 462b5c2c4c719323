<script setup lang="ts">
import { computed } from "vue";
import type { Task } from "../../api/types.ts";
import { hindranceOf, STATUSES } from "../../api/vocabulary.ts";
import ToneBadge from "../base/ToneBadge.vue";

const props = defineProps<{ task: Task }>();
const badge = computed(
  () => (props.task.question ? undefined : hindranceOf(props.task)) ?? STATUSES[props.task.status],
);
</script>

<template>
  <ToneBadge :tone="badge.tone" :label="badge.label" />
</template>
