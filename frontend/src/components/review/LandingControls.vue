<!-- The ways to land a change or to set it aside, and what has come of the last. -->
<script setup lang="ts">
import { computed } from "vue";
import type { Change, Land, Task } from "../../api/types.ts";
import { useAction } from "../../composables/action.ts";
import { useDialogs } from "../../stores/dialogs.ts";
import { useRoster } from "../../stores/roster.ts";
import { useSession } from "../../stores/session.ts";
import { useWrites } from "../../stores/writes.ts";
import CopyLine from "../base/CopyLine.vue";
import ErrorNote from "../base/ErrorNote.vue";
import PlainText from "../base/PlainText.vue";
import LandDialog from "./LandDialog.vue";

const props = defineProps<{ task: Task; change: Change }>();
const [session, roster, dialogs, writes, action] = [
  useSession(),
  useRoster(),
  useDialogs(),
  useWrites(),
  useAction(),
];

const worker = computed(() => roster.byId.get(props.task.to_agent ?? ""));
const allowed = computed(() => (session.mayConsentTo(props.task) ? (worker.value?.recipe?.land ?? []) : []));
const isUnderWay = computed(() => props.task.landing?.state === "requested");
const obstacle = computed(() => {
  if (worker.value?.status === "OFFLINE") return "Its worker is offline.";
  return worker.value?.branch ? undefined : "Its worker's checkout is on no branch.";
});

function land(way: Land) {
  dialogs.open(LandDialog, { task: props.task, worker: worker.value, way });
}

const review = (verdict: "waiting" | "dismissed") =>
  action.run(() => writes.update(props.task.id, { review: verdict }));
</script>

<template>
  <div v-if="change.review !== 'landed'" class="row wrap">
    <template v-if="session.isPerson">
      <button
        v-if="allowed.includes('merge')"
        class="primary"
        :disabled="isUnderWay || Boolean(obstacle)"
        @click="land('merge')"
      >
        <span class="clip way">{{ worker?.branch ? `Merge into ${worker.branch}` : "Merge" }}</span>
      </button>
      <button v-if="allowed.includes('pr')" :disabled="isUnderWay || Boolean(obstacle)" @click="land('pr')">
        Open pull request
      </button>
      <button v-if="change.review === 'waiting'" :aria-busy="action.isRunning" @click="review('dismissed')">
        Dismiss
      </button>
      <button v-if="change.review === 'dismissed'" :aria-busy="action.isRunning" @click="review('waiting')">
        Review again
      </button>
    </template>
    <CopyLine :text="`agent-bridge merge ${task.id}`" class="command" />
    <span v-if="allowed.length && obstacle" class="muted">{{ obstacle }}</span>
  </div>
  <ErrorNote :reason="action.refusal" />
  <div v-if="task.landing" role="status" aria-label="Landing">
    <p v-if="isUnderWay" class="callout" data-tone="active">
      {{
        task.landing.action === "merge" ? `Merging into ${task.landing.branch}…` : "Opening a pull request…"
      }}
      {{ obstacle }}
    </p>
    <p
      v-else-if="task.landing.state === 'done' && task.landing.action === 'merge'"
      class="callout"
      data-tone="good"
    >
      {{ task.landing.message }}
    </p>
    <PlainText
      v-else-if="task.landing.state === 'failed' && change.review !== 'landed'"
      :text="`It has not landed: ${task.landing.message ?? ''}`"
      class="callout"
      data-tone="bad"
    />
  </div>
  <a v-if="change.url" :href="change.url" class="link" target="_blank" rel="noopener noreferrer">{{
    change.url
  }}</a>
</template>

<style scoped>
.way {
  max-width: 60vw;
}

.command {
  padding-block: 0.125rem;
}
</style>
