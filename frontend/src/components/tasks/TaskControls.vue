<!-- What a person can do to a task as a whole. -->
<script setup lang="ts">
import type { Task } from "../../api/types.ts";
import { isOpen } from "../../api/vocabulary.ts";
import { useDialogs } from "../../stores/dialogs.ts";
import { useSession } from "../../stores/session.ts";
import CancelDialog from "./CancelDialog.vue";
import ReassignDialog from "./ReassignDialog.vue";
import RunAgainDialog from "./RunAgainDialog.vue";

defineProps<{ task: Task }>();
const [dialogs, session] = [useDialogs(), useSession()];
</script>

<template>
  <div class="row wrap">
    <template v-if="isOpen(task)">
      <button v-if="session.speaksForSenderOf(task)" @click="dialogs.open(ReassignDialog, { task })">
        Reassign
      </button>
      <button class="danger" @click="dialogs.open(CancelDialog, { task })">Cancel task</button>
    </template>
    <button v-else @click="dialogs.open(RunAgainDialog, { task })">Run again</button>
  </div>
</template>
