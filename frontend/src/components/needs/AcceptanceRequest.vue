<!-- Another person's task, as its agent would get it. Give it that agent's id as its key. -->
<script setup lang="ts">
import { computed, useTemplateRef } from "vue";
import type { Acceptance, Task } from "../../api/types.ts";
import { useAction } from "../../composables/action.ts";
import { useDraft } from "../../composables/draft.ts";
import { useSteady } from "../../composables/steady.ts";
import { useWrites } from "../../stores/writes.ts";
import { plural } from "../../text/format.ts";
import ApprovalText from "./ApprovalText.vue";
import VerdictForm from "./VerdictForm.vue";

const props = defineProps<{ task: Task }>();
const [writes, action] = [useWrites(), useAction()];
const { isSteady, look } = useSteady(useTemplateRef<HTMLElement>("root"));
const note = useDraft(`acceptance:${props.task.id}`, "");

const choices = computed(() => [
  { value: "once" as const, label: "Accept", kind: "primary" },
  {
    value: "always" as const,
    label: `Always accept from ${props.task.from_owner}`,
    hint: "All of your agents in this project then take that person's work without asking",
  },
  { value: "decline" as const, label: "Decline", kind: "danger" },
]);

/** Naming the agent keeps the answer from holding for another, to which the task has moved meanwhile. */
const send = (accept: Acceptance) =>
  action.run(async () => {
    const { id, to_agent } = props.task;
    await writes.update(id, { accept, to_agent: to_agent ?? undefined, note: note.value.trim() });
    note.value = "";
  });
</script>

<template>
  <div ref="root" class="stack request">
    <p>
      <strong>{{ task.from_owner }}</strong> wants {{ task.to_name }} to do this<template
        v-if="task.files.length"
        >, and sends {{ plural(task.files.length, "file") }} with it</template
      >.
    </p>
    <ApprovalText v-if="task.description" :text="task.description" />
    <VerdictForm v-model="note" :choices :action :is-steady :look @choose="send" />
  </div>
</template>

<style scoped>
.request {
  gap: 0.5rem;
}
</style>
