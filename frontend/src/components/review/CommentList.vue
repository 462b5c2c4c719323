<!-- The comments that are about to go out. -->
<script setup lang="ts">
import { plural } from "../../text/format.ts";
import { revealInvisible } from "../../text/invisible.ts";
import AppIcon from "../base/AppIcon.vue";
import { type Comments, describe } from "./comments.ts";

defineProps<{ comments: Comments }>();
</script>

<template>
  <ul v-if="comments.written.length" class="stack" :aria-label="plural(comments.written.length, 'comment')">
    <li v-for="comment in comments.written" :key="comment.id" class="row">
      <div class="grow">
        <code class="muted">{{ revealInvisible(describe(comment)) }}</code>
        <p class="verbatim">{{ comment.text }}</p>
      </div>
      <button
        class="quiet"
        :aria-label="`Remove the comment on ${describe(comment)}`"
        @click="comments.remove(comment.id)"
      >
        <AppIcon name="close" />
      </button>
    </li>
  </ul>
</template>

<style scoped>
ul {
  gap: 0.5rem;
}

li {
  padding-left: 0.75rem;
  border-left: 3px solid var(--strong-line);
}
</style>
