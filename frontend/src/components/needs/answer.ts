import type { Decision } from "../../api/types.ts";
import { useAction } from "../../composables/action.ts";
import { useAnswerDraft } from "../../composables/draft.ts";
import { useNeeds } from "../../stores/needs.ts";
import { useWrites } from "../../stores/writes.ts";

/** Naming the question keeps the answer from landing on a later one. */
export function useAnswer(task: string, question_id: string) {
  const [needs, writes] = [useNeeds(), useWrites()];
  const [text, action] = [useAnswerDraft(task), useAction()];

  const send = (decision?: Decision) =>
    action.run(async () => {
      await writes.update(task, { question_id, decision, note: text.value.trim() });
      text.value = "";
      needs.answeredHere.add(question_id);
    });

  return { text, action, send };
}
