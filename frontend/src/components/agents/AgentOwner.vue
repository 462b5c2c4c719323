<!-- Whose agent it is, and whose work it takes without asking. -->
<script setup lang="ts">
import { hub } from "../../api/hub.ts";
import type { Agent } from "../../api/types.ts";
import { useAction } from "../../composables/action.ts";
import { useRoster } from "../../stores/roster.ts";
import { useSession } from "../../stores/session.ts";
import ErrorNote from "../base/ErrorNote.vue";

defineProps<{ agent: Agent }>();
const [session, roster, action] = [useSession(), useRoster(), useAction()];
</script>

<template>
  <div v-if="roster.isShared || agent.shared_with?.length" class="row wrap small owner">
    <strong>{{ agent.owned_by === session.owner ? "Yours" : `${agent.owned_by}'s` }}</strong>
    <span v-if="agent.shared_with?.length" class="muted">shared with</span>
    <template v-for="guest in agent.shared_with" :key="guest">
      <button
        v-if="session.speaksFor(agent)"
        class="quiet"
        :aria-label="`Stop sharing with ${guest}`"
        :title="`Stop sharing with ${guest}`"
        @click="action.run(() => hub.unshare(agent.id, guest))"
      >
        {{ guest }} ×
      </button>
      <span v-else>{{ guest }}</span>
    </template>
  </div>
  <ErrorNote :reason="action.refusal" />
</template>

<style scoped>
.owner {
  gap: 0 0.375rem;
}

button {
  min-height: 1.5rem;
  padding: 0 0.375rem;
  font-size: inherit;
}
</style>
