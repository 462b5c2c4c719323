<script setup lang="ts">
import type { Task } from "../../api/types.ts";
import { targetOf } from "../../api/vocabulary.ts";
import { useSession } from "../../stores/session.ts";
import AppIcon from "../base/AppIcon.vue";

defineProps<{ task: Task }>();
const session = useSession();
const whose = (owner?: string | null) => (owner && owner !== session.owner ? ` (${owner})` : "");
</script>

<template>
  <span class="row muted parties">
    <span class="clip">{{ task.from_name }}{{ whose(task.from_owner) }}</span>
    <AppIcon name="arrow" /><span class="unseen"> to </span>
    <span class="clip">{{ targetOf(task) }}{{ whose(task.to_owner) }}</span>
  </span>
</template>

<style scoped>
.parties {
  gap: 0.3125rem;
}
</style>
