import { computed, type WritableComputedRef } from "vue";
import { UNSENT } from "../api/address.ts";
import { useSession } from "../stores/session.ts";
import { storage } from "../storage.ts";

/** What this person has typed and not sent. It outlives its field, its page and a reload. Assign to change it. */
export function useDraft<Value>(name: string, blank: Value): WritableComputedRef<Value> {
  const key = `${UNSENT}draft:${useSession().caller?.name ?? ""}:${name}`;
  const saved = computed(() => storage.get(key));
  return computed({
    get: () => (saved.value === undefined ? blank : (JSON.parse(saved.value) as Value)),
    set(value) {
      const json = JSON.stringify(value);
      if (json === JSON.stringify(blank)) storage.remove(key);
      else storage.set(key, json);
    },
  });
}

export const useAnswerDraft = (task: string) => useDraft(`answer:${task}`, "");
