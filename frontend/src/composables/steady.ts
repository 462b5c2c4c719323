import { onMounted, onScopeDispose, type Ref, ref } from "vue";
import { useInterval } from "./interval.ts";

/** Long enough to see that something has changed, and to hold a click back. */
const SETTLING_MS = 800;
const LOOK_MS = 100;

/** Keeps a click that was meant for one thing from landing on another, which has just taken its place. */
export function useSteady(element: Readonly<Ref<HTMLElement | null>>) {
  const isSteady = ref(false);
  let place: number | undefined;
  let since = 0;

  /** Returns whether the element has been where it is, and in sight, for a moment. */
  function look(): boolean {
    const now = element.value ? element.value.getBoundingClientRect().top + scrollY : undefined;
    const hasMoved = now === undefined || place === undefined || Math.abs(now - place) > 2;
    if (hasMoved || document.hidden) since = performance.now();
    place = now;
    return (isSteady.value = performance.now() - since >= SETTLING_MS);
  }

  // Timers are slow in a hidden tab, so the last look may be long ago when it is shown again.
  const forget = () => (place = undefined);
  // What comes or goes above the element is seen at once, so that a button never looks ready and then drops a click.
  const changes = new MutationObserver(look);
  changes.observe(document.body, { childList: true, subtree: true });
  useInterval(LOOK_MS, look);
  document.addEventListener("visibilitychange", forget);
  onMounted(look);
  onScopeDispose(() => {
    changes.disconnect();
    document.removeEventListener("visibilitychange", forget);
  });

  return { isSteady, look };
}
