<script setup lang="ts">
defineProps<{ reason: string | undefined }>();
</script>

<template>
  <p v-if="reason" class="callout" role="alert" data-tone="bad">{{ reason }}</p>
</template>
