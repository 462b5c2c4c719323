// What the hub's words mean, and how they are shown.
import type { Agent, AgentStatus, Change, Task, TaskStatus } from "./types.ts";

export type Tone = "neutral" | "active" | "good" | "waiting" | "bad";

export const STATUSES: Record<TaskStatus | AgentStatus, { label: string; tone: Tone }> = {
  PENDING: { label: "Pending", tone: "neutral" },
  IN_PROGRESS: { label: "In progress", tone: "active" },
  INPUT_REQUIRED: { label: "Needs input", tone: "waiting" },
  DONE: { label: "Done", tone: "good" },
  FAILED: { label: "Failed", tone: "bad" },
  CANCELLED: { label: "Cancelled", tone: "neutral" },
  ONLINE: { label: "Online", tone: "good" },
  BUSY: { label: "Busy", tone: "active" },
  IDLE: { label: "Idle", tone: "good" },
  OFFLINE: { label: "Offline", tone: "neutral" },
};

export const QUESTIONS = { question: "Question", approval: "Approval" };

const OPEN: TaskStatus[] = ["PENDING", "IN_PROGRESS", "INPUT_REQUIRED"];
export const TASK_STATUSES: TaskStatus[] = [...OPEN, "DONE", "FAILED", "CANCELLED"];

export const isOpen = (task: Task) => OPEN.includes(task.status);
export const isStalled = (task: Task) => isOpen(task) && task.stalled;
export const isHeldUp = (task: Task) =>
  Boolean(task.question ?? task.attention ?? task.awaits_agent ?? task.awaits_acceptance) || isStalled(task);
export const concerns = (task: Task, owner: string) => task.from_owner === owner || task.to_owner === owner;
/** Whether this person is the one to act if the task is held up. A yes can only come from its agent's owner. */
export const isUpTo = (task: Task, owner: string) =>
  task.awaits_acceptance || task.question?.kind === "approval"
    ? task.to_owner === owner
    : concerns(task, owner);
/** Its result is a program's output, and no Markdown. */
export const ranACommand = (task: Task) => task.ran_with?.provider === "command";
/** Whether it has anything to land: a change of its own, or those that it was built on. */
export const hasWork = ({ change, built_on = [] }: Task) =>
  Boolean(change) && [change, ...built_on.map((layer) => layer.change)].some((it) => it?.files_changed);
export const fileOf = (task: Task, id: string | null | undefined) =>
  task.files.find((file) => file.id === id);

/** What keeps a task back, where its status does not say so. */
export function hindranceOf(task: Task): { label: string; tone: Tone; reason: string } | undefined {
  if (task.awaits_acceptance) {
    return {
      label: "Not accepted yet",
      tone: "waiting",
      reason: `It waits for ${task.to_owner} to accept it.`,
    };
  }
  if (task.attention) {
    return {
      label: "Held up",
      tone: "waiting",
      reason: `${task.attention} See to it in the agent's terminal.`,
    };
  }
  const absence = task.to_name ? `${task.to_name} is offline.` : "No agent that could take it is available.";
  if (isStalled(task)) {
    const silence =
      task.status === "PENDING" ? "No agent has started it." : "Its agent shows no sign of work.";
    return { label: "Stalled", tone: "bad", reason: task.awaits_agent ? absence : silence };
  }
  return task.awaits_agent ? { label: "Held up", tone: "waiting", reason: absence } : undefined;
}

/** The agent that a worker ran, or was asked to. */
export function engineOf({ ran_with, provider, model }: Task): string {
  return [ran_with?.provider ?? provider, ran_with?.model ?? model].filter(Boolean).join(" · ");
}

export const addressOf = (agent: Agent) => (agent.project ? `${agent.project}/${agent.name}` : agent.name);

export const providersOf = (agents: Agent[]) => [
  ...new Set(agents.flatMap((agent) => agent.providers ?? [])),
];

/** Whom a task is for: its agent, or what a routed one is looking for. */
export function targetOf({ to_name, to_project, skill }: Task): string {
  const wanted = ["any agent", to_project && `in ${to_project}`, skill && `with ${skill}`];
  return to_name ?? wanted.filter(Boolean).join(" ");
}

/** How far a change can be trusted, or what has become of it. */
export function verdictOf(change: Change): { label: string; tone: Tone } {
  if (change.files_changed === 0) return { label: "Empty", tone: "neutral" };
  if (change.review === "landed") return { label: "Landed", tone: "neutral" };
  if (change.review === "dismissed") return { label: "Dismissed", tone: "neutral" };
  const touched = [change.touches_tests && "tests", change.touches_check && "the check"].filter(Boolean);
  const warning = touched.length > 0 ? `, touches ${touched.join(" and ")}` : "";
  if (change.check === "failed") return { label: `Check failed${warning}`, tone: "bad" };
  if (change.check === "passed") return { label: `Checked${warning}`, tone: "good" };
  return { label: `Unchecked${warning}`, tone: "waiting" };
}
