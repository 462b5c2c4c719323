<!-- Tasks and agents that wait for someone. The slot goes beside the title. -->
<script setup lang="ts">
import type { Agent, Task } from "../../api/types.ts";
import TitledPanel from "../base/TitledPanel.vue";
import BlockedAgent from "./BlockedAgent.vue";
import HeldUpTask from "./HeldUpTask.vue";
import { useLingering } from "./lingering.ts";

const props = defineProps<{
  title: string;
  tasks: Task[];
  agents?: Agent[];
  limit: number;
  urgent?: boolean;
}>();
const entries = useLingering(() => props.tasks.slice(0, props.limit));
</script>

<template>
  <TitledPanel v-if="entries.length || agents?.length" :title :urgent>
    <template #aside><slot /></template>
    <div class="divided">
      <HeldUpTask v-for="{ task, closedAt } in entries" :key="task.id" :task :is-closed="Boolean(closedAt)" />
      <BlockedAgent
        v-for="agent in agents?.slice(0, Math.max(0, limit - tasks.length))"
        :key="agent.id"
        :agent
      />
    </div>
  </TitledPanel>
</template>
