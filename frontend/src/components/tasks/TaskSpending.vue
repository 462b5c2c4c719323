<script setup lang="ts">
import { ref } from "vue";
import type { Task } from "../../api/types.ts";
import { engineOf, isOpen } from "../../api/vocabulary.ts";
import { useInterval } from "../../composables/interval.ts";
import FactList from "../base/FactList.vue";
import { spendingOf } from "./spending.ts";

const props = defineProps<{ task: Task }>();
const now = ref(Date.now());
useInterval(1000, () => isOpen(props.task) && (now.value = Date.now()));
</script>

<template>
  <FactList :facts="{ Provider: engineOf(task), ...spendingOf(task, now) }" inline />
</template>
