<script setup lang="ts">
import { onUnmounted, useTemplateRef, watch, watchEffect } from "vue";
import { RouterView, useRoute } from "vue-router";
import { useCallersStores } from "../../stores/caller.ts";
import { useDialogs } from "../../stores/dialogs.ts";
import { useLive } from "../../stores/live.ts";
import { useNeeds } from "../../stores/needs.ts";
import NoticeBar from "./NoticeBar.vue";
import TopBar from "./TopBar.vue";

const PRODUCT = "Agent Bridge";

useCallersStores();
const route = useRoute();
const live = useLive();
const needs = useNeeds();
const dialogs = useDialogs();

watchEffect(() => {
  const title = route.meta.title ? `${route.meta.title} · ${PRODUCT}` : PRODUCT;
  document.title = needs.count ? `(${needs.count}) ${title}` : title;
});
onUnmounted(() => (document.title = PRODUCT));

// As after loading a page, the keyboard and screen readers start at its content.
const main = useTemplateRef<HTMLElement>("main");
watch(
  () => route.path,
  () => main.value?.focus({ preventScroll: true }),
  { flush: "post" },
);
</script>

<template>
  <TopBar />
  <main ref="main" tabindex="-1">
    <RouterView v-if="live.hasSnapshot" :key="route.path" />
    <p v-else class="nothing">Connecting to the hub…</p>
  </main>
  <NoticeBar />
  <component
    :is="dialogs.current.component"
    v-if="dialogs.current"
    v-bind="dialogs.current.props"
    @close="dialogs.close"
  />
</template>

<style scoped>
main {
  max-width: 90rem;
  margin: 0 auto;
  padding: 1.25rem clamp(0.75rem, 2vw, 1.5rem) 5rem;
  outline: none;
}
</style>
