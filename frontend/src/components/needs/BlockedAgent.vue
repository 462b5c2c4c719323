<script setup lang="ts">
import type { Agent } from "../../api/types.ts";
import { addressOf } from "../../api/vocabulary.ts";
import PlainText from "../base/PlainText.vue";
import NeedItem from "./NeedItem.vue";

defineProps<{ agent: Agent }>();
</script>

<template>
  <NeedItem
    kind="Blocked"
    tone="waiting"
    :title="addressOf(agent)"
    :to="{ path: '/agents', query: { q: addressOf(agent) } }"
  >
    <template #context>{{ agent.client ?? "Its program" }} on {{ agent.machine ?? agent.ip }}</template>
    <PlainText :text="agent.attention ?? ''" />
  </NeedItem>
</template>
