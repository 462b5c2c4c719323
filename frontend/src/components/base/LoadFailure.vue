<!-- Stands in for a part of the page that could not be loaded. A browser does not try again without a reload. -->
<script setup lang="ts">
defineOptions({ inheritAttrs: false });

function reload() {
  location.reload();
}
</script>

<template>
  <p class="nothing">This part could not be loaded. <button @click="reload">Reload</button></p>
</template>
