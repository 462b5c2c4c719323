<script setup lang="ts">
import { useAction } from "../../composables/action.ts";
import { useNotifications } from "../../stores/notifications.ts";
import AppIcon from "../base/AppIcon.vue";
import ErrorNote from "../base/ErrorNote.vue";

const notifications = useNotifications();
const action = useAction();
</script>

<template>
  <button
    v-if="notifications.isSupported"
    class="quiet"
    :aria-pressed="notifications.isOn"
    @click="action.run(notifications.toggle)"
  >
    <AppIcon name="bell" />Notify me
  </button>
  <ErrorNote :reason="action.refusal" />
</template>
