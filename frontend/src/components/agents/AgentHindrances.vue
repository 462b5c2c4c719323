<!-- Whatever keeps work from an agent. -->
<script setup lang="ts">
import type { Agent } from "../../api/types.ts";
import TimeAgo from "../base/TimeAgo.vue";

const ACCEPTS = { direct: "Takes only tasks addressed to it", replies: "Takes no new tasks" };
/** A pause without an end is kept as a date that nobody will wait for. */
const ENDLESS_MS = 50 * 365 * 24 * 60 * 60 * 1000;

const isEndless = (until: string) => Date.parse(until) - Date.now() > ENDLESS_MS;

defineProps<{ agent: Agent }>();
</script>

<template>
  <p v-if="agent.attention" class="callout" data-tone="waiting">{{ agent.attention }}</p>
  <p v-if="agent.paused_until" class="callout" data-tone="waiting">
    <template v-if="isEndless(agent.paused_until)">Paused until it is resumed</template>
    <template v-else>Paused. Resumes <TimeAgo :time="agent.paused_until" /></template>
  </p>
  <p v-if="agent.accepts !== 'all'" class="muted small">{{ ACCEPTS[agent.accepts] }}</p>
</template>

<style scoped>
.callout {
  padding: 0.3125rem 0.625rem;
  font-size: 0.8125rem;
}
</style>
