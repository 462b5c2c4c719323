<!-- One line of a diff. With a `side`, it shows only that side's number. -->
<script setup lang="ts">
import { computed } from "vue";
import { plural } from "../../text/format.ts";
import { TextSpans } from "../../text/spans.ts";
import { shown, spansOf } from "./colours.ts";
import { LONGEST_LINE } from "./patch.ts";
import type { Cell } from "./rows.ts";

const KINDS = {
  added: { tag: "ins", tone: "good", sign: "+" },
  removed: { tag: "del", tone: "bad", sign: "−" },
  context: { tag: "span", tone: undefined, sign: "" },
};

const props = defineProps<{
  cell: Cell;
  side?: "before" | "after";
  isPlain: boolean;
  takesComments: boolean;
}>();
defineEmits<{ comment: [] }>();
const line = computed(() => props.cell.line);
const kind = computed(() => KINDS[line.value.kind]);
const spans = computed(() => (props.isPlain ? [{ text: shown(line.value) }] : spansOf(props.cell)));
const numbers = computed(() =>
  props.side ? [line.value[props.side]] : [line.value.before, line.value.after],
);
const name = computed(() =>
  line.value.after ? `line ${line.value.after}` : `removed line ${line.value.before ?? ""}`,
);
</script>

<template>
  <div class="cell" :data-tone="kind.tone">
    <button
      v-if="takesComments"
      class="gutter"
      tabindex="-1"
      :aria-label="`Comment on ${name} of ${cell.file.path}`"
      @click="$emit('comment')"
    >
      <span v-for="(number, index) in numbers" :key="index" :data-number="number" />
    </button>
    <span v-else class="gutter" aria-hidden="true"
      ><span v-for="(number, index) in numbers" :key="index" :data-number="number"
    /></span>
    <span class="sign" aria-hidden="true">{{ kind.sign }}</span>
    <div class="code">
      <component :is="kind.tag"><TextSpans :spans /></component>
      <span v-if="line.text.length > LONGEST_LINE" class="aside"
        >and {{ plural(line.text.length - LONGEST_LINE, "more character") }}</span
      >
      <span v-if="line.isUnended && line.kind !== 'context'" class="aside">no line break at the end</span>
    </div>
  </div>
</template>

<style scoped>
.cell {
  display: flex;
  min-height: 20px;
  font: 0.75rem/20px var(--mono);
}

[data-tone] {
  background: var(--tint);
}

.gutter {
  display: flex;
  flex: none;
  align-items: start;
  gap: 0;
  min-height: 0;
  padding: 0 0.25rem 0 0;
  border: 0;
  border-radius: 0;
  background: none;
  color: var(--muted);
  font-weight: 400;
  user-select: none;
  outline-offset: -2px;
}

.gutter span {
  min-width: 4.5ch;
  text-align: right;
}

.gutter span::before {
  content: attr(data-number);
}

button.gutter:hover {
  background: var(--accent-fill);
  color: #fff;
}

.sign {
  flex: none;
  width: 2.5ch;
  color: var(--tone);
  text-align: center;
  user-select: none;
}

.code {
  flex: 1;
  padding-right: 0.5rem;
  white-space: break-spaces;
  tab-size: 4;
}

ins,
del {
  text-decoration: none;
}

.code :deep(mark) {
  background: color-mix(in srgb, var(--mark) 30%, transparent);
  color: var(--text);
}

.aside {
  margin-left: 1ch;
  color: var(--muted);
  font-family: var(--sans);
  font-style: italic;
  user-select: none;
}
</style>
