// The one open dialog. It belongs to the page, so it stays when the card that opened it moves or goes.
import { defineStore } from "pinia";
import { type Component, shallowRef } from "vue";

export const useDialogs = defineStore("dialogs", () => {
  const current = shallowRef<{ component: Component; props: object }>();

  function open(component: Component, props: object = {}) {
    current.value = { component, props };
  }

  function close() {
    current.value = undefined;
  }

  return { current, open, close };
});
