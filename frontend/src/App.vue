<script setup lang="ts">
import AppShell from "./components/shell/AppShell.vue";
import { useSession } from "./stores/session.ts";
import { useTheme } from "./stores/theme.ts";
import SignInView from "./views/SignInView.vue";

const session = useSession();
useTheme();
</script>

<template>
  <SignInView v-if="session.mustSignIn" />
  <AppShell v-else :key="`${session.caller?.role} ${session.caller?.name}`" />
</template>
