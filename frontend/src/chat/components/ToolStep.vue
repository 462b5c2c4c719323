<script setup lang="ts">
import { computed } from "vue";
import ToneBadge from "../../components/base/ToneBadge.vue";
import type { Activity, ToolUse } from "../transcript/entry.ts";
import FoldedStep from "./FoldedStep.vue";

const SUMMARY_CHARS = 200;
const TONES = {
  Done: "good",
  Failed: "bad",
  Interrupted: "bad",
  Denied: "neutral",
  "Not approved": "neutral",
  Running: "active",
  Waiting: "waiting",
} as const;

const props = defineProps<{ use: ToolUse; activity: Activity }>();
const state = computed(() => props.use.outcome ?? (props.activity === "waiting" ? "Waiting" : "Running"));
</script>

<template>
  <FoldedStep :label="use.tool">
    <template #summary>
      <strong class="clip name">{{ use.tool }}</strong>
      <code class="clip grow muted">{{ use.preview.slice(0, SUMMARY_CHARS) }}</code>
      <ToneBadge :tone="TONES[state]" :label="state" />
    </template>
    <pre v-if="use.input" class="verbatim muted" tabindex="0">{{ use.input }}</pre>
    <pre v-if="use.output" class="verbatim output" tabindex="0">{{ use.output }}</pre>
  </FoldedStep>
</template>

<style scoped>
.name {
  flex: none;
  max-width: 55%;
}

code,
pre {
  font-size: 0.75rem;
}

pre {
  max-height: 22rem;
  overflow-y: auto;
}

.output {
  padding: 0.5rem 0.75rem;
  border-radius: 8px;
  background: var(--inset);
}
</style>
