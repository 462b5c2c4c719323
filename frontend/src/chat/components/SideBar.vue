<script setup lang="ts">
import { computed, ref, shallowRef, watch } from "vue";
import { RouterLink } from "vue-router";
import { reasonOf } from "../../api/refusal.ts";
import AppIcon from "../../components/base/AppIcon.vue";
import ErrorNote from "../../components/base/ErrorNote.vue";
import ThemeButton from "../../components/base/ThemeButton.vue";
import TimeAgo from "../../components/base/TimeAgo.vue";
import ToneBadge from "../../components/base/ToneBadge.vue";
import { useAction } from "../../composables/action.ts";
import logo from "../../logo.svg";
import { runtime } from "../api/runtime.ts";
import { useAccess } from "../stores/access.ts";

const TYPING_PAUSE_MS = 200;

defineEmits<{ chosen: [] }>();
const access = useAccess();
const action = useAction();

const search = ref("");
/** The ids of the conversations that match the search. */
const found = shallowRef<Set<string>>();
const shown = computed(() =>
  access.listing?.sessions.filter((it) => found.value?.has(it.session_id) ?? true),
);

watch(search, (words, _, onCleanup) => {
  async function find() {
    const { sessions } = await runtime.conversations(words);
    if (search.value === words) found.value = new Set(sessions.map((it) => it.session_id));
  }
  if (!words.trim()) {
    found.value = undefined;
    return;
  }
  const timer = setTimeout(() => {
    find().catch((error: unknown) => (action.refusal = reasonOf(error)));
  }, TYPING_PAUSE_MS);
  onCleanup(() => {
    clearTimeout(timer);
  });
});
</script>

<template>
  <div class="bar">
    <p class="row brand"><img :src="logo" alt="" width="26" height="26" />Agent Bridge</p>
    <RouterLink to="/" class="row item link" @click="$emit('chosen')">
      <AppIcon name="plus" />New conversation
    </RouterLink>
    <input v-model="search" type="search" aria-label="Search conversations" placeholder="Search" />
    <p v-if="found?.size === 0" class="item muted">No conversation says that.</p>
    <ul class="grow">
      <li v-for="{ session_id, updated_at, title, waiting } in shown" :key="session_id">
        <RouterLink :to="`/${session_id}`" class="row item" @click="$emit('chosen')">
          <span class="clip grow">{{ title ?? session_id }}</span>
          <ToneBadge v-if="waiting" tone="waiting" label="Waiting" />
          <TimeAgo v-else :time="updated_at" class="muted small" />
        </RouterLink>
      </li>
    </ul>
    <ErrorNote :reason="action.refusal" />
    <div class="row tools">
      <button class="quiet" @click="action.run(access.signOut)">Sign out</button>
      <ThemeButton />
    </div>
  </div>
</template>

<style scoped>
.bar {
  display: flex;
  flex-direction: column;
  gap: 0.25rem;
  padding: 0 0.5rem 0.75rem;
  border-right: 1px solid var(--line);
  background: var(--surface);
}

.brand {
  flex: none;
  height: var(--bar-height);
  padding: 0 0.5rem;
  font-size: 0.9375rem;
  font-weight: 650;
  letter-spacing: -0.01em;
}

ul {
  overflow-y: auto;
}

.item {
  padding: 0.4375rem 0.625rem;
  border-radius: 8px;
  text-decoration: none;
  outline-offset: -2px;

  &:hover,
  &[aria-current] {
    background: var(--inset);
  }

  &[aria-current] > span {
    font-weight: 600;
  }
}

.tools {
  justify-content: space-between;
}
</style>
