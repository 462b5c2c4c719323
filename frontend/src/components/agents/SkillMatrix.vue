<script setup lang="ts">
import { computed } from "vue";
import type { Agent } from "../../api/types.ts";
import { addressOf, STATUSES } from "../../api/vocabulary.ts";
import AppIcon from "../base/AppIcon.vue";

const MAX_COLUMNS = 60;

/** `agents` is one page of `all`, whose skills make the columns. */
const props = defineProps<{ agents: Agent[]; all: Agent[] }>();

/** Routing ignores case. */
const skillsOf = (agent: Agent) => agent.capabilities.skills.map((skill) => skill.toLowerCase());

/** The commonest first. */
const skills = computed(() => {
  const holders = new Map<string, number>();
  for (const skill of props.all.flatMap(skillsOf)) {
    holders.set(skill, (holders.get(skill) ?? 0) + 1);
  }
  return [...holders].sort(([a, m], [b, n]) => n - m || a.localeCompare(b)).map(([skill]) => skill);
});
const columns = computed(() => skills.value.slice(0, MAX_COLUMNS));
</script>

<template>
  <div v-if="skills.length" class="card matrix" tabindex="0" role="region" aria-label="Skills of each agent">
    <table>
      <thead class="muted small">
        <tr>
          <th scope="col">Agent</th>
          <th v-for="skill in columns" :key="skill" scope="col">{{ skill }}</th>
        </tr>
      </thead>
      <tbody>
        <tr v-for="agent in agents" :key="agent.id" :data-tone="STATUSES[agent.status].tone">
          <th scope="row">
            <span class="row" :title="STATUSES[agent.status].label">
              <span class="dot" /><span class="clip">{{ addressOf(agent) }}</span>
            </span>
          </th>
          <td v-for="skill in columns" :key="skill">
            <span v-if="skillsOf(agent).includes(skill)" class="has" role="img" aria-label="Yes">
              <AppIcon name="check" />
            </span>
          </td>
        </tr>
      </tbody>
    </table>
  </div>
  <p v-else class="card nothing">None of these agents has named a skill.</p>
  <p v-if="skills.length > MAX_COLUMNS" class="muted">
    These are the {{ MAX_COLUMNS }} commonest of {{ skills.length }} skills. Search to see others.
  </p>
</template>

<style scoped>
.matrix {
  max-height: 75dvh;
  overflow: auto;
}

thead {
  position: sticky;
  top: 0;
  z-index: 1;
  background: var(--surface);
  box-shadow: 0 1px var(--line);
}

table {
  width: 100%;
  white-space: nowrap;
}

th,
td {
  padding: 0.5rem 0.75rem;
  text-align: center;
}

tbody tr {
  border-top: 1px solid var(--line);
}

th:first-child {
  position: sticky;
  left: 0;
  max-width: 45vw;
  background: var(--surface);
  text-align: start;
}

.has {
  display: inline-flex;
  padding: 0.25rem;
  border-radius: 6px;
  background: var(--accent-fill);
  color: #fff;
  vertical-align: middle;
}
</style>
