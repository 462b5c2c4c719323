<script setup lang="ts">
import { ref } from "vue";
import type { Task } from "../../api/types.ts";
import { providersOf } from "../../api/vocabulary.ts";
import { useRoster } from "../../stores/roster.ts";
import { useWrites } from "../../stores/writes.ts";
import FormDialog from "../base/FormDialog.vue";

const props = defineProps<{ task: Task }>();
const writes = useWrites();
const { id, title, to_agent, to_project } = props.task;
const providers = providersOf(
  useRoster().workers.filter((it) => (to_project ? it.project === to_project : it.id === to_agent)),
);
const provider = ref("");

const runAgain = () =>
  writes.delegate(`repeat:${id}`, { title, repeats: id, provider: provider.value || undefined });
</script>

<template>
  <FormDialog title="Run this task again" verb="Run again" :submit="runAgain">
    <strong>{{ title }}</strong>
    <p class="muted">
      It becomes a new task, with the same description, files and base. Tasks that failed because of this one
      are sent again too.
    </p>
    <label v-if="providers.length" class="field">
      <span>Provider</span>
      <select v-model="provider">
        <option value="">As it was sent</option>
        <option v-for="name in providers" :key="name">{{ name }}</option>
      </select>
    </label>
  </FormDialog>
</template>
