<script setup lang="ts">
import { computed, reactive, useTemplateRef, watch } from "vue";
import type { Agent } from "../../api/types.ts";
import { addressOf, providersOf } from "../../api/vocabulary.ts";
import { useDraft } from "../../composables/draft.ts";
import { useRoster } from "../../stores/roster.ts";
import { useWrites } from "../../stores/writes.ts";
import FormDialog from "../base/FormDialog.vue";
import SuggestField from "../base/SuggestField.vue";
import type { Chip } from "./chip.ts";
import DependencyField from "./DependencyField.vue";
import FileField from "./FileField.vue";

const ROUTES = {
  to_project: {
    choice: "Any in a project",
    label: "Project",
    values: (agent: Agent) => (agent.project ? [agent.project] : []),
  },
  to_agent: { choice: "One agent", label: "Agent", values: (agent: Agent) => [addressOf(agent)] },
  skill: { choice: "Any with a skill", label: "Skill", values: (agent: Agent) => agent.capabilities.skills },
};

const [roster, writes] = [useRoster(), useWrites()];
// Not computed: a list that changed with the roster would move while it is being read.
const { agents, workers } = roster;
const blank = {
  route: (workers.some((it) => it.project) ? "to_project" : "to_agent") as keyof typeof ROUTES,
  title: "",
  description: "",
  target: "",
  provider: "",
  model: "",
  base: "",
  budget: "" as number | "",
  dependencies: [] as Chip[],
  files: [] as Chip[],
};
const saved = useDraft("task", blank);
const draft = reactive({ ...saved.value });
watch(draft, () => (saved.value = draft), { flush: "sync" });

const route = computed(() => ROUTES[draft.route]);
const targets = computed(() => [...new Set(agents.flatMap(route.value.values))]);
const providers = computed(() =>
  providersOf(workers.filter((it) => !draft.target || route.value.values(it).includes(draft.target))),
);
const fileField = useTemplateRef<{ isUploading: () => boolean }>("fileField");

async function delegate() {
  if (fileField.value?.isUploading()) throw new Error("A file is still being uploaded.");
  await writes.delegate("task", {
    title: draft.title,
    description: draft.description,
    [draft.route]: draft.target,
    provider: draft.provider || undefined,
    model: draft.model || undefined,
    base: draft.base || undefined,
    budget_usd: draft.budget || undefined,
    depends_on: draft.dependencies.map(({ id }) => id),
    files: draft.files.map(({ id }) => id),
  });
  saved.value = blank;
}
</script>

<template>
  <FormDialog title="Delegate a task" verb="Delegate" :submit="delegate">
    <label class="field"><span>Title</span><input v-model="draft.title" required /></label>
    <label class="field">
      <span>Description</span>
      <textarea v-model="draft.description" rows="5" placeholder="All that the agent needs to know" />
    </label>
    <div class="fields">
      <label class="field">
        <span>Send to</span>
        <select v-model="draft.route">
          <option v-for="({ choice }, value) in ROUTES" :key="value" :value>{{ choice }}</option>
        </select>
      </label>
      <SuggestField v-model="draft.target" :label="route.label" :suggestions="targets" />
    </div>
    <div class="fields">
      <SuggestField
        v-model="draft.provider"
        label="Provider"
        :suggestions="providers"
        optional
        placeholder="Default"
      />
      <SuggestField v-model="draft.model" label="Model" :suggestions="[]" optional placeholder="Default" />
    </div>
    <div class="fields">
      <SuggestField
        v-model="draft.base"
        label="Base"
        :suggestions="[]"
        optional
        placeholder="Branch or task"
      />
      <label class="field">
        <span>Budget in dollars</span>
        <input v-model="draft.budget" type="number" min="0.01" step="any" placeholder="Default" />
      </label>
    </div>
    <DependencyField v-model="draft.dependencies" />
    <FileField ref="fileField" v-model="draft.files" />
  </FormDialog>
</template>
