<script setup lang="ts">
import { computed } from "vue";
import { RouterLink, useRoute } from "vue-router";
import { useNeeds } from "../../stores/needs.ts";
import { useSession } from "../../stores/session.ts";

const route = useRoute();
const needs = useNeeds();
const session = useSession();

const section = computed(() => `/${route.path.split("/")[1] ?? ""}`);
const tabs = computed<{ to: string; label: string; count?: number }[]>(() => [
  { to: "/", label: "Overview" },
  { to: "/needs-you", label: "Needs you", count: needs.count },
  { to: "/tasks", label: "Tasks" },
  { to: "/projects", label: "Projects" },
  { to: "/agents", label: "Agents" },
  { to: "/usage", label: "Usage" },
  ...(session.managesTokens ? [{ to: "/tokens", label: "Tokens" }] : []),
]);
</script>

<template>
  <nav aria-label="Main">
    <RouterLink v-for="{ to, label, count } in tabs" :key="to" :to :class="{ current: to === section }">
      {{ label }} <span v-if="count" class="count">{{ count }}</span>
    </RouterLink>
  </nav>
</template>

<style scoped>
nav {
  display: flex;
  align-self: stretch;
  overflow-x: auto;
}

a {
  display: flex;
  flex: none;
  align-items: center;
  gap: 0.375rem;
  min-height: 2.75rem;
  padding: 0 clamp(0.4375rem, 1.5vw, 0.75rem);
  color: var(--muted);
  font-weight: 500;
  text-decoration: none;
  outline-offset: -4px;
}

a:hover,
.current {
  color: var(--text);
}

.current {
  box-shadow: inset 0 -2px var(--accent);
}

.count {
  padding: 0 0.375rem;
  border-radius: 1rem;
  background: #f9b83d;
  color: #3a2300;
  font-size: 0.75rem;
  font-weight: 650;
}

@media (max-width: 30rem) {
  nav {
    display: grid;
    grid-template-columns: repeat(4, auto);
    font-size: 0.8125rem;
  }

  a {
    justify-content: center;
    min-height: 2.375rem;
    padding: 0 0.25rem;
  }
}
</style>
