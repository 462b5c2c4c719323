<script setup lang="ts">
import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from "@dagrejs/dagre";
import { computed, onMounted, useTemplateRef } from "vue";
import { RouterLink } from "vue-router";
import type { Task } from "../../api/types.ts";
import { targetOf } from "../../api/vocabulary.ts";
import TaskBadge from "../tasks/TaskBadge.vue";

const BOX = { width: 216, height: 60 };

const props = defineProps<{ tasks: Task[]; current: string }>();

const picture = computed(() => {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: "LR", nodesep: 12, ranksep: 48, marginx: 16, marginy: 16 });
  const awaited = (task: Task) => props.tasks.filter(({ id }) => task.depends_on.includes(id));
  for (const task of props.tasks) graph.setNode(task.id, { ...BOX });
  for (const task of props.tasks) for (const { id } of awaited(task)) graph.setEdge(id, task.id, {});
  layout(graph);

  const boxes = props.tasks.map((task) => {
    const { x = 0, y = 0 } = graph.node(task.id);
    return { task, awaited: awaited(task), left: x - BOX.width / 2, top: y - BOX.height / 2 };
  });
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    boxes: boxes.sort((a, b) => a.left - b.left || a.top - b.top),
    lines: graph.edges().map((edge) =>
      graph
        .edge(edge)
        .points?.map(({ x, y }) => `${x},${y}`)
        .join(" "),
    ),
  };
});

const frame = useTemplateRef<HTMLElement>("frame");
onMounted(() => {
  const box = picture.value.boxes.find(({ task }) => task.id === props.current);
  if (box)
    frame.value?.scrollTo(box.left - (frame.value.clientWidth - BOX.width) / 2, box.top - 2 * BOX.height);
});
</script>

<template>
  <div ref="frame" class="frame">
    <svg :width="picture.width" :height="picture.height" aria-hidden="true">
      <marker id="arrow" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="6" markerHeight="6" orient="auto">
        <path d="M0 0 6 3 0 6z" />
      </marker>
      <polyline v-for="(points, index) in picture.lines" :key="index" :points marker-end="url(#arrow)" />
    </svg>
    <RouterLink
      v-for="{ task, awaited, left, top } in picture.boxes"
      :key="task.id"
      :to="`/tasks/${task.id}`"
      :title="task.title"
      :style="{ left: `${left}px`, top: `${top}px`, width: `${BOX.width}px`, height: `${BOX.height}px` }"
    >
      <strong class="clip">{{ task.title }}</strong>
      <span class="row"
        ><TaskBadge :task /><span class="clip muted small">{{ targetOf(task) }}</span></span
      >
      <span v-if="awaited.length" class="unseen"
        >Depends on {{ awaited.map((it) => it.title).join(", ") }}</span
      >
    </RouterLink>
  </div>
</template>

<style scoped>
.frame {
  position: relative;
  max-height: 26rem;
  overflow: auto;
}

svg {
  display: block;
  fill: var(--muted);
}

polyline {
  fill: none;
  stroke: var(--muted);
  stroke-width: 1.25;
  stroke-linejoin: round;
}

a {
  position: absolute;
  display: grid;
  align-content: center;
  gap: 2px;
  padding: 0 0.625rem;
  border: 1px solid var(--strong-line);
  border-radius: 8px;
  background: var(--surface);
  text-decoration: none;
}

a:hover {
  background: var(--inset);
}

[aria-current] {
  border-color: var(--accent);
  box-shadow: 0 0 0 1px var(--accent);
}
</style>
