<script setup lang="ts">
import { RouterLink } from "vue-router";
import type { Agent } from "../../api/types.ts";
import { STATUSES } from "../../api/vocabulary.ts";
import { useSession } from "../../stores/session.ts";
import AppIcon from "../base/AppIcon.vue";
import TimeAgo from "../base/TimeAgo.vue";
import ToneBadge from "../base/ToneBadge.vue";
import AgentDoing from "./AgentDoing.vue";
import AgentHindrances from "./AgentHindrances.vue";
import AgentOwner from "./AgentOwner.vue";
import CapabilityBadges from "./CapabilityBadges.vue";
import PauseButton from "./PauseButton.vue";

defineProps<{ agent: Agent }>();
const session = useSession();
</script>

<template>
  <article class="card agent" :aria-label="agent.name">
    <div>
      <div class="row">
        <h3 class="grow clip" :title="agent.name">
          <RouterLink :to="{ path: '/tasks', query: { to_agent: agent.id } }">{{ agent.name }}</RouterLink>
        </h3>
        <ToneBadge v-bind="STATUSES[agent.status]" />
      </div>
      <p class="muted small">{{ [agent.client, agent.machine, agent.ip].filter(Boolean).join(" · ") }}</p>
      <AgentOwner :agent />
    </div>
    <AgentDoing :agent />
    <AgentHindrances :agent />
    <CapabilityBadges :capabilities="agent.capabilities" />
    <footer class="row muted small">
      <span v-if="agent.wake" class="row wake"><AppIcon name="bolt" />Wakes by {{ agent.wake }}</span>
      <span v-else>Cannot be woken</span>
      <!-- Heartbeats are not announced, and a live agent's last one is never old. -->
      <span class="grow seen">
        Seen <TimeAgo v-if="agent.status === 'OFFLINE'" :time="agent.last_heartbeat" /><template v-else
          >now</template
        >
      </span>
      <PauseButton v-if="session.speaksFor(agent)" :agent />
    </footer>
  </article>
</template>

<style scoped>
.agent {
  display: flex;
  flex-direction: column;
  gap: 0.5rem;
  padding: 0.75rem 0.875rem 0.375rem;
}

footer {
  flex-wrap: wrap;
  gap: 0 0.375rem;
  min-height: 1.75rem;
  margin-top: auto;
}

footer :deep(button) {
  margin-right: -0.375rem;
  font-size: 0.875rem;
}

.wake {
  gap: 0.25rem;
}

.seen {
  min-width: max-content;
}

.seen::before {
  margin-right: 0.125rem;
  content: "·";
}
</style>
