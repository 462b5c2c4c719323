// What has been typed and not sent, by conversation. It outlives a reload, but not signing out.
import { computed } from "vue";
import { storage } from "../storage.ts";

const PREFIX = "chat-draft:";

export function useDraft(conversation: string) {
  const key = PREFIX + conversation;
  return computed({
    get: () => storage.get(key) ?? "",
    set(text) {
      if (text) storage.set(key, text);
      else storage.remove(key);
    },
  });
}

export function forgetDrafts() {
  storage.removeAll(PREFIX);
}
