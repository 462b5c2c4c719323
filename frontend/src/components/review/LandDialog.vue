<!-- `worker` is as it was when the dialog opened. The hub and the worker refuse any other branch than this one. -->
<script setup lang="ts">
import type { Agent, Land, Task } from "../../api/types.ts";
import { addressOf } from "../../api/vocabulary.ts";
import { useWrites } from "../../stores/writes.ts";
import FormDialog from "../base/FormDialog.vue";

const props = defineProps<{ task: Task; worker: Agent; way: Land }>();
const writes = useWrites();
const branch = props.worker.branch ?? "";
const land = () => writes.update(props.task.id, { land: props.way, branch });
</script>

<template>
  <FormDialog
    :title="way === 'merge' ? `Merge into ${branch}?` : 'Open a pull request?'"
    :verb="way === 'merge' ? 'Merge' : 'Open pull request'"
    :submit="land"
  >
    <strong>{{ task.title }}</strong>
    <p>
      {{ addressOf(worker) }} does this in its owner's checkout on {{ worker.machine ?? worker.ip }}, which is
      on <code>{{ branch }}</code>.
    </p>
    <p v-if="way === 'merge'" class="muted">
      Nothing is pushed. A conflict, a failed check or an uncommitted edit that is in the way moves nothing.
    </p>
    <p v-else class="muted">
      The change is pushed as a branch of its own, for a pull request into the upstream of
      <code>{{ branch }}</code>.
    </p>
    <p v-if="task.followed_by" class="callout" data-tone="waiting">
      This is without its follow-up, {{ task.followed_by }}.
    </p>
  </FormDialog>
</template>
