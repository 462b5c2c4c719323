// Undoes what a test set up in reverse order, so that clients go before their hub and processes before their folders.

type Undo = () => unknown;

/** The owner of processes and folders: a test's context, or the object that a benchmark uses in its place. */
export interface Scope {
  after(end: () => Promise<void>): void;
}

const stacks = new WeakMap<Scope, Undo[]>();

/** Runs `undo` when the test ends, before everything deferred earlier and even if another step failed. */
export function defer(t: Scope, undo: Undo): void {
  const stack = stacks.get(t);
  if (stack) {
    stack.push(undo);
    return;
  }
  const fresh = [undo];
  stacks.set(t, fresh);
  t.after(() => unwind(fresh));
}

async function unwind(stack: Undo[]): Promise<void> {
  const undo = stack.pop();
  if (!undo) return;
  try {
    await undo();
  } finally {
    await unwind(stack);
  }
}
