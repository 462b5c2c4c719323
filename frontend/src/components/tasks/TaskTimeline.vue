<!-- Every step of a task, with the notes that came with them. -->
<script setup lang="ts">
import { ref } from "vue";
import type { HistoryEntry } from "../../api/types.ts";
import { STATUSES } from "../../api/vocabulary.ts";
import { useHistory } from "../../composables/task.ts";
import ActorName from "../agents/ActorName.vue";
import ErrorNote from "../base/ErrorNote.vue";
import PlainText from "../base/PlainText.vue";
import TimeAgo from "../base/TimeAgo.vue";
import TitledPanel from "../base/TitledPanel.vue";

const STEPS_AT_A_TIME = 100;

const props = defineProps<{ id: string }>();
const { data: history, error } = useHistory(props.id);
const limit = ref(STEPS_AT_A_TIME);

const nameOf = ({ step, status }: HistoryEntry) =>
  step === "ended" ? STATUSES[status].label : step.charAt(0).toUpperCase() + step.slice(1);
</script>

<template>
  <TitledPanel title="Timeline" padded>
    <template v-if="history && history.length > limit" #aside>
      <button class="quiet" @click="limit += STEPS_AT_A_TIME">Show earlier steps</button>
    </template>
    <ErrorNote :reason="error" />
    <ol>
      <li v-for="entry in history?.slice(-limit)" :key="entry.seq" :data-tone="STATUSES[entry.status].tone">
        <div class="row">
          <span class="dot" />
          <strong>{{ nameOf(entry) }}</strong>
          <span class="grow clip muted">
            <ActorName :actor="entry.actor" />
            <template v-if="entry.token && !entry.actor.endsWith(`:${entry.token}`)">
              · token {{ entry.token }}</template
            >
          </span>
          <TimeAgo :time="entry.at" class="muted small" />
        </div>
        <PlainText v-if="entry.note" :text="entry.note" class="note" />
      </li>
    </ol>
  </TitledPanel>
</template>

<style scoped>
li {
  position: relative;
}

li:not(:last-child) {
  padding-bottom: 0.75rem;
}

li:not(:last-child)::before {
  position: absolute;
  inset: 1.25rem auto 0 0.1875rem;
  border-left: 1px solid var(--strong-line);
  content: "";
}

.dot {
  margin-right: 0.25rem;
}

.note {
  margin: 0.25rem 0 0 1.1875rem;
  padding: 0.4375rem 0.6875rem;
  border-radius: 8px;
  background: var(--inset);
}
</style>
