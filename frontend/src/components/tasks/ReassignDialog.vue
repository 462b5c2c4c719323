<script setup lang="ts">
import type { Task } from "../../api/types.ts";
import { addressOf } from "../../api/vocabulary.ts";
import { useDraft } from "../../composables/draft.ts";
import { useRoster } from "../../stores/roster.ts";
import { useWrites } from "../../stores/writes.ts";
import FormDialog from "../base/FormDialog.vue";
import SuggestField from "../base/SuggestField.vue";

const props = defineProps<{ task: Task }>();
const writes = useWrites();
const assignee = useDraft(`reassign:${props.task.id}`, "");
// Not computed: a list that changed with the roster would move while it is being read.
const suggestions = useRoster().agents.map(addressOf);

async function reassign() {
  await writes.update(props.task.id, { to_agent: assignee.value });
  assignee.value = "";
}
</script>

<template>
  <FormDialog title="Reassign this task" verb="Reassign" :submit="reassign">
    <strong>{{ task.title }}</strong>
    <p class="muted">The new agent starts it afresh, and the old one is told to stop.</p>
    <SuggestField v-model="assignee" label="Agent" :suggestions />
  </FormDialog>
</template>
