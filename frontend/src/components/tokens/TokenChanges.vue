<script setup lang="ts">
import type { TokenChange } from "../../api/types.ts";
import TimeAgo from "../base/TimeAgo.vue";
import TitledPanel from "../base/TitledPanel.vue";

defineProps<{ changes: TokenChange[] }>();
</script>

<template>
  <TitledPanel title="Who changed what" padded>
    <ol>
      <li v-for="({ at, by, action, name, role, owner }, index) in changes" :key="index" class="row">
        <span class="grow"
          >{{ by }} {{ action }} <strong>{{ name }}</strong> ({{ role }}, {{ owner }})</span
        >
        <TimeAgo :time="at" class="muted small" />
      </li>
    </ol>
  </TitledPanel>
</template>
