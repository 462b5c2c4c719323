// The stores that hold what one caller may see.
import { getActivePinia } from "pinia";
import { onScopeDispose } from "vue";
import { useDialogs } from "./dialogs.ts";
import { useLive } from "./live.ts";
import { useNeeds } from "./needs.ts";
import { useNotifications } from "./notifications.ts";
import { useRecent } from "./recent.ts";
import { useRoster } from "./roster.ts";
import { useRunning } from "./running.ts";
import { useSecrets } from "./secrets.ts";
import { useStats } from "./stats.ts";
import { useWrites } from "./writes.ts";

const STORES = [
  useLive,
  useRoster,
  useRunning,
  useNeeds,
  useRecent,
  useStats,
  useNotifications,
  useWrites,
  useDialogs,
  useSecrets,
];

/** Opens them before the first snapshot comes, and throws them away with the calling component. */
export function useCallersStores() {
  const state = getActivePinia()?.state.value ?? {};
  const stores = STORES.map((use) => use());
  onScopeDispose(() => {
    for (const store of stores) {
      store.$dispose();
      Reflect.deleteProperty(state, store.$id);
    }
  });
}
