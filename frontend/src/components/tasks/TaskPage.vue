<!-- One task, with what needs a person first. -->
<script setup lang="ts">
import { computed } from "vue";
import type { Task } from "../../api/types.ts";
import { hindranceOf, isOpen, QUESTIONS, ranACommand } from "../../api/vocabulary.ts";
import { useAnswerDraft } from "../../composables/draft.ts";
import { useSession } from "../../stores/session.ts";
import { revealInvisible } from "../../text/invisible.ts";
import AgentText from "../base/AgentText.vue";
import { lazy } from "../base/lazy.ts";
import TitledPanel from "../base/TitledPanel.vue";
import DependencyPanel from "../dependencies/DependencyPanel.vue";
import AcceptanceRequest from "../needs/AcceptanceRequest.vue";
import ClosedQuestion from "../needs/ClosedQuestion.vue";
import OpenQuestion from "../needs/OpenQuestion.vue";
import ChangePanel from "../review/ChangePanel.vue";
import TaskAttempts from "./TaskAttempts.vue";
import TaskBadge from "./TaskBadge.vue";
import TaskComposer from "./TaskComposer.vue";
import TaskControls from "./TaskControls.vue";
import TaskFacts from "./TaskFacts.vue";
import TaskFiles from "./TaskFiles.vue";
import TaskParties from "./TaskParties.vue";
import TaskRelatives from "./TaskRelatives.vue";
import TaskSpending from "./TaskSpending.vue";
import TaskThread from "./TaskThread.vue";
import TaskTimeline from "./TaskTimeline.vue";

const TaskLog = lazy(() => import("../log/TaskLog.vue"));

const props = defineProps<{ task: Task }>();
const session = useSession();
const unsentAnswer = useAnswerDraft(props.task.id);
const hindrance = computed(() => hindranceOf(props.task));
const isToAccept = computed(() => props.task.awaits_acceptance && session.mayConsentTo(props.task));
const isInThread = computed(() => Boolean(props.task.follows ?? props.task.followed_by));
/** A log that was being watched stays above the box for notes when its task ends. */
const leadsWithLog = isOpen(props.task) || !props.task.change;
</script>

<template>
  <div class="row wrap heading">
    <div class="stack name">
      <h1>{{ revealInvisible(task.title) }}</h1>
      <div class="row"><TaskBadge :task role="status" aria-label="Status" /><TaskParties :task /></div>
      <TaskSpending :task />
    </div>
    <TaskControls v-if="session.isPerson" :task />
  </div>
  <TitledPanel v-if="isToAccept" title="Accept this task?" urgent padded>
    <AcceptanceRequest :key="task.to_agent ?? ''" :task />
  </TitledPanel>
  <p v-else-if="hindrance" class="callout" :data-tone="hindrance.tone">{{ hindrance.reason }}</p>
  <TitledPanel v-if="task.question" :title="QUESTIONS[task.question.kind]" urgent padded>
    <OpenQuestion :key="task.question.id" :task :question="task.question" />
  </TitledPanel>
  <TitledPanel v-else-if="unsentAnswer" title="Your answer" padded
    ><ClosedQuestion :task-id="task.id"
  /></TitledPanel>

  <TaskThread v-if="isInThread" :id="task.id" />
  <TitledPanel v-else-if="task.result" title="Result" padded>
    <AgentText :text="task.result" :raw="ranACommand(task)" />
  </TitledPanel>
  <ChangePanel v-if="task.change" :task :change="task.change" />
  <TaskLog v-if="task.attempt && leadsWithLog" :id="task.id" :is-live="isOpen(task)" />
  <TaskComposer v-if="session.isPerson" :task />
  <TaskAttempts v-if="task.original ?? task.repeated_as" :task />
  <DependencyPanel :id="task.id" />
  <TaskLog v-if="task.attempt && !leadsWithLog" :id="task.id" :is-live="false" />

  <div class="columns">
    <div class="stack">
      <TitledPanel v-if="task.description && !isInThread && !isToAccept" title="Description" padded>
        <AgentText :text="task.description" :raw="ranACommand(task)" />
      </TitledPanel>
      <TaskFiles :task />
      <TaskTimeline :id="task.id" />
    </div>
    <div class="stack">
      <TaskFacts :task />
      <TaskRelatives :task />
    </div>
  </div>
</template>

<style scoped>
.heading {
  align-items: end;
  gap: 1rem;
  margin-top: -0.625rem;
}

.name {
  flex: 1 1 24rem;
  gap: 0.5rem;
}
</style>
