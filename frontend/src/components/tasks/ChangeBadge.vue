<!-- How far a change can be trusted, at a glance. -->
<script setup lang="ts">
import { computed } from "vue";
import type { Change } from "../../api/types.ts";
import { verdictOf } from "../../api/vocabulary.ts";
import ToneBadge from "../base/ToneBadge.vue";

const props = defineProps<{ change: Change }>();

const verdict = computed(() => verdictOf(props.change));
</script>

<template>
  <ToneBadge v-bind="verdict" />
</template>
