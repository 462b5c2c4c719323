<!-- The frame of one thing that waits for a person. -->
<script setup lang="ts">
import { type RouteLocationRaw, RouterLink } from "vue-router";
import type { Tone } from "../../api/vocabulary.ts";
import { revealInvisible } from "../../text/invisible.ts";
import ToneBadge from "../base/ToneBadge.vue";

defineProps<{ kind: string; tone: Tone; title: string; to: RouteLocationRaw }>();
</script>

<template>
  <article class="stack need" :aria-label="title">
    <div class="row wrap">
      <ToneBadge :tone :label="kind" />
      <h3>
        <RouterLink :to>{{ revealInvisible(title) }}</RouterLink>
      </h3>
      <span class="row muted small context"><slot name="context" /></span>
    </div>
    <slot />
  </article>
</template>

<style scoped>
.need {
  gap: 0.5rem;
  padding: 0.875rem 1rem;
}

h3 {
  margin-right: auto;
}
</style>
