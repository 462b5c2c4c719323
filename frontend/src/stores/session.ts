// Who is at the browser. Its session lives in a cookie that scripts cannot read.
import { defineStore } from "pinia";
import { computed, ref } from "vue";
import { hub } from "../api/hub.ts";
import { reasonOf, Refusal } from "../api/refusal.ts";
import type { Caller, IssuedToken } from "../api/types.ts";

export const useSession = defineStore("session", () => {
  const caller = ref<Caller>();
  const mustSignIn = ref(false);
  /** Why the last sign-in failed. */
  const refusal = ref<string>();
  const isOperator = computed(() => caller.value?.role === "operator");
  /** The latest one. A 401 in the middle of it would take the new secret off the screen. */
  let rotation: Promise<unknown> | undefined;

  function become(someone: Caller | undefined) {
    caller.value = someone;
    mustSignIn.value = !someone;
  }

  /** Asks the hub whom it takes this browser for. Returns whether it answered. */
  async function refresh(): Promise<boolean> {
    const before = rotation;
    await before;
    try {
      become(await hub.whoami());
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 401)) return false;
      if (rotation === before) become(undefined);
    }
    return true;
  }

  /** Rotates a token. If it is the caller's own, the new secret opens a new session. */
  function rotate(name: string): Promise<IssuedToken> {
    const rotated = hub.rotateToken(name).then(async (issued) => {
      if (name === caller.value?.name) await signIn(issued.token);
      return issued;
    });
    rotation = rotated.catch(() => undefined);
    return rotated;
  }

  async function signIn(token: string) {
    refusal.value = undefined;
    try {
      // Tokens are URL-safe. Encoding lets the hub, not `fetch`, refuse whatever else was pasted.
      become(await hub.signIn(encodeURIComponent(token.trim())));
    } catch (error) {
      refusal.value = reasonOf(error);
    }
  }

  async function signOut() {
    await hub.signOut();
    // Nothing that this token could read stays in memory for the next one.
    location.reload();
  }

  return { caller, mustSignIn, refusal, isOperator, refresh, rotate, signIn, signOut };
});
