<!-- Files go to the hub as they are chosen, so a draft can name them. -->
<script setup lang="ts">
import { useTemplateRef } from "vue";
import { hub } from "../../api/hub.ts";
import { useAction } from "../../composables/action.ts";
import ErrorNote from "../base/ErrorNote.vue";
import type { Chip } from "./chip.ts";
import ChipList from "./ChipList.vue";

const chips = defineModel<Chip[]>({ required: true });
const input = useTemplateRef<HTMLInputElement>("input");
const action = useAction();
defineExpose({ isUploading: () => action.isRunning });

async function upload() {
  const chosen = [...(input.value?.files ?? [])];
  if (input.value) input.value.value = "";
  for (const file of chosen) {
    const { id, name } = await hub.upload(file);
    chips.value = [...chips.value.filter((it) => it.id !== id), { id, label: name }];
  }
}
</script>

<template>
  <div class="field">
    <label class="field">
      <span>Files</span>
      <input ref="input" type="file" multiple :disabled="action.isRunning" @change="action.run(upload)" />
    </label>
    <p v-if="action.isRunning" class="muted" role="status">Uploading…</p>
    <ErrorNote :reason="action.refusal" />
    <ChipList v-model="chips" />
  </div>
</template>
