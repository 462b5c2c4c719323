<script setup lang="ts">
import TokenManager from "../components/tokens/TokenManager.vue";
import { useSession } from "../stores/session.ts";

const session = useSession();
</script>

<template>
  <div class="stack narrow">
    <h1>Tokens</h1>
    <p v-if="!session.caller?.guarded" class="muted">
      This hub is open: it listens on loopback only and asks you for no token. Tokens are for this machine's
      other users, and for other machines once it has another address or a public URL.
    </p>
    <TokenManager v-if="session.managesTokens" />
    <p v-else class="card nothing">Only an operator of the whole hub manages tokens.</p>
  </div>
</template>
