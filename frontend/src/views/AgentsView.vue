<script setup lang="ts">
import { computed } from "vue";
import type { Agent } from "../api/types.ts";
import { addressOf } from "../api/vocabulary.ts";
import AgentsByProject from "../components/agents/AgentsByProject.vue";
import FirstAgent from "../components/agents/FirstAgent.vue";
import SkillMatrix from "../components/agents/SkillMatrix.vue";
import ChoiceSwitch from "../components/base/ChoiceSwitch.vue";
import PageTurner from "../components/base/PageTurner.vue";
import { useQueryParameter } from "../composables/queryParameter.ts";
import { useRoster } from "../stores/roster.ts";

const PAGE_SIZE = 48;
const FILTERS = [
  { value: "", label: "Any status", keeps: () => true },
  { value: "live", label: "Online", keeps: (agent: Agent) => agent.status !== "OFFLINE" },
  { value: "busy", label: "Busy", keeps: (agent: Agent) => agent.status === "BUSY" },
  { value: "paused", label: "Paused", keeps: (agent: Agent) => Boolean(agent.paused_until) },
  { value: "unwakeable", label: "Cannot be woken", keeps: (agent: Agent) => !agent.wake },
  { value: "offline", label: "Offline", keeps: (agent: Agent) => agent.status === "OFFLINE" },
];

const roster = useRoster();
const search = useQueryParameter("q");
const status = useQueryParameter("status");
const view = useQueryParameter("view");
const pageNumber = useQueryParameter("page");
const page = computed({
  get: () => Math.max(0, (parseInt(pageNumber.value) || 1) - 1),
  set: (index) => (pageNumber.value = index ? String(index + 1) : ""),
});

/** Only from the start of a word, so that "go" does not find django. */
function mentions(agent: Agent, text: string): boolean {
  const { skills, mcp_servers } = agent.capabilities;
  const names = [addressOf(agent), agent.machine, agent.client, agent.ip, ...skills, ...mcp_servers];
  const textsBefore = (name?: string | null) => name?.toLowerCase().split(text).slice(0, -1) ?? [];
  return names.flatMap(textsBefore).some((before) => !/\p{Script=Latin}$/u.test(before));
}

const found = computed(() => {
  const text = search.value.trim().toLowerCase();
  const filter = FILTERS.find(({ value }) => value === status.value);
  return roster.agents.filter((agent) => (filter?.keeps(agent) ?? true) && (!text || mentions(agent, text)));
});
const end = computed(() => (page.value + 1) * PAGE_SIZE);
const agents = computed(() => found.value.slice(end.value - PAGE_SIZE, end.value));
</script>

<template>
  <div class="stack">
    <h1>Agents</h1>
    <FirstAgent v-if="!roster.agents.length" />
    <template v-else>
      <div class="filters" role="search">
        <input
          v-model="search"
          type="search"
          aria-label="Search agents"
          placeholder="Search by name, project, machine or skill"
        />
        <select v-model="status" aria-label="Status">
          <option v-for="{ value, label } in FILTERS" :key="value" :value>{{ label }}</option>
        </select>
        <ChoiceSwitch v-model="view" label="View" :choices="{ '': 'Cards', skills: 'Skill matrix' }" />
      </div>
      <p v-if="!agents.length" class="card nothing">No agent matches.</p>
      <SkillMatrix v-else-if="view === 'skills'" :agents :all="found" />
      <AgentsByProject v-else :agents />
      <PageTurner v-model="page" :has-more="found.length > end" />
    </template>
  </div>
</template>
