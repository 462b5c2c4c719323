<!-- One grouping of usage, as a chart and in numbers. -->
<script setup lang="ts">
import { computed, watch } from "vue";
import { hub } from "../../api/hub.ts";
import type { Grouping } from "../../api/types.ts";
import { isOpen } from "../../api/vocabulary.ts";
import { useResource } from "../../composables/resource.ts";
import { formatCost, formatCount, formatDay } from "../../text/format.ts";
import ErrorNote from "../base/ErrorNote.vue";
import { lazy } from "../base/lazy.ts";
import TitledPanel from "../base/TitledPanel.vue";
import type { Measure } from "./measures.ts";

const BarChart = lazy(() => import("./BarChart.vue"));
const DAY_MS = 24 * 60 * 60 * 1000;
const BARS_SHOWN = 12;

const props = defineProps<{ by: Grouping; days: number; measure: Measure }>();
const {
  data: report,
  error,
  refresh,
} = useResource(() => hub.usage(props.days, props.by), {
  isStaleAfter: ({ tasks }) => ![...tasks.values()].every(isOpen),
  gapMs: 1000,
});
watch(() => props.days, refresh);

const nameOf = (name?: string | null) => name ?? `No ${props.by}`;
const bars = computed(() => {
  const { groups = [], since = "" } = report.value ?? {};
  const all = groups.map((group) => ({ name: nameOf(group.name), value: props.measure.of(group) }));
  if (props.by !== "day") return all.sort((a, b) => b.value - a.value).slice(0, BARS_SHOWN);
  // A day on which nothing ended has its place too.
  return Array.from({ length: Math.floor((Date.now() - Date.parse(since)) / DAY_MS) + 1 }, (_, index) => {
    const day = new Date(Date.parse(since) + index * DAY_MS).toISOString().slice(0, 10);
    return { name: formatDay(day), value: all.find(({ name }) => name === day)?.value ?? 0 };
  });
});
</script>

<template>
  <TitledPanel :title="`By ${by}`" padded>
    <template #aside>
      <strong v-if="report && by === 'day'">{{ measure.format(measure.of(report.total)) }} in all</strong>
    </template>
    <ErrorNote :reason="error" />
    <p v-if="report?.groups.length === 0" class="nothing">No task has ended in this time.</p>
    <template v-else-if="report">
      <BarChart
        :label="`${measure.label} by ${by}`"
        :bars
        :format="measure.format"
        :horizontal="by !== 'day'"
      />
      <details>
        <summary class="muted small">In numbers</summary>
        <table class="small">
          <thead class="muted">
            <tr>
              <th
                v-for="heading in [by, 'Tasks', 'Tokens in', 'Tokens out', 'Cost']"
                :key="heading"
                scope="col"
              >
                {{ heading }}
              </th>
            </tr>
          </thead>
          <tbody class="divided">
            <tr v-for="group in report.groups" :key="nameOf(group.name)">
              <th scope="row">{{ nameOf(group.name) }}</th>
              <td>{{ formatCount(group.tasks) }}</td>
              <td>{{ formatCount(group.input_tokens) }}</td>
              <td>{{ formatCount(group.output_tokens) }}</td>
              <td>{{ formatCost(group.cost_usd) }}</td>
            </tr>
          </tbody>
        </table>
      </details>
    </template>
  </TitledPanel>
</template>

<style scoped>
summary {
  margin-top: 0.5rem;
  cursor: pointer;
}

table {
  width: 100%;
}

tr > * {
  padding: 0.25rem 0;
}

tr > * + * {
  padding-left: 0.5rem;
  text-align: end;
}

thead th::first-letter {
  text-transform: uppercase;
}
</style>
