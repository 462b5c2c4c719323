// What the page keeps in the browser, through reloads and across tabs.
import { shallowReactive } from "vue";

const mirror = shallowReactive(new Map<string, string>());
attempt(() => {
  for (const [key, value] of Object.entries<string>(localStorage)) mirror.set(key, value);
});
addEventListener("storage", ({ key, newValue }) => {
  if (key === null) mirror.clear();
  else if (newValue === null) mirror.delete(key);
  else mirror.set(key, newValue);
});

/** Whatever renders a value renders again when that changes. */
export const storage = {
  get: (key: string) => mirror.get(key),

  set(key: string, value: string) {
    mirror.set(key, value);
    attempt(() => {
      localStorage.setItem(key, value);
    });
  },

  remove(key: string) {
    mirror.delete(key);
    attempt(() => {
      localStorage.removeItem(key);
    });
  },

  removeAll(prefix: string) {
    for (const key of mirror.keys()) if (key.startsWith(prefix)) storage.remove(key);
  },
};

function attempt(access: () => void) {
  try {
    access();
  } catch {
    // The browser blocks site data, or has no room. The value then lasts as long as the page.
  }
}
