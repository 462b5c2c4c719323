<script setup lang="ts">
import { computed } from "vue";
import { hub } from "../../api/hub.ts";
import type { Agent } from "../../api/types.ts";
import { useAction } from "../../composables/action.ts";
import { useDialogs } from "../../stores/dialogs.ts";
import AppIcon from "../base/AppIcon.vue";
import ErrorNote from "../base/ErrorNote.vue";
import PauseDialog from "./PauseDialog.vue";

const props = defineProps<{ agent: Agent }>();
const dialogs = useDialogs();
const resuming = useAction();
const verb = computed(() => (props.agent.paused_until ? "Resume" : "Pause"));

function toggle() {
  if (props.agent.paused_until) void resuming.run(() => hub.pause(props.agent.id, new Date(0)));
  else dialogs.open(PauseDialog, { agent: props.agent });
}
</script>

<template>
  <button class="quiet" :aria-label="verb" :title="verb" :aria-busy="resuming.isRunning" @click="toggle">
    <AppIcon :name="agent.paused_until ? 'play' : 'pause'" />
  </button>
  <ErrorNote :reason="resuming.refusal" />
</template>
