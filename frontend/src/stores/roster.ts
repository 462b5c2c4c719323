// Every agent.
import { defineStore } from "pinia";
import { computed, shallowRef, triggerRef } from "vue";
import { hub } from "../api/hub.ts";
import type { Agent } from "../api/types.ts";
import { useLive } from "./live.ts";
import { useSession } from "./session.ts";

const RETRY_MS = 5000;
const alphabet = new Intl.Collator(undefined, { numeric: true });

export const useRoster = defineStore("roster", () => {
  const session = useSession();
  /** In an order that work does not disturb: live agents first, then by project and name. */
  const byId = shallowRef(new Map<string, Agent>());
  const agents = computed(() => [...byId.value.values()]);
  const workers = computed(() => agents.value.filter((agent) => agent.is_worker));
  /** Until a second person is on the hub, it goes without saying whose each thing is. */
  const isShared = computed(() => agents.value.some((agent) => agent.owned_by !== session.owner));
  let snapshots = 0;

  useLive().follow({
    snapshot({ agents, stats }) {
      snapshots++;
      byId.value = new Map();
      put(agents);
      if (agents.length < stats.total_agents) void readOn(agents.at(-1)?.id, snapshots);
    },
    changes({ agents }) {
      if (agents.size) put(agents.values());
    },
  });

  /** Most changes move nobody, and so cost no sorting. */
  function put(changed: Iterable<Agent>) {
    const all = byId.value;
    let hasMoved = false;
    for (const agent of changed) {
      const old = all.get(agent.id);
      hasMoved ||= !old || inOrder(old, agent) !== 0;
      all.set(agent.id, agent);
    }
    if (hasMoved) byId.value = new Map([...all].sort(([, a], [, b]) => inOrder(a, b)));
    else triggerRef(byId);
  }

  /** A snapshot holds one page of agents. This reads the rest, until a newer snapshot comes. */
  async function readOn(after: string | null | undefined, snapshot: number) {
    if (!after || snapshot !== snapshots) return;
    try {
      const page = await hub.agents(after);
      if (snapshot !== snapshots) return;
      // Whatever the feed has said meanwhile is newer.
      put(page.agents.filter((agent) => !byId.value.has(agent.id)));
      void readOn(page.next, snapshot);
    } catch {
      setTimeout(() => void readOn(after, snapshot), RETRY_MS);
    }
  }

  return { byId, agents, workers, isShared };
});

function inOrder(a: Agent, b: Agent): number {
  return (
    Number(a.status === "OFFLINE") - Number(b.status === "OFFLINE") ||
    (a.project === b.project ? 0 : alphabet.compare(a.project ?? "", b.project ?? "")) ||
    alphabet.compare(a.name, b.name)
  );
}
