<script setup lang="ts">
import { ref } from "vue";
import { hub } from "../../api/hub.ts";
import { STATUSES } from "../../api/vocabulary.ts";
import { useResource } from "../../composables/resource.ts";
import type { Chip } from "./chip.ts";
import ChipList from "./ChipList.vue";

const NEWEST = 100;

const chips = defineModel<Chip[]>({ required: true });
const choice = ref("");
const { data: tasks } = useResource(async () =>
  (await hub.tasks({ limit: NEWEST })).tasks.filter(
    ({ status }) => status !== "FAILED" && status !== "CANCELLED",
  ),
);

function add() {
  const task = tasks.value?.find(({ id }) => id === choice.value);
  if (task && chips.value.every(({ id }) => id !== task.id))
    chips.value = [...chips.value, { id: task.id, label: task.title }];
  choice.value = "";
}
</script>

<template>
  <div class="field">
    <label class="field">
      <span>Depends on</span>
      <select v-model="choice" @change="add">
        <option value="">Add a task to wait for</option>
        <option v-for="{ id, title, status } in tasks" :key="id" :value="id">
          {{ title }} ({{ STATUSES[status].label }})
        </option>
      </select>
    </label>
    <ChipList v-model="chips" />
  </div>
</template>
