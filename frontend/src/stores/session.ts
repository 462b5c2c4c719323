// Who is at the browser. Its session lives in a cookie that scripts cannot read.
import { defineStore } from "pinia";
import { computed, ref } from "vue";
import { UNSENT } from "../api/address.ts";
import { hub } from "../api/hub.ts";
import { reasonOf, Refusal } from "../api/refusal.ts";
import type { Agent, Caller, IssuedToken, Task } from "../api/types.ts";
import { storage } from "../storage.ts";

export const useSession = defineStore("session", () => {
  const caller = ref<Caller>();
  const mustSignIn = ref(false);
  /** Why the last sign-in failed. */
  const refusal = ref<string>();
  const owner = computed(() => caller.value?.owner ?? "");
  const isOperator = computed(() => caller.value?.role === "operator");
  /** Whether the caller may send tasks, and act on those that it sees. */
  const isPerson = computed(() => isOperator.value || caller.value?.role === "member");
  const managesTokens = computed(() => isOperator.value && caller.value?.projects.length === 0);
  /** The latest one. A 401 in the middle of it would take the new secret off the screen. */
  let rotation: Promise<unknown> | undefined;

  // The tabs share one cookie, so a sign-in in one changes who is in the others.
  const tabs = new BroadcastChannel("session");
  tabs.onmessage = () => void refresh();

  const speaksFor = (agent: Agent) => isOperator.value || (isPerson.value && agent.owned_by === owner.value);

  const speaksForSenderOf = (task: Task) => isOperator.value || task.from_owner === owner.value;

  /** Whether the caller may accept this task, answer its approvals, and have its worker land it. */
  function mayConsentTo({ from_owner, to_owner }: Task): boolean {
    if ((to_owner ?? from_owner) === owner.value) return isPerson.value;
    return isOperator.value && from_owner !== owner.value;
  }

  const mayAnswer = (task: Task) =>
    task.question?.kind === "approval" ? mayConsentTo(task) : isPerson.value;

  function become(someone: Caller | undefined) {
    // The page's parts that are not loaded yet would come from the new version.
    if (someone && caller.value && someone.version !== caller.value.version) location.reload();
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
      tabs.postMessage("signed in");
    } catch (error) {
      refusal.value = reasonOf(error);
    }
  }

  async function signOut() {
    await hub.signOut();
    storage.removeAll(UNSENT);
    tabs.postMessage("signed out");
    become(undefined);
  }

  return {
    caller,
    mustSignIn,
    refusal,
    owner,
    isPerson,
    managesTokens,
    speaksFor,
    speaksForSenderOf,
    mayConsentTo,
    mayAnswer,
    refresh,
    rotate,
    signIn,
    signOut,
  };
});
