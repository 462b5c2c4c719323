<script setup lang="ts">
import { computed, ref } from "vue";
import type { Change, Task } from "../../api/types.ts";
import { fileOf, hasWork } from "../../api/vocabulary.ts";
import { storage } from "../../storage.ts";
import { useSession } from "../../stores/session.ts";
import { formatSize } from "../../text/format.ts";
import ChoiceSwitch from "../base/ChoiceSwitch.vue";
import FactList from "../base/FactList.vue";
import TitledPanel from "../base/TitledPanel.vue";
import { PatchViewer } from "../diff/viewer.ts";
import ChangeBadge from "../tasks/ChangeBadge.vue";
import { useComments } from "./comments.ts";
import FindingNote from "./FindingNote.vue";
import LandingControls from "./LandingControls.vue";

const LAYOUT = "agent-bridge.diff";
const STARTS = {
  changes: "the changes of earlier tasks",
  working: "its sender's working tree",
  named: "the base that its sender named",
  project: "the project's branch",
};

const props = defineProps<{ task: Task; change: Change }>();
const session = useSession();
const comments = useComments(props.task.id);
const layout = computed<string>({
  get: () => (storage.get(LAYOUT) === "split" ? "split" : "unified"),
  set(value) {
    storage.set(LAYOUT, value);
  },
});
const scope = ref("revision");
const patch = computed(() =>
  fileOf(props.task, scope.value === "whole" ? props.change.whole_patch : props.change.patch),
);
const facts = computed(() => {
  const { task, change } = props;
  return {
    Size: formatSize(change),
    Base: [change.base.slice(0, 12), task.start && STARTS[task.start.kind]].filter(Boolean).join(", "),
    Branch: change.files_changed > 0 && change.branch,
  };
});
</script>

<template>
  <TitledPanel title="Change">
    <template #aside><ChangeBadge :change /></template>
    <div class="stack summary">
      <FactList :facts inline />
      <FindingNote
        v-if="task.verification?.check"
        :finding="task.verification.check"
        :verdicts="['Check passed', 'Check failed']"
        raw
      />
      <FindingNote
        v-if="task.verification?.review"
        :finding="task.verification.review"
        :verdicts="['Reviewer approves', 'Reviewer objects']"
        open
      />
      <LandingControls v-if="hasWork(task)" :task :change />
    </div>
    <div v-if="change.patch ?? change.whole_patch" class="row wrap small views">
      <ChoiceSwitch
        v-if="change.whole_patch"
        v-model="scope"
        label="Scope"
        :choices="{ revision: 'This revision', whole: 'Whole change' }"
      />
      <ChoiceSwitch
        v-model="layout"
        label="Layout"
        :choices="{ unified: 'Unified', split: 'Side by side' }"
      />
      <span v-if="session.isPerson" class="muted"
        >To comment, click a line's number, or press Enter in the diff.</span
      >
    </div>
    <PatchViewer
      v-if="patch"
      :key="patch.id"
      :file="patch"
      label="Diff"
      :is-split="layout === 'split'"
      :comments="session.isPerson ? comments : undefined"
    />
  </TitledPanel>
</template>

<style scoped>
.summary {
  gap: 0.625rem;
  padding: 0.875rem 1rem;
}

.views {
  padding: 0.5rem 1rem;
  border-top: 1px solid var(--line);
}

.views :deep(button) {
  min-height: 1.75rem;
  padding-block: 0;
}
</style>
