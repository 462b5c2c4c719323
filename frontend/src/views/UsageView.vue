<script setup lang="ts">
import { computed } from "vue";
import ChoiceSwitch from "../components/base/ChoiceSwitch.vue";
import { MEASURES } from "../components/usage/measures.ts";
import UsagePanel from "../components/usage/UsagePanel.vue";
import { useQueryParameter } from "../composables/queryParameter.ts";

const PERIODS = { "": "7 days", month: "30 days", quarter: "90 days" };
const DAYS: Partial<Record<string, number>> = { month: 30, quarter: 90 };

const period = useQueryParameter("period");
const measureName = useQueryParameter("measure");
const days = computed(() => DAYS[period.value] ?? 7);
const measure = computed(
  () => Object.entries(MEASURES).find(([name]) => name === measureName.value)?.[1] ?? MEASURES.cost,
);
</script>

<template>
  <div class="stack">
    <h1>Usage</h1>
    <div class="filters">
      <ChoiceSwitch
        v-model="measureName"
        label="Measure"
        :choices="{ '': 'Cost', tokens: 'Tokens', tasks: 'Tasks' }"
      />
      <ChoiceSwitch v-model="period" label="Period" :choices="PERIODS" />
    </div>
    <UsagePanel by="day" :days :measure />
    <div class="halves">
      <UsagePanel by="project" :days :measure />
      <UsagePanel by="model" :days :measure />
    </div>
    <p class="muted small">
      A task counts on the day that it ends, in UTC. Not every provider reports a cost.
    </p>
  </div>
</template>

<style scoped>
.halves {
  display: grid;
  grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr));
  align-items: start;
  gap: 1rem;
}
</style>
