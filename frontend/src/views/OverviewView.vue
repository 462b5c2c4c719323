<script setup lang="ts">
import { computed } from "vue";
import { RouterLink } from "vue-router";
import AgentsByProject from "../components/agents/AgentsByProject.vue";
import FirstAgent from "../components/agents/FirstAgent.vue";
import ErrorNote from "../components/base/ErrorNote.vue";
import NeedsPanel from "../components/needs/NeedsPanel.vue";
import ReviewPanel from "../components/needs/ReviewPanel.vue";
import RecentActivity from "../components/overview/RecentActivity.vue";
import RecentTasks from "../components/overview/RecentTasks.vue";
import StatsBar from "../components/overview/StatsBar.vue";
import { useNeeds } from "../stores/needs.ts";
import { useRoster } from "../stores/roster.ts";
import { useStats } from "../stores/stats.ts";
import { formatCount } from "../text/format.ts";

const NEEDS_SHOWN = 3;
const AGENTS_SHOWN = 12;

const needs = useNeeds();
const roster = useRoster();
const stats = useStats();

/** The busy ones are chosen first, and all are shown in the roster's order. */
const agents = computed(() => {
  const busy = roster.agents.filter((agent) => agent.status === "BUSY").slice(0, AGENTS_SHOWN);
  const chosen = new Set(
    [...new Set([...busy, ...roster.agents.slice(0, AGENTS_SHOWN)])].slice(0, AGENTS_SHOWN),
  );
  return roster.agents.filter((agent) => chosen.has(agent));
});
</script>

<template>
  <h1 class="unseen">Overview</h1>
  <FirstAgent v-if="!roster.agents.length" />
  <div v-else class="stack">
    <StatsBar v-if="stats.counts" :stats="stats.counts" />
    <div class="columns">
      <div class="stack">
        <ErrorNote :reason="needs.error" />
        <NeedsPanel title="Needs you" :tasks="needs.tasks" :agents="needs.agents" :limit="NEEDS_SHOWN" urgent>
          <RouterLink v-if="needs.urgent > NEEDS_SHOWN" to="/needs-you" class="link small"
            >All {{ needs.urgent }}</RouterLink
          >
        </NeedsPanel>
        <ReviewPanel :limit="NEEDS_SHOWN">
          <RouterLink v-if="needs.changes.length > NEEDS_SHOWN" to="/needs-you" class="link small"
            >All {{ needs.changes.length }}</RouterLink
          >
        </ReviewPanel>
        <AgentsByProject :agents />
        <RouterLink v-if="roster.agents.length > AGENTS_SHOWN" to="/agents" class="link">
          All {{ formatCount(roster.agents.length) }} agents
        </RouterLink>
      </div>
      <div class="stack">
        <RecentActivity />
        <RecentTasks />
      </div>
    </div>
  </div>
</template>
