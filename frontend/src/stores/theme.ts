// Light or dark: as the system has it, until the user chooses.
import { defineStore } from "pinia";
import { computed, ref, watchEffect } from "vue";
import { storage } from "../storage.ts";

const KEY = "agent-bridge.theme";

export const useTheme = defineStore("theme", () => {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const fallback = ref(systemTheme());
  system.addEventListener("change", () => (fallback.value = systemTheme()));

  const chosen = computed(() => storage.get(KEY));
  const other = computed(() => ((chosen.value ?? fallback.value) === "dark" ? "light" : "dark"));
  watchEffect(() => (document.documentElement.dataset.theme = chosen.value ?? fallback.value));

  function toggle() {
    storage.set(KEY, other.value);
  }

  return { other, toggle };
});
