<script setup lang="ts">
import { RouterLink } from "vue-router";
import logo from "../../logo.svg";
import { useDialogs } from "../../stores/dialogs.ts";
import { useLive } from "../../stores/live.ts";
import { useSession } from "../../stores/session.ts";
import AppIcon from "../base/AppIcon.vue";
import ConnectionBadge from "../base/ConnectionBadge.vue";
import ThemeButton from "../base/ThemeButton.vue";
import DelegateDialog from "../delegate/DelegateDialog.vue";
import MainNavigation from "./MainNavigation.vue";
import SignOutButton from "./SignOutButton.vue";

const dialogs = useDialogs();
const live = useLive();
const session = useSession();
</script>

<template>
  <header class="top">
    <div class="bar">
      <RouterLink to="/" class="row brand" aria-label="Agent Bridge">
        <img :src="logo" alt="" width="26" height="26" /><span>Agent Bridge</span>
      </RouterLink>
      <MainNavigation class="navigation" />
      <div class="row tools">
        <ConnectionBadge :is-lost="live.isLost" :is-live="live.hasSnapshot" />
        <ThemeButton />
        <SignOutButton v-if="session.caller?.guarded" :caller="session.caller" />
        <button v-if="session.isPerson" class="primary" @click="dialogs.open(DelegateDialog)">
          <AppIcon name="plus" />Delegate
        </button>
      </div>
    </div>
  </header>
</template>

<style scoped>
.top {
  position: sticky;
  top: 0;
  z-index: 2;
  border-bottom: 1px solid var(--line);
  background: var(--surface);
}

.bar {
  display: flex;
  align-items: center;
  gap: 0 1.5rem;
  max-width: 90rem;
  margin: 0 auto;
  padding: 0 clamp(0.75rem, 2vw, 1.5rem);
}

.brand {
  flex: none;
  height: 3.375rem;
  font-size: 0.9375rem;
  font-weight: 650;
  letter-spacing: -0.01em;
  text-decoration: none;
}

.tools {
  flex: none;
  margin-left: auto;
}

@media (max-width: 72rem) {
  .top {
    position: static;
  }

  .bar {
    flex-wrap: wrap;
    gap: 0;
  }

  .navigation {
    order: 1;
    width: 100%;
  }
}

@media (max-width: 30rem) {
  .brand span {
    display: none;
  }
}
</style>
