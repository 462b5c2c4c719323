<!-- The tries at one task, side by side. -->
<script setup lang="ts">
import { computed, ref } from "vue";
import { RouterLink } from "vue-router";
import type { Task } from "../../api/types.ts";
import { engineOf, fileOf, targetOf } from "../../api/vocabulary.ts";
import { useTask } from "../../composables/task.ts";
import { useTaskList } from "../../composables/taskList.ts";
import { formatSize } from "../../text/format.ts";
import FactList from "../base/FactList.vue";
import TitledPanel from "../base/TitledPanel.vue";
import { PatchViewer } from "../diff/viewer.ts";
import ChangeBadge from "./ChangeBadge.vue";
import { spendingOf } from "./spending.ts";
import TaskBadge from "./TaskBadge.vue";

const REPEATS_SHOWN = 11;
const UNKNOWN = "–";

const props = defineProps<{ task: Task }>();
const original = props.task.original ?? props.task.id;
const { data: first } = useTask(original);
const { tasks: repeats } = useTaskList(() => ({ original, limit: REPEATS_SHOWN }));
const attempts = computed(() =>
  [...(repeats.value ?? []), ...(first.value ? [first.value] : [])]
    .reverse()
    .map((attempt) => ({ attempt, patch: fileOf(attempt, attempt.change?.patch) })),
);
const showsDiffs = ref(false);

/** Every attempt has every line, so that the columns can be read across. */
function factsOf(attempt: Task) {
  const facts = { Size: attempt.change && formatSize(attempt.change), ...spendingOf(attempt, Date.now()) };
  return Object.fromEntries(
    Object.entries(facts).map(([name, value]) => [name, typeof value === "string" ? value : UNKNOWN]),
  );
}
</script>

<template>
  <TitledPanel title="Attempts">
    <template v-if="attempts.some(({ patch }) => patch)" #aside>
      <button class="quiet" :aria-pressed="showsDiffs" @click="showsDiffs = !showsDiffs">
        Compare diffs
      </button>
    </template>
    <div class="attempts" :class="{ wide: showsDiffs }">
      <article
        v-for="({ attempt, patch }, index) in attempts"
        :key="attempt.id"
        :aria-label="`Attempt ${index + 1}`"
        :aria-current="attempt.id === task.id || undefined"
      >
        <div class="stack summary">
          <RouterLink :to="`/tasks/${attempt.id}`" class="link clip"
            >{{ index + 1 }}. {{ engineOf(attempt) || targetOf(attempt) }}</RouterLink
          >
          <div class="row wrap">
            <TaskBadge :task="attempt" />
            <ChangeBadge v-if="attempt.change" :change="attempt.change" />
          </div>
          <FactList :facts="factsOf(attempt)" />
        </div>
        <PatchViewer
          v-if="showsDiffs && patch"
          :file="patch"
          :label="`Changes of attempt ${index + 1}`"
          compact
        />
      </article>
    </div>
  </TitledPanel>
</template>

<style scoped>
.attempts {
  display: grid;
  grid-auto-columns: minmax(min(16rem, 46vw), 1fr);
  grid-auto-flow: column;
  overflow-x: auto;
}

.wide {
  grid-auto-columns: minmax(min(28rem, 85vw), 1fr);
}

article + article {
  border-left: 1px solid var(--line);
}

article[aria-current] {
  box-shadow: inset 0 2px var(--accent);
}

.summary {
  --name-width: 3rem;

  gap: 0.5rem;
  padding: 0.75rem 1rem;
}
</style>
