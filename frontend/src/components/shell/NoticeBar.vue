<!-- What must be seen however far the page is scrolled. It lies over the page, so that nothing moves. -->
<script setup lang="ts">
import { useLive } from "../../stores/live.ts";
import { useWrites } from "../../stores/writes.ts";
import AppIcon from "../base/AppIcon.vue";

const live = useLive();
const writes = useWrites();
</script>

<template>
  <aside class="stack notices" aria-label="Notices" aria-live="polite">
    <p v-if="live.isLost" class="callout" data-tone="waiting">
      The hub is not answering. What you see may be out of date, and will catch up by itself.
    </p>
    <div v-if="writes.notice" class="row callout" data-tone="active">
      <p class="grow">{{ writes.notice }}</p>
      <button class="quiet" aria-label="Close the notice" @click="writes.notice = undefined">
        <AppIcon name="close" />
      </button>
    </div>
  </aside>
</template>

<style scoped>
.notices {
  position: fixed;
  inset: auto 0.75rem 0.75rem;
  z-index: 3;
  gap: 0.5rem;
  width: fit-content;
  max-width: min(44rem, 100vw - 1.5rem);
  margin: 0 auto;
}

.callout {
  max-height: 40vh;
  overflow: auto;
  border: 1px solid var(--mark);
  box-shadow: 0 8px 24px #0003;
}
</style>
