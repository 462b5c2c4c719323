<script setup lang="ts">
import { computed } from "vue";
import type { LogLine } from "../../api/types.ts";
import { formatClock, plural } from "../../text/format.ts";
import { mark, TextSpans } from "../../text/spans.ts";
import { terminalSpans } from "../../text/terminal.ts";
import AppIcon from "../base/AppIcon.vue";
import { type LogRow, placesOf } from "./rows.ts";

const props = defineProps<{ line: LogLine; lost: number; fold?: LogRow["fold"]; query: string }>();
defineEmits<{ toggle: [isOpen: boolean] }>();
const spans = computed(() => mark(terminalSpans(props.line.text), placesOf(props.query, props.line.text)));
</script>

<template>
  <p v-if="lost" class="lost muted small">{{ plural(lost, "line") }} not kept</p>
  <div class="entry" :class="line.kind">
    <time :datetime="line.time">{{ formatClock(line.time) }}</time>
    <button
      v-if="fold?.lines"
      class="words"
      :aria-expanded="fold.isOpen"
      @click="$emit('toggle', !fold.isOpen)"
    >
      <AppIcon name="chevron" /><TextSpans :spans /><span class="muted count">{{
        plural(fold.lines, "line")
      }}</span>
    </button>
    <span v-else class="words"><TextSpans :spans /></span>
  </div>
</template>

<style scoped>
.entry {
  display: flex;
  gap: 0.75rem;
  min-height: 20px;
  padding: 0 1rem;
  font: 0.75rem/20px var(--mono);
}

time {
  flex: none;
  color: var(--muted);
  user-select: none;
}

.words {
  display: block;
  flex: 1;
  min-height: 0;
  padding: 0;
  border: 0;
  border-radius: 0;
  background: none;
  color: inherit;
  font-weight: inherit;
  text-align: start;
  white-space: pre-wrap;
  outline-offset: -2px;
}

svg {
  margin-right: 0.25rem;
  vertical-align: -0.15em;
}

[aria-expanded="true"] svg {
  rotate: 90deg;
}

.count {
  margin-left: 0.75rem;
  white-space: nowrap;
}

.text .words {
  font: 0.8125rem/20px var(--sans);
}

.tool {
  color: var(--accent);
}

.stderr {
  color: var(--bad);
}

.approval {
  color: var(--waiting);
}

.status {
  background: var(--inset);
  color: var(--muted);
}

.lost {
  border-block: 1px dashed var(--strong-line);
  text-align: center;
}

@media (max-width: 40rem) {
  time {
    display: none;
  }
}
</style>
