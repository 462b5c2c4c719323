<script setup lang="ts">
import ErrorNote from "../base/ErrorNote.vue";
import { lazy } from "../base/lazy.ts";
import TitledPanel from "../base/TitledPanel.vue";
import { useRelated } from "./related.ts";

const DependencyGraph = lazy(() => import("./DependencyGraph.vue"));

const props = defineProps<{ id: string }>();
const { data: related, error } = useRelated(props.id);
</script>

<template>
  <TitledPanel v-if="related && related.tasks.length > 1" title="Dependencies">
    <template #aside>
      <span class="muted small">{{
        related.hasMore ? "Only the nearest are shown" : "Each waits for those on its left"
      }}</span>
    </template>
    <ErrorNote :reason="error" />
    <DependencyGraph :tasks="related.tasks" :current="id" />
  </TitledPanel>
</template>
