import type { Task } from "../../api/types.ts";
import { isOpen } from "../../api/vocabulary.ts";
import { formatCompact, formatCost, formatDuration } from "../../text/format.ts";

/** What a task has taken up to `now`, as far as that is known. */
export function spendingOf(task: Task, now: number) {
  const { started_at, ended_at, usage, budget_usd } = task;
  const { input_tokens, output_tokens, cost_usd } = usage ?? {};
  const end = isOpen(task) ? now : Date.parse(ended_at ?? task.updated_at);
  const budget = budget_usd ? ` of ${formatCost(budget_usd)}` : "";
  return {
    Time: started_at && formatDuration(end - Date.parse(started_at)),
    Tokens:
      typeof (input_tokens ?? output_tokens) === "number" &&
      `${formatCompact(input_tokens ?? 0)} in, ${formatCompact(output_tokens ?? 0)} out`,
    Cost: typeof cost_usd === "number" && formatCost(cost_usd) + budget,
  };
}
