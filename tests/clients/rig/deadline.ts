// Every wait has a deadline, so that a hang fails its own test and says what never happened.
import { setTimeout as sleep } from "node:timers/promises";

/** Far longer than any wait of a passing test, even with a debug build on a busy machine. */
const DEADLINE_MS = 120_000;
/** Polling slows down during a long wait, to leave the processor to the program that is awaited. */
const FIRST_POLL_MS = 20;
const SLOWEST_POLL_MS = 200;

/** Settles as `event` does, or fails at the deadline. `what` completes "Gave up waiting for …". */
export async function withinDeadline<T>(what: string, event: Promise<T>): Promise<T> {
  const late = Promise.withResolvers<never>();
  const timer = setTimeout(late.reject, DEADLINE_MS, new Error(`Gave up waiting for ${what}.`));
  try {
    return await Promise.race([event, late.promise]);
  } finally {
    clearTimeout(timer);
  }
}

/** Polls `look` and returns its first truthy value. Use this for state that announces no change, such as a screen. */
export async function until<T>(
  what: string,
  look: () => T | false | null | undefined | Promise<T | false | null | undefined>,
): Promise<T> {
  const deadline = performance.now() + DEADLINE_MS;
  let pause = FIRST_POLL_MS;
  while (performance.now() < deadline) {
    const found = await look();
    if (found) return found;
    await sleep(pause);
    pause = Math.min(pause * 1.5, SLOWEST_POLL_MS);
  }
  throw new Error(`Gave up waiting for ${what}.`);
}
