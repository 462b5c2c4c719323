<script setup lang="ts">
import { computed } from "vue";
import type { Task } from "../../api/types.ts";
import { formatCount, formatMoment } from "../../text/format.ts";
import FactList from "../base/FactList.vue";
import TitledPanel from "../base/TitledPanel.vue";

const DELIVERY: Record<Task["delivery"], string> = {
  queued: "Queued",
  notified: "Notified, not yet read",
  read: "Read",
};

const props = defineProps<{ task: Task }>();

const facts = computed(() => {
  const { delivery, attempt, max_attempts, created_at, deadline, to_project, skill, source, usage } =
    props.task;
  return {
    Created: formatMoment(created_at),
    Deadline: deadline && formatMoment(deadline),
    Owner: props.task.from_owner,
    "Asked of": props.task.to_owner !== props.task.from_owner && props.task.to_owner,
    Delivery: DELIVERY[delivery],
    Attempt: attempt > 0 && `${attempt} of ${max_attempts}`,
    Project: to_project,
    Skill: skill,
    "Sent from": [source?.branch, source?.commit?.slice(0, 12)].filter(Boolean).join(" at "),
    Checkout: source?.unpushed && !props.task.sent && "The sender had unpushed work",
    Base: props.task.base ?? props.task.start?.commit.slice(0, 12),
    "Tokens in": typeof usage?.input_tokens === "number" && formatCount(usage.input_tokens),
    "Tokens out": typeof usage?.output_tokens === "number" && formatCount(usage.output_tokens),
  };
});
</script>

<template>
  <TitledPanel title="Details" padded><FactList :facts /></TitledPanel>
</template>
