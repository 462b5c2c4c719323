<script setup lang="ts">
import { formatCount } from "../../text/format.ts";
import { revealInvisible } from "../../text/invisible.ts";
import type { DiffFile } from "./patch.ts";

defineProps<{ file: DiffFile; remarks?: boolean }>();
</script>

<template>
  <span class="grow path">
    <template v-for="(part, index) in revealInvisible(file.path).split(/(?<=\/)/)" :key="index"
      >{{ part }}<wbr
    /></template>
    <span v-if="remarks && file.remarks.length" class="muted remarks">{{
      revealInvisible(file.remarks.join(" · "))
    }}</span>
  </span>
  <span v-if="file.added" class="count" data-tone="good">+{{ formatCount(file.added) }}</span>
  <span v-if="file.removed" class="count" data-tone="bad">−{{ formatCount(file.removed) }}</span>
</template>

<style scoped>
.path {
  text-align: start;
  white-space: normal;
}

.remarks {
  margin-left: 0.375rem;
  font-weight: 400;
}

.count {
  flex: none;
  color: var(--tone);
  font-weight: 400;
}
</style>
