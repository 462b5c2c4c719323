<script setup lang="ts">
import { computed, ref } from "vue";
import { hub } from "../../api/hub.ts";
import type { IssuedToken, Role, Token } from "../../api/types.ts";
import { useClock } from "../../stores/clock.ts";
import { useSession } from "../../stores/session.ts";
import FormDialog from "../base/FormDialog.vue";
import TimeAgo from "../base/TimeAgo.vue";

const props = defineProps<{ token: Token }>();
const emit = defineEmits<{ issued: [issued: IssuedToken, role: Role]; revoked: [] }>();
const [session, clock] = [useSession(), useClock()];
const dialog = ref<"rotate" | "revoke">();
const isMine = computed(() => props.token.name === session.caller?.name);
const hasExpired = computed(() => Date.parse(props.token.expires_at ?? "") <= clock.now());
const close = () => (dialog.value = undefined);

async function rotate() {
  emit("issued", await session.rotate(props.token.name), props.token.role);
}

async function revoke() {
  await hub.revokeToken(props.token.name);
  emit("revoked");
}
</script>

<template>
  <li class="row token" :aria-label="token.name">
    <div class="grow">
      <strong>{{ token.name }}</strong> <span v-if="isMine" class="muted">(you)</span>
      <p class="muted small">
        {{ token.role }} · {{ token.owner === session.owner ? "yours" : `${token.owner}'s` }}
        <template v-if="token.projects.length"> · only {{ token.projects.join(", ") }}</template>
        · created <TimeAgo :time="token.created_at" />
        <template v-if="token.expires_at">
          · {{ hasExpired ? "expired" : "expires" }} <TimeAgo :time="token.expires_at" />
        </template>
      </p>
    </div>
    <button v-if="!hasExpired" @click="dialog = 'rotate'">Rotate</button>
    <button class="danger" @click="dialog = 'revoke'">Revoke</button>

    <FormDialog
      v-if="dialog === 'rotate'"
      :title="`Rotate ${token.name}?`"
      verb="Rotate"
      :submit="rotate"
      @close="close"
    >
      <p>It gets a new secret and keeps its agents. The old secret stops working at once.</p>
    </FormDialog>
    <FormDialog
      v-if="dialog === 'revoke'"
      :title="`Revoke ${token.name}?`"
      verb="Revoke"
      danger
      :submit="revoke"
      @close="close"
    >
      <p>Whatever uses it is disconnected{{ isMine ? ", and that includes you" : "" }}.</p>
    </FormDialog>
  </li>
</template>

<style scoped>
.token {
  padding: 0.625rem 1rem;
}
</style>
