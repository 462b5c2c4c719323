<!-- One of a project's workers: where it is, and its recipe. -->
<script setup lang="ts">
import { computed } from "vue";
import type { Agent } from "../../api/types.ts";
import { STATUSES } from "../../api/vocabulary.ts";
import { useSession } from "../../stores/session.ts";
import { formatCost } from "../../text/format.ts";
import AgentHindrances from "../agents/AgentHindrances.vue";
import AgentOwner from "../agents/AgentOwner.vue";
import PauseButton from "../agents/PauseButton.vue";
import FactList from "../base/FactList.vue";
import ToneBadge from "../base/ToneBadge.vue";

const WAYS = { merge: "Merge", pr: "Pull request" };

const props = defineProps<{ worker: Agent }>();
const session = useSession();
const facts = computed(() => {
  const { providers, recipe, budget_usd, branch } = props.worker;
  return {
    Providers: providers?.length ? providers.join(", ") : "A command",
    "At once": recipe && String(recipe.jobs),
    Setup: recipe?.setup,
    Check: recipe && (recipe.check ?? "None"),
    Reviewer: recipe?.reviewer,
    Budget: typeof budget_usd === "number" && `${formatCost(budget_usd)} a task`,
    Lands: recipe?.land?.map((way) => WAYS[way]).join(", "),
    Branch: branch,
  };
});
</script>

<template>
  <div class="stack worker">
    <div class="row wrap">
      <h3 class="grow">
        {{ worker.machine ?? worker.ip }} <span class="muted small">{{ worker.name }}</span>
      </h3>
      <ToneBadge v-bind="STATUSES[worker.status]" />
      <PauseButton v-if="session.speaksFor(worker)" :agent="worker" />
    </div>
    <AgentOwner :agent="worker" />
    <AgentHindrances :agent="worker" />
    <FactList :facts />
  </div>
</template>

<style scoped>
.worker {
  gap: 0.5rem;
  padding: 0.75rem 1rem;
}

h3 span {
  margin-left: 0.25rem;
  font-weight: 400;
}
</style>
