<!-- A conversation's title, where it works and on which model, and the buttons to rename and delete it. -->
<script setup lang="ts">
import { computed, ref } from "vue";
import { useRouter } from "vue-router";
import AppIcon from "../../components/base/AppIcon.vue";
import FormDialog from "../../components/base/FormDialog.vue";
import { runtime } from "../api/runtime.ts";
import { useAccess } from "../stores/access.ts";

const props = defineProps<{ id: string; title: string; isStored: boolean }>();
const access = useAccess();
const router = useRouter();
const dialog = ref<"rename" | "delete">();
const newTitle = ref("");
const place = computed(
  () => `${access.listing?.model ?? ""} in ${access.listing?.directory ?? "its own folder"}`,
);

function askForTitle() {
  newTitle.value = props.title;
  dialog.value = "rename";
}

async function rename() {
  await runtime.rename(props.id, newTitle.value);
  await access.refresh();
}

async function remove() {
  await runtime.delete(props.id);
  await router.replace("/");
}
</script>

<template>
  <div class="grow names">
    <h1 class="clip">{{ title }}</h1>
    <p class="clip muted small" :title="place">{{ place }}</p>
  </div>
  <template v-if="isStored">
    <button class="quiet" aria-label="Rename" title="Rename" @click="askForTitle">
      <AppIcon name="pencil" />
    </button>
    <button class="quiet" aria-label="Delete" title="Delete" @click="dialog = 'delete'">
      <AppIcon name="trash" />
    </button>
  </template>
  <FormDialog
    v-if="dialog === 'rename'"
    title="Rename the conversation"
    verb="Save"
    :submit="rename"
    @close="dialog = undefined"
  >
    <input v-model="newTitle" aria-label="Title" maxlength="80" required />
  </FormDialog>
  <FormDialog
    v-if="dialog === 'delete'"
    title="Delete the conversation?"
    verb="Delete for good"
    danger
    :submit="remove"
    @close="dialog = undefined"
  >
    <p v-if="access.listing?.directory">Its messages go. The project's files stay as they are.</p>
    <p v-else>Its messages go, and so does its folder with every file that the agent made there.</p>
  </FormDialog>
</template>

<style scoped>
.names {
  min-width: 0;
  line-height: 1.25;
}

h1 {
  font-size: 0.9375rem;
}

button {
  flex: none;
}
</style>
