<!-- A list of files beside all their lines. A `compact` one has only the lines. -->
<script setup lang="ts">
import { computed, nextTick, shallowReactive, useTemplateRef } from "vue";
import AppIcon from "../base/AppIcon.vue";
import VirtualList from "../base/VirtualList.vue";
import type { Comments, Place } from "../review/comments.ts";
import LineComment from "../review/LineComment.vue";
import DiffCell from "./DiffCell.vue";
import FileTitle from "./FileTitle.vue";
import { moveBetweenLines } from "./keys.ts";
import type { DiffFile } from "./patch.ts";
import { type Cell, rowsOf } from "./rows.ts";

const SIDES = ["before", "after"] as const;

const props = defineProps<{
  files: DiffFile[];
  label: string;
  isSplit?: boolean;
  compact?: boolean;
  comments?: Comments;
}>();
const list = useTemplateRef<{ scrollTo(index: number): void }>("list");
const chosenFolds = shallowReactive(new Map<DiffFile, boolean>());
const isOpen = (file: DiffFile) => chosenFolds.get(file) ?? !file.isBulky;
const rows = computed(() => props.files.flatMap((file) => rowsOf(file, isOpen(file), props.isSplit)));

async function goTo(file: DiffFile) {
  if (!isOpen(file)) chosenFolds.set(file, true);
  await nextTick();
  list.value?.scrollTo(rows.value.findIndex((row) => row.file === file));
}

const placeOf = ({ file, line }: Cell): Place => ({
  path: file.path,
  line: line.after ?? line.before ?? 0,
  isRemoved: line.kind === "removed",
  quote: line.text.slice(0, 200),
});
/** Side by side, a line that did not change is in both cells. */
const commentsOn = (cells: (Cell | undefined)[]) =>
  [...new Set(cells)].flatMap((cell) => (cell && props.comments?.at(placeOf(cell))) ?? []);
</script>

<template>
  <div class="diff" :class="{ compact }">
    <VirtualList v-if="!compact" v-slot="{ row: file }" label="Changed files" :rows="files" class="files">
      <button class="small file" @click="goTo(file)"><FileTitle :file /></button>
    </VirtualList>
    <VirtualList
      ref="list"
      v-slot="{ row, isFleeting }"
      :label
      :rows
      class="lines"
      @keydown="moveBetweenLines"
    >
      <button
        v-if="row.kind === 'file'"
        class="small file heading"
        :aria-expanded="row.file.hunks.length ? isOpen(row.file) : undefined"
        @click="chosenFolds.set(row.file, !isOpen(row.file))"
      >
        <AppIcon v-if="row.file.hunks.length" name="chevron" /><FileTitle :file="row.file" remarks />
      </button>
      <p v-else-if="row.kind === 'hunk'" class="hunk" data-tone="active">{{ row.heading }}</p>
      <template v-else>
        <div class="cells">
          <template v-for="(cell, side) in row.cells" :key="side">
            <DiffCell
              v-if="cell"
              :cell
              :side="isSplit ? SIDES[side] : undefined"
              :is-plain="isFleeting"
              :takes-comments="Boolean(comments)"
              @comment="comments?.open(placeOf(cell))"
            />
            <div v-else class="absent" />
          </template>
        </div>
        <template v-if="comments">
          <LineComment
            v-for="comment in commentsOn(row.cells)"
            :key="comment.id"
            :comment
            :comments
            class="comment"
          />
        </template>
      </template>
    </VirtualList>
  </div>
</template>

<style scoped>
.diff {
  display: grid;
  border-top: 1px solid var(--line);
}

.files {
  max-height: 9rem;
  border-bottom: 1px solid var(--line);
}

.lines {
  max-height: 78dvh;
}

.compact .lines {
  max-height: min(32rem, 70dvh);
}

.file {
  display: flex;
  width: 100%;
  min-height: 1.75rem;
  padding: 0.125rem 0.75rem;
  border: 0;
  border-radius: 0;
  font-weight: 400;
  outline-offset: -2px;
}

.heading {
  min-height: 2.125rem;
  background: var(--inset);
  box-shadow: 0 -1px var(--line);
  font-weight: 600;
}

[aria-expanded="true"] svg {
  rotate: 90deg;
}

.hunk {
  padding: 0 0.75rem;
  background: var(--tint);
  color: var(--tone);
  font: 0.6875rem/20px var(--mono);
}

.cells {
  display: grid;
  grid-auto-columns: 1fr;
  grid-auto-flow: column;
}

.absent {
  background: var(--inset);
}

.comment {
  padding: 0.5rem 0.75rem;
  border-block: 1px solid var(--line);
}

@media (min-width: 62rem) {
  .diff:not(.compact) {
    grid-template-columns: 15rem 1fr;
  }

  .files {
    max-height: 78dvh;
    border-right: 1px solid var(--line);
    border-bottom: 0;
  }
}
</style>
