<!-- A patch that is one of a task's files. Give it the file's id as its key. -->
<script setup lang="ts">
import { hub } from "../../api/hub.ts";
import type { TaskFile } from "../../api/types.ts";
import { useResource } from "../../composables/resource.ts";
import { formatBytes } from "../../text/format.ts";
import ErrorNote from "../base/ErrorNote.vue";
import type { Comments } from "../review/comments.ts";
import DiffView from "./DiffView.vue";
import { type DiffFile, readPatch } from "./patch.ts";

const MAX_BYTES = 16 * 1024 ** 2;

const props = defineProps<{
  file: TaskFile;
  label?: string;
  isSplit?: boolean;
  compact?: boolean;
  comments?: Comments;
}>();

/** A file never changes, so it is read again only if that has failed. */
let read: DiffFile[] | undefined;
const { data: files, error } = useResource(async (): Promise<DiffFile[]> => {
  if (props.file.size > MAX_BYTES)
    throw new Error(`It has ${formatBytes(props.file.size)}, and the limit is ${formatBytes(MAX_BYTES)}.`);
  return (read ??= await readPatch(await hub.fileText(props.file.id)));
});
</script>

<template>
  <DiffView v-if="files" :files :label="label ?? `Changes in ${file.name}`" :is-split :compact :comments />
  <div v-else-if="error" class="stack failure">
    <ErrorNote :reason="`The patch cannot be shown. ${error}`" />
    <a :href="hub.fileUrl(file.id)" :download="file.name" class="link">Download it</a>
  </div>
  <p v-else class="nothing">Loading…</p>
</template>

<style scoped>
.failure {
  gap: 0.5rem;
  padding: 1rem;
}
</style>
