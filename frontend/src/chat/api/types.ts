// What the runtime sends, as docs/runtime.md has it. Its API calls a conversation a session.

export interface Listing {
  sessions: Listed[];
  /** With none, each conversation has a folder of its own. */
  directory: string | null;
  model: string;
}

export interface Listed {
  session_id: string;
  updated_at: string;
  title?: string;
  waiting: boolean;
}

export type OpenRequest =
  | { type: "permission_request"; id: string; tool: string; preview: string }
  | { type: "ask_user"; id: string; question: string };

export type TurnEnd =
  { type: "done"; content: string } | { type: "error"; message: string; cancelled?: true; unsent?: true };

export type LogEntry =
  | OpenRequest
  | TurnEnd
  | { type: "token" | "thinking"; content: string }
  | { type: "tool_start"; id: string; tool: string; preview: string; arguments: unknown }
  | { type: "tool_result"; id: string; output: string; is_error: boolean; denied?: true }
  | { type: "answered"; id: string }
  | { type: "turn_start"; message: string; is_pipeline: boolean }
  | { type: "retry" | "notice"; message: string };

/** What has been added to a conversation's log, and how the conversation stands now. */
export interface Excerpt {
  type: "log";
  entries: LogEntry[];
  is_whole: boolean;
  busy: boolean;
  pending: OpenRequest[];
}

export type Frame = Excerpt | { type: "refused"; message: string };
