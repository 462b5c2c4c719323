<!-- One box for what a person has to say: a note while the task is open, and a follow-up once it has ended. -->
<script setup lang="ts">
import { computed, ref, watch } from "vue";
import type { Task } from "../../api/types.ts";
import { isOpen } from "../../api/vocabulary.ts";
import { useAction } from "../../composables/action.ts";
import { useDraft } from "../../composables/draft.ts";
import { useWrites } from "../../stores/writes.ts";
import ErrorNote from "../base/ErrorNote.vue";
import TitledPanel from "../base/TitledPanel.vue";
import CommentList from "../review/CommentList.vue";
import { followUpOf, useComments } from "../review/comments.ts";

const props = defineProps<{ task: Task }>();
const [writes, action] = [useWrites(), useAction()];
const text = useDraft(`note:${props.task.id}`, "");
const comments = useComments(props.task.id);
const isNote = computed(() => isOpen(props.task));
const isBlank = computed(() => !text.value.trim() && !comments.written.length);

/** What was typed as a note must not become a new task unless its writer has seen that it would. */
const wasOvertaken = ref(false);
watch(isNote, () => (wasOvertaken.value = !isBlank.value));

async function send() {
  if (isBlank.value || wasOvertaken.value) return;
  await action.run(async () => {
    const { id, title } = props.task;
    const sent = text.value;
    if (isNote.value) await writes.update(id, { note: sent, only_note: true });
    else
      await writes.delegate(`follow-up:${id}`, { follows: id, ...followUpOf(title, sent, comments.written) });
    // More may have been typed meanwhile.
    if (text.value.startsWith(sent)) text.value = text.value.slice(sent.length).trimStart();
    comments.clear();
  });
}
</script>

<template>
  <TitledPanel :title="isNote ? 'Steer it' : 'Follow up'" padded>
    <template v-if="!isNote" #aside><span class="muted small">Same agent, same branch</span></template>
    <div class="stack composer">
      <CommentList :comments />
      <form class="row wrap" @submit.prevent="send">
        <textarea
          v-model="text"
          class="growing"
          rows="2"
          :aria-label="isNote ? 'Note' : 'What is to change'"
          :placeholder="isNote ? 'A note for its agent' : 'What is to change?'"
          @keydown.ctrl.enter="send"
          @keydown.meta.enter="send"
        />
        <button class="primary" :disabled="isBlank || wasOvertaken" :aria-busy="action.isRunning">
          {{ isNote ? "Send" : "Follow up" }}
        </button>
      </form>
      <p v-if="wasOvertaken" class="row wrap callout" data-tone="waiting" role="status">
        The task ended before this note was sent.
        <button @click="wasOvertaken = false">Make it a follow-up</button>
      </p>
      <ErrorNote :reason="action.refusal" />
    </div>
  </TitledPanel>
</template>

<style scoped>
.composer {
  gap: 0.625rem;
}

form {
  align-items: end;
}
</style>
