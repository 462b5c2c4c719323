<!-- What the check or the reviewer said. A bad finding is open. -->
<script setup lang="ts">
import type { Finding } from "../../api/types.ts";
import { revealInvisible } from "../../text/invisible.ts";
import AgentText from "../base/AgentText.vue";
import ToneBadge from "../base/ToneBadge.vue";

defineProps<{ finding: Finding; verdicts: [good: string, bad: string]; raw?: boolean; open?: boolean }>();
</script>

<template>
  <details :open="open || !finding.is_good">
    <summary>
      <ToneBadge :tone="finding.is_good ? 'good' : 'bad'" :label="verdicts[finding.is_good ? 0 : 1]" />
      <component :is="raw ? 'code' : 'span'" class="by">{{ revealInvisible(finding.by) }}</component>
    </summary>
    <div class="words" tabindex="0">
      <AgentText v-if="finding.text" :text="finding.text" :raw />
      <p v-else class="muted">It said nothing more.</p>
    </div>
  </details>
</template>

<style scoped>
summary {
  cursor: pointer;
}

.by {
  margin-left: 0.5rem;
}

.words {
  max-height: 18rem;
  margin-top: 0.375rem;
  padding: 0.5rem 0.75rem;
  overflow-y: auto;
  border-radius: 8px;
  background: var(--inset);
}
</style>
