import type { UsageTotal } from "../../api/types.ts";
import { formatCompact, formatCost, formatCount } from "../../text/format.ts";

export const MEASURES = {
  cost: { label: "Cost", of: (it: UsageTotal) => it.cost_usd, format: formatCost },
  tokens: {
    label: "Tokens",
    of: (it: UsageTotal) => it.input_tokens + it.output_tokens,
    format: formatCompact,
  },
  tasks: { label: "Tasks", of: (it: UsageTotal) => it.tasks, format: formatCount },
};

export type Measure = (typeof MEASURES)[keyof typeof MEASURES];
