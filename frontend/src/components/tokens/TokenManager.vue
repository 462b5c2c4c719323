<script setup lang="ts">
import { hub } from "../../api/hub.ts";
import type { IssuedToken, Role } from "../../api/types.ts";
import { useInterval } from "../../composables/interval.ts";
import { useResource } from "../../composables/resource.ts";
import { useSecrets } from "../../stores/secrets.ts";
import ErrorNote from "../base/ErrorNote.vue";
import TitledPanel from "../base/TitledPanel.vue";
import IssuedSecret from "./IssuedSecret.vue";
import NewTokenForm from "./NewTokenForm.vue";
import TokenChanges from "./TokenChanges.vue";
import TokenRow from "./TokenRow.vue";

/** `agent-bridge token` writes to the store directly, so the feed tells of no token. */
const REFRESH_MS = 2000;

const { data, error, refresh } = useResource(hub.tokens);
const secrets = useSecrets().byName;
useInterval(REFRESH_MS, refresh);

function reveal(issued: IssuedToken, tokenRole: Role) {
  secrets.set(issued.name, { issued, tokenRole });
  scrollTo({ top: 0 });
  refresh();
}
</script>

<template>
  <IssuedSecret v-for="[name, secret] in secrets" :key="name" v-bind="secret" @done="secrets.delete(name)" />
  <NewTokenForm @issued="reveal" />
  <ErrorNote :reason="error" />
  <TitledPanel v-if="data?.tokens.length" title="Existing tokens">
    <ul class="divided">
      <TokenRow v-for="token in data.tokens" :key="token.name" :token @issued="reveal" @revoked="refresh" />
    </ul>
  </TitledPanel>
  <TokenChanges v-if="data?.changes.length" :changes="data.changes" />
</template>
