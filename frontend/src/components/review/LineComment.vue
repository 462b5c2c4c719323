<script setup lang="ts">
import { useTemplateRef, watchPostEffect } from "vue";
import AppIcon from "../base/AppIcon.vue";
import { type Comment, type Comments, describe } from "./comments.ts";

const props = defineProps<{ comment: Comment; comments: Comments }>();
const field = useTemplateRef<HTMLTextAreaElement>("field");

watchPostEffect(() => {
  if (field.value && props.comments.takeFocus(props.comment.id)) field.value.focus();
});

/** The keyboard goes back to the comment's line. */
function leave() {
  field.value?.closest("[data-index]")?.querySelector<HTMLElement>("button.gutter")?.focus();
  if (!props.comment.text) props.comments.remove(props.comment.id);
}
</script>

<template>
  <div class="row comment">
    <textarea
      ref="field"
      class="growing"
      rows="1"
      :value="comment.text"
      :aria-label="`Comment on ${describe(comment)}`"
      placeholder="It goes out with the follow-up"
      @input="comments.write(comment.id, field?.value ?? '')"
      @keydown.escape="leave"
    />
    <button class="quiet" aria-label="Remove the comment" @click="comments.remove(comment.id)">
      <AppIcon name="close" />
    </button>
  </div>
</template>
