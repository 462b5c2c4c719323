<!-- A line of text, with suggestions. The hub judges whatever is typed. -->
<script setup lang="ts">
import { useId } from "vue";

defineProps<{ label: string; suggestions: string[]; optional?: boolean; placeholder?: string }>();
const text = defineModel<string>({ required: true });
const list = useId();
</script>

<template>
  <div>
    <label class="field">
      <span>{{ label }}</span>
      <input
        v-model="text"
        :list
        :placeholder
        :required="!optional"
        autocomplete="off"
        autocapitalize="off"
        spellcheck="false"
      />
    </label>
    <datalist :id="list">
      <option v-for="value in suggestions" :key="value" :value />
    </datalist>
  </div>
</template>
