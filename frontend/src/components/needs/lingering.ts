import { computed, shallowRef, watch } from "vue";
import type { Task } from "../../api/types.ts";
import { useAnswerDraft } from "../../composables/draft.ts";
import { useInterval } from "../../composables/interval.ts";
import { useNeeds } from "../../stores/needs.ts";
import { useSession } from "../../stores/session.ts";

const LINGER_MS = 20_000;

interface Entry {
  task: Task;
  /** When its question was closed by someone else. */
  closedAt?: number;
}

/**
 * Keeps the card of a question that was closed elsewhere in its place: an approval for a while, so that the
 * next does not slide under the pointer, and any question for as long as it holds typed text.
 */
export function useLingering(tasks: () => Task[]) {
  const [needs, session] = [useNeeds(), useSession()];
  const entries = shallowRef<Entry[]>(tasks().map((task) => ({ task })));

  function lingers({ task, closedAt = 0 }: Entry): boolean {
    const { id, question } = task;
    if (!question || !session.mayAnswer(task) || needs.answeredHere.has(question.id)) return false;
    if (
      [...needs.tasks, ...needs.forOthers, ...needs.betweenAgents].some((it) => it.id === id && it.question)
    )
      return false;
    return (
      useAnswerDraft(id).value !== "" || (question.kind === "approval" && Date.now() < closedAt + LINGER_MS)
    );
  }

  function update() {
    const next: Entry[] = tasks().map((task) => ({ task }));
    const open = new Set(tasks().map((task) => task.id));
    entries.value.forEach(({ task, closedAt = Date.now() }, index) => {
      if (!open.has(task.id) && lingers({ task, closedAt })) next.splice(index, 0, { task, closedAt });
    });
    entries.value = next;
  }

  watch([tasks, () => needs.answeredHere.size], update);
  useInterval(1000, () => {
    if (entries.value.some(({ closedAt }) => closedAt) && !document.hidden) update();
  });
  return computed(() => entries.value);
}
