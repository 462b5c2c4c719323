<script setup lang="ts">
import { hubUrl } from "../../api/address.ts";
import type { IssuedToken, Role } from "../../api/types.ts";
import CopyLine from "../base/CopyLine.vue";
import TitledPanel from "../base/TitledPanel.vue";

defineProps<{ issued: IssuedToken; tokenRole: Role }>();
defineEmits<{ done: [] }>();
</script>

<template>
  <TitledPanel :title="`The token for ${issued.name}`" padded>
    <template #aside><button class="quiet" @click="$emit('done')">Done</button></template>
    <div class="stack secret">
      <p>
        Copy it now: the hub keeps only a hash.<template v-if="issued.join">
          On the machine that will use it, run:</template
        >
      </p>
      <CopyLine :text="issued.join ?? issued.token" />
      <template v-if="tokenRole !== 'agent'">
        <p>Or sign in to this dashboard, once and within 10 minutes, with:</p>
        <CopyLine :text="`${hubUrl.href}#token=${issued.sign_in_code}`" />
      </template>
    </div>
  </TitledPanel>
</template>

<style scoped>
.secret {
  gap: 0.5rem;
}
</style>
