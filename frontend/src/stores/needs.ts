// What waits for the person at the browser.
import { defineStore } from "pinia";
import { computed, shallowReactive } from "vue";
import { LARGEST_PAGE } from "../api/hub.ts";
import type { Task } from "../api/types.ts";
import { concerns, isUpTo } from "../api/vocabulary.ts";
import { useTaskList } from "../composables/taskList.ts";
import { useRoster } from "./roster.ts";
import { useSession } from "./session.ts";

export const useNeeds = defineStore("needs", () => {
  const [roster, session] = [useRoster(), useSession()];
  const {
    tasks: heldUp,
    hasMore,
    error: heldUpError,
  } = useTaskList(() => ({ held_up: true, limit: LARGEST_PAGE }));
  const unreviewed = useTaskList(() => ({ review: "waiting", limit: LARGEST_PAGE }));
  // Longest wait first, so that new arrivals go below whatever is being answered.
  const queue = computed(() => (heldUp.value ?? []).toReversed().sort(byLastChange));

  const forPeople = computed(() => queue.value.filter(needsPerson));
  const tasks = computed(() => forPeople.value.filter((task) => isUpTo(task, session.owner)));
  const forOthers = computed(() => forPeople.value.filter((task) => !isUpTo(task, session.owner)));
  /** Questions that the sending agent is still expected to answer. */
  const betweenAgents = computed(() => queue.value.filter((task) => !needsPerson(task)));
  /** Blocked agents, but for those whose trouble already shows on one of their tasks. */
  const agents = computed(() => {
    const shown = new Set(tasks.value.filter((task) => task.attention).map((task) => task.to_agent));
    return roster.agents.filter(
      (agent) => agent.attention && agent.owned_by === session.owner && !shown.has(agent.id),
    );
  });
  /** A follow-up that waits too stands for the tasks before it. */
  const changes = computed(() => {
    const waiting = (unreviewed.tasks.value ?? []).toReversed();
    const followed = new Set(waiting.map((task) => task.follows));
    return waiting.filter((task) => concerns(task, session.owner) && !followed.has(task.id));
  });
  const urgent = computed(() => tasks.value.length + agents.value.length);
  const count = computed(() => urgent.value + changes.value.length);
  const isKnown = computed(() => heldUp.value !== undefined && unreviewed.tasks.value !== undefined);
  const error = computed(() => heldUpError.value ?? unreviewed.error.value);
  /** The questions that were answered on this page. */
  const answeredHere = shallowReactive(new Set<string>());

  return {
    tasks,
    forOthers,
    betweenAgents,
    agents,
    changes,
    urgent,
    count,
    isKnown,
    hasMore,
    error,
    answeredHere,
  };
});

function byLastChange(a: Task, b: Task): number {
  return Date.parse(a.updated_at) - Date.parse(b.updated_at);
}

function needsPerson(task: Task): boolean {
  return task.question?.needs_person ?? true;
}
