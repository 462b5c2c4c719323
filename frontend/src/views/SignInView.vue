<script setup lang="ts">
import SignInForm from "../components/base/SignInForm.vue";
import { useSession } from "../stores/session.ts";

const session = useSession();
</script>

<template>
  <SignInForm title="Sign in to Agent Bridge" :refusal="session.refusal" @submit="session.signIn">
    <p class="muted">For a link that signs you in without a token, run this on the hub's machine:</p>
    <code>agent-bridge token link</code>
  </SignInForm>
</template>
