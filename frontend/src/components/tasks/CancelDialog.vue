<script setup lang="ts">
import type { Task } from "../../api/types.ts";
import { useDraft } from "../../composables/draft.ts";
import { useWrites } from "../../stores/writes.ts";
import FormDialog from "../base/FormDialog.vue";

const props = defineProps<{ task: Task }>();
const writes = useWrites();
const reason = useDraft(`cancel:${props.task.id}`, "");

async function cancel() {
  await writes.update(props.task.id, { status: "CANCELLED", note: reason.value });
  reason.value = "";
}
</script>

<template>
  <FormDialog title="Cancel this task?" verb="Cancel task" danger :submit="cancel">
    <strong>{{ task.title }}</strong>
    <p class="muted">Its open children are cancelled too, and tasks that depend on it fail.</p>
    <label class="field"><span>Reason (optional)</span><input v-model="reason" /></label>
  </FormDialog>
</template>
