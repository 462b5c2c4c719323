<script setup lang="ts">
import { computed, ref, shallowReactive, shallowRef } from "vue";
import type { LogLine } from "../../api/types.ts";
import { plural } from "../../text/format.ts";
import { withoutEscapes } from "../../text/terminal.ts";
import CopyButton from "../base/CopyButton.vue";
import ErrorNote from "../base/ErrorNote.vue";
import TitledPanel from "../base/TitledPanel.vue";
import VirtualList from "../base/VirtualList.vue";
import { useLog } from "./lines.ts";
import LogEntry from "./LogEntry.vue";
import { foldedRows, foundRows } from "./rows.ts";

const props = defineProps<{ id: string; isLive: boolean }>();
const { lines, error } = useLog(props.id);
const query = ref("");
const chosenFolds = shallowReactive(new Map<number, boolean>());

/** The log as it was when the reader stopped following. A busy log drops lines, which would move what is being read. */
const held = shallowRef<LogLine[]>();
const hold = () => (held.value ??= lines.value);
const follow = () => (held.value = undefined);
const unseen = computed(() =>
  held.value ? (lines.value.at(-1)?.seq ?? 0) - (held.value.at(-1)?.seq ?? 0) : 0,
);

const rows = computed(() => {
  const shown = held.value ?? lines.value;
  return query.value ? foundRows(shown, query.value) : foldedRows(shown, chosenFolds);
});

function toggle(seq: number, isOpen: boolean) {
  hold();
  chosenFolds.set(seq, isOpen);
}

const wholeText = () => lines.value.map(({ text }) => withoutEscapes(text)).join("\n");
</script>

<template>
  <ErrorNote :reason="error" />
  <TitledPanel v-if="lines.length" title="Log">
    <template #aside>
      <span class="muted small" role="status">{{ query && plural(rows.length, "line") }}</span>
      <input v-model="query" type="search" aria-label="Search the log" placeholder="Search" />
      <button v-if="isLive" class="quiet" :aria-pressed="!held" @click="held ? follow() : hold()">
        Follow
      </button>
      <CopyButton :text="wholeText" terse />
    </template>
    <div class="frame">
      <VirtualList
        v-slot="{ row }"
        label="Lines of the log"
        :rows
        :pinned="!held"
        class="lines"
        :class="{ live: isLive }"
        @leave-end="hold"
        @reach-end="follow"
      >
        <LogEntry v-bind="row" :query @toggle="toggle(row.line.seq, $event)" />
      </VirtualList>
      <button v-if="unseen" class="primary small unseen-lines" @click="follow">
        {{ plural(unseen, "new line") }}
      </button>
    </div>
  </TitledPanel>
</template>

<style scoped>
input {
  flex: 0 1 13rem;
  min-height: 1.75rem;
  padding-block: 0.125rem;
}

.frame {
  position: relative;
  padding: 0.375rem 0;
}

.lines {
  max-height: clamp(14rem, 100dvh - 28rem, 40rem);
}

/* The box below it stays where it is while the log grows. */
.live {
  height: clamp(14rem, 100dvh - 28rem, 40rem);
}

.unseen-lines {
  position: absolute;
  right: 1.5rem;
  bottom: 0.75rem;
}
</style>
