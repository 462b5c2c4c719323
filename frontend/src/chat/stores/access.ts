// Whether this browser is signed in, and the conversations that it may then open.
// Its session lives in a cookie that scripts cannot read.
import { defineStore } from "pinia";
import { ref, shallowRef } from "vue";
import { reasonOf, Refusal } from "../../api/refusal.ts";
import { runtime } from "../api/runtime.ts";
import type { Listing } from "../api/types.ts";
import { forgetDrafts } from "../drafts.ts";

export const useAccess = defineStore("access", () => {
  const listing = shallowRef<Listing>();
  const mustSignIn = ref(false);
  /** Why the last sign-in failed. */
  const refusal = ref<string>();
  let latest = 0;

  /** Returns whether the runtime answered. */
  async function refresh(): Promise<boolean> {
    const ticket = ++latest;
    let listed: Listing | undefined;
    try {
      listed = await runtime.conversations();
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 401)) return false;
    }
    if (ticket === latest) {
      listing.value = listed;
      mustSignIn.value = !listed;
    }
    return true;
  }

  async function signIn(token: string) {
    refusal.value = undefined;
    try {
      await runtime.signIn(token.trim());
      await refresh();
    } catch (error) {
      refusal.value = reasonOf(error);
    }
  }

  async function signOut() {
    await runtime.signOut();
    forgetDrafts();
    // Nothing that was read stays in memory.
    location.reload();
  }

  return { listing, mustSignIn, refusal, refresh, signIn, signOut };
});
