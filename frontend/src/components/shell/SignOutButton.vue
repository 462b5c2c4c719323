<script setup lang="ts">
import { ref } from "vue";
import type { Caller } from "../../api/types.ts";
import { useSession } from "../../stores/session.ts";
import FormDialog from "../base/FormDialog.vue";

defineProps<{ caller: Caller }>();
const session = useSession();
const isOpen = ref(false);
</script>

<template>
  <button class="quiet" :aria-label="`Signed in as ${caller.name}`" @click="isOpen = true">
    <span class="clip name">{{ caller.name }}</span>
  </button>
  <FormDialog
    v-if="isOpen"
    title="Your session"
    verb="Sign out"
    :submit="session.signOut"
    @close="isOpen = false"
  >
    <p>
      You are signed in with the token <strong>{{ caller.name }}</strong> of {{ caller.owner }}, whose role is
      {{ caller.role }}. The hub runs version {{ caller.version }}.
    </p>
  </FormDialog>
</template>

<style scoped>
.name {
  max-width: min(8rem, 16vw);
}
</style>
