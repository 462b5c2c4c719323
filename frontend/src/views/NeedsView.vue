<script setup lang="ts">
import { ref } from "vue";
import ErrorNote from "../components/base/ErrorNote.vue";
import NeedsPanel from "../components/needs/NeedsPanel.vue";
import NotifyButton from "../components/needs/NotifyButton.vue";
import ReviewPanel from "../components/needs/ReviewPanel.vue";
import { useNeeds } from "../stores/needs.ts";

const AT_A_TIME = 50;

const needs = useNeeds();
const limit = ref(AT_A_TIME);
</script>

<template>
  <div class="stack narrow">
    <div class="row wrap heading">
      <h1>Needs you</h1>
      <NotifyButton />
    </div>
    <ErrorNote :reason="needs.error" />
    <NeedsPanel title="Waiting for a person" :tasks="needs.tasks" :agents="needs.agents" :limit />
    <ReviewPanel :limit />
    <p v-if="needs.isKnown && !needs.count" class="card nothing">
      Nothing needs you. Questions, approvals, other people's tasks, changes to review, stalled tasks and
      blocked agents will show here.
    </p>
    <NeedsPanel title="Waiting for someone else" :tasks="needs.forOthers" :limit />
    <NeedsPanel title="Waiting for the agent that sent it" :tasks="needs.betweenAgents" :limit />
    <button
      v-if="
        Math.max(needs.urgent, needs.changes.length, needs.forOthers.length, needs.betweenAgents.length) >
        limit
      "
      @click="limit += AT_A_TIME"
    >
      Show more
    </button>
    <p v-else-if="needs.hasMore" class="muted">Older ones will appear as these are dealt with.</p>
  </div>
</template>

<style scoped>
.heading {
  justify-content: space-between;
}
</style>
