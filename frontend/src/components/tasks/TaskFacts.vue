<script setup lang="ts">
import { computed } from "vue";
import type { Task } from "../../api/types.ts";
import { formatCost, formatCount, formatMoment } from "../../text/format.ts";
import TitledPanel from "../base/TitledPanel.vue";

const DELIVERY: Record<Task["delivery"], string> = {
  queued: "Queued",
  notified: "Notified, not yet read",
  read: "Read",
};

const props = defineProps<{ task: Task }>();

const known = (value: number | null | undefined, format: (value: number) => string) =>
  typeof value === "number" && format(value);

function sizeOf({ files_changed: files, insertions, deletions }: NonNullable<Task["change"]>): string {
  if (files === 0) return "Empty";
  return `${formatCount(files)} ${files === 1 ? "file" : "files"}, +${insertions} −${deletions}`;
}

const facts = computed(() => {
  const { delivery, attempt, max_attempts, created_at, deadline, to_project, skill, source, change, usage } =
    props.task;
  return Object.entries({
    Created: formatMoment(created_at),
    Deadline: deadline && formatMoment(deadline),
    Delivery: DELIVERY[delivery],
    Attempt: attempt > 0 && `${attempt} of ${max_attempts}`,
    Project: to_project,
    Skill: skill,
    Branch: source?.branch,
    Commit: source?.commit?.slice(0, 12),
    Checkout: source?.unpushed && "The sender had unpushed work",
    Change: change && sizeOf(change),
    "Worker's branch": change && change.files_changed > 0 && change.branch,
    "Tokens in": known(usage?.input_tokens, formatCount),
    "Tokens out": known(usage?.output_tokens, formatCount),
    Cost: known(usage?.cost_usd, formatCost),
  }).filter(([, value]) => value);
});
</script>

<template>
  <TitledPanel title="Details" padded>
    <dl>
      <template v-for="[name, value] in facts" :key="name">
        <dt class="muted">{{ name }}</dt>
        <dd>{{ value }}</dd>
      </template>
    </dl>
  </TitledPanel>
</template>

<style scoped>
dl {
  display: grid;
  grid-template-columns: 6rem 1fr;
  gap: 0.375rem 1rem;
}
</style>
