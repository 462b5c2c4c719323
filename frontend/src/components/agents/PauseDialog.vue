<script setup lang="ts">
import { ref } from "vue";
import { hub } from "../../api/hub.ts";
import type { Agent } from "../../api/types.ts";
import FormDialog from "../base/FormDialog.vue";

const MINUTES = { "15 minutes": 15, "1 hour": 60, "8 hours": 480, "1 day": 1440, "1 week": 10_080 };

const props = defineProps<{ agent: Agent }>();
const minutes = ref(MINUTES["1 hour"]);
const pause = () => hub.pause(props.agent.id, new Date(Date.now() + minutes.value * 60_000));
</script>

<template>
  <FormDialog :title="`Pause ${agent.name}`" verb="Pause" :submit="pause">
    <p class="muted">It keeps the work that it has started, and is offered nothing new.</p>
    <label class="field">
      <span>For</span>
      <select v-model="minutes">
        <option v-for="(value, label) in MINUTES" :key="label" :value>{{ label }}</option>
      </select>
    </label>
  </FormDialog>
</template>
