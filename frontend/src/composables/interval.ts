import { onScopeDispose } from "vue";

/** Runs `job` for as long as the calling component lives. */
export function useInterval(periodMs: number, job: () => unknown) {
  const timer = setInterval(job, periodMs);
  onScopeDispose(() => {
    clearInterval(timer);
  });
}
