<!-- What an approval asks: whole, with nothing hidden, and from left to right as a shell reads it. -->
<script setup lang="ts">
import { computed } from "vue";
import type { Tone } from "../../api/vocabulary.ts";
import { revealInvisible } from "../../text/invisible.ts";
import CopyButton from "../base/CopyButton.vue";

/** How a worker asks: a question, and then the command or the diff in a fence. */
const FENCED = /^(?<lead>[^\n]*)\n\n(?<fence>`{3,})\n(?<subject>.*)\n\k<fence>$/s;
const EDIT = "May it make this edit?";
const TONES: Partial<Record<string, Tone>> = { "+": "good", "-": "bad", "@": "active" };

const props = defineProps<{ text: string }>();
const parts = computed(() => {
  const { lead, subject = props.text } = FENCED.exec(props.text)?.groups ?? {};
  const lines = revealInvisible(subject).split("\n");
  return {
    lead,
    subject,
    lines: lines.map((text) => ({ text, tone: lead === EDIT ? TONES[text.charAt(0)] : undefined })),
  };
});
</script>

<template>
  <p v-if="parts.lead">{{ revealInvisible(parts.lead) }}</p>
  <div class="row subject">
    <code class="grow">
      <span v-for="({ text: line, tone }, index) in parts.lines" :key="index" :data-tone="tone">{{
        `${line}\n`
      }}</span>
    </code>
    <CopyButton :text="parts.subject" terse />
  </div>
</template>

<style scoped>
.subject {
  align-items: start;
  gap: 0;
  padding: 0.25rem;
  border: 1px solid var(--line);
  border-radius: 8px;
  background: var(--inset);
}

code {
  padding: 0.25rem 0;
}

span {
  display: block;
  padding: 0 0.5rem;
  direction: ltr;
  unicode-bidi: bidi-override;
  white-space: break-spaces;
}

span[data-tone] {
  background: var(--tint);
  color: var(--tone);
}
</style>
