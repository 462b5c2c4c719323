// One connection to `/ws`. It merges bursts of changes, so a busy hub costs few renders.
import { hubUrl } from "./address.ts";
import type { Agent, LogLine, Stats, Task } from "./types.ts";

const MERGE_MS = 25;

export interface Snapshot {
  agents: Agent[];
  tasks: Task[];
  stats: Stats;
}

/** What changed, by id, each in its latest state. */
export interface Changes {
  agents: Map<string, Agent>;
  tasks: Map<string, Task>;
}

export interface FeedReader {
  /** Comes first, and again if the reader fell behind. Changes before it may have been missed. */
  snapshot(snapshot: Snapshot): void;
  changes(changes: Changes): void;
  logged(task: string, lines: LogLine[]): void;
  lost(): void;
}

type Message =
  | { type: "snapshot"; data: Snapshot }
  | { type: "agent.online" | "agent.updated" | "agent.offline"; data: Agent }
  | { type: "task.created" | "task.updated"; data: Task }
  | { type: "task.log"; data: { task_id: string; lines: LogLine[] } };

/** Returns a function that closes the connection, after which the reader hears nothing. */
export function openFeed(reader: FeedReader): () => void {
  const socket = new WebSocket(new URL("ws", hubUrl).href.replace(/^http/, "ws"));
  let merged: Changes | undefined;

  function flush() {
    const changes = merged;
    merged = undefined;
    if (changes) reader.changes(changes);
  }

  function pending(): Changes {
    if (!merged) setTimeout(flush, MERGE_MS);
    return (merged ??= { agents: new Map(), tasks: new Map() });
  }

  socket.onmessage = (event: MessageEvent<string>) => {
    const { type, data } = JSON.parse(event.data) as Message;
    switch (type) {
      case "snapshot":
        merged = undefined;
        reader.snapshot(data);
        break;
      case "agent.online":
      case "agent.updated":
      case "agent.offline":
        pending().agents.set(data.id, data);
        break;
      case "task.created":
      case "task.updated":
        pending().tasks.set(data.id, data);
        break;
      case "task.log":
        reader.logged(data.task_id, data.lines);
        break;
    }
  };
  socket.onclose = () => {
    flush();
    reader.lost();
  };

  return () => {
    socket.onmessage = socket.onclose = null;
    merged = undefined;
    socket.close();
  };
}
