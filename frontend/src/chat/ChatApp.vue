<script setup lang="ts">
import { RouterView, useRoute } from "vue-router";
import SignInForm from "../components/base/SignInForm.vue";
import { useTheme } from "../stores/theme.ts";
import ChatShell from "./components/ChatShell.vue";
import { useAccess } from "./stores/access.ts";

const access = useAccess();
const route = useRoute();
useTheme();
</script>

<template>
  <SignInForm
    v-if="access.mustSignIn"
    title="Sign in to the agent"
    :refusal="access.refusal"
    @submit="access.signIn"
  >
    <p class="muted">
      <code>agent-bridge runtime --link</code> prints a sign-in link. Its token is <code>RUNTIME_TOKEN</code>,
      or else in the file <code>runtime-token</code> of its data directory.
    </p>
  </SignInForm>
  <ChatShell v-else><RouterView :key="route.path" /></ChatShell>
</template>
