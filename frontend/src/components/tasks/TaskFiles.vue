<script setup lang="ts">
import { computed } from "vue";
import { hub } from "../../api/hub.ts";
import type { Task, TaskFile } from "../../api/types.ts";
import { formatBytes } from "../../text/format.ts";
import { revealInvisible } from "../../text/invisible.ts";
import ActorName from "../agents/ActorName.vue";
import AppIcon from "../base/AppIcon.vue";
import TitledPanel from "../base/TitledPanel.vue";
import { PatchViewer } from "../diff/viewer.ts";

const props = defineProps<{ task: Task }>();

/** The bundles and the patch of a whole thread are for programs. */
const files = computed(() => {
  const { change, sent, files } = props.task;
  return files.filter(({ id }) => ![change?.bundle, change?.whole_patch, sent?.bundle].includes(id));
});
/** The change's own patch has a place of its own. */
const isLoosePatch = ({ id, name, size }: TaskFile) =>
  /\.(patch|diff)$/.test(name) && size > 0 && id !== props.task.change?.patch;
</script>

<template>
  <TitledPanel v-if="files.length" title="Files">
    <ul class="divided">
      <li v-for="file in files" :key="file.id">
        <div class="row wrap file">
          <a :href="hub.fileUrl(file.id)" :download="file.name" class="row link">
            <AppIcon name="download" />{{ revealInvisible(file.name) }}
          </a>
          <span class="grow muted small">{{ formatBytes(file.size) }}</span>
          <ActorName v-if="file.from" :actor="file.from" class="muted small" />
        </div>
        <PatchViewer v-if="isLoosePatch(file)" :file compact />
      </li>
    </ul>
  </TitledPanel>
</template>

<style scoped>
.file {
  padding: 0.625rem 1rem;
}

.grow {
  min-width: max-content;
}
</style>
