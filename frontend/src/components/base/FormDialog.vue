<!-- A modal form. It closes when `submit` succeeds; after a refusal it stays, with what was typed. -->
<script setup lang="ts">
import { onMounted, useId, useTemplateRef } from "vue";
import { useAction } from "../../composables/action.ts";
import ErrorNote from "./ErrorNote.vue";

const props = defineProps<{
  title: string;
  verb: string;
  danger?: boolean;
  submit: () => Promise<unknown>;
}>();
defineEmits<{ close: [] }>();

const dialog = useTemplateRef<HTMLDialogElement>("dialog");
const heading = useId();
const action = useAction();
onMounted(() => dialog.value?.showModal());

async function submitAndClose() {
  await props.submit();
  dialog.value?.close();
}
</script>

<template>
  <Teleport to="body">
    <dialog ref="dialog" class="card" :aria-labelledby="heading" @close="$emit('close')">
      <form class="stack" @submit.prevent="action.run(submitAndClose)">
        <h2 :id="heading">{{ title }}</h2>
        <slot />
        <div class="row wrap buttons">
          <ErrorNote :reason="action.refusal" class="refusal" />
          <button type="button" @click="dialog?.close()">Close</button>
          <button :class="danger ? 'danger' : 'primary'" :aria-busy="action.isRunning">{{ verb }}</button>
        </div>
      </form>
    </dialog>
  </Teleport>
</template>

<style scoped>
dialog {
  width: min(34rem, 100vw - 1.5rem);
  max-width: none;
  margin: 6vh auto auto;
  max-height: 88dvh;
  padding: 1.25rem;
  scroll-padding-bottom: 4.5rem;
  color: inherit;
  box-shadow: 0 24px 64px #0004;
}

dialog::backdrop {
  background: #0a0c1299;
}

h2 {
  font-size: 1.0625rem;
}

.refusal {
  width: 100%;
}

.buttons {
  position: sticky;
  bottom: -1.25rem;
  justify-content: end;
  margin: -0.5rem -0.25rem -1.25rem;
  padding: 0.5rem 0.25rem 1.25rem;
  background: var(--surface);
}
</style>
