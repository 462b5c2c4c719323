//! The bounds on what a caller may send or ask for. Past one, the refusal names it.

use std::time::Duration;

const MIB: usize = 1 << 20;

/// One HTTP body or WebSocket message.
pub const REQUEST_BYTES: usize = 4 * MIB;
/// The JSON values and keys in one request. A value of two bytes takes hundreds once it is parsed.
pub const REQUEST_VALUES: usize = 100_000;
/// The messages in one JSON-RPC batch.
pub const BATCH: usize = 100;
/// A task's description or result.
pub const TEXT_BYTES: usize = MIB;
/// A message or a note.
pub const REMARK_CHARS: usize = 16_000;
pub const TITLE_CHARS: usize = 500;
/// The name of an agent, a project, a skill or a token.
pub const NAME_CHARS: usize = 100;

/// The entries in a page, and the items in any list that a caller sends.
pub const PAGE: usize = 1_000;
pub const DEFAULT_PAGE: usize = 100;
/// A page of tasks ends early at this weight, so that long texts cannot make a reply enormous.
pub const PAGE_BYTES: usize = 8 * MIB;

/// Claude Code and Codex give up on a silent call after 300 s.
pub const WAIT: Duration = Duration::from_secs(240);
pub(crate) const DEFAULT_WAIT: Duration = Duration::from_secs(25);

/// A tool's result. The agent CLIs start to cut or divert results from about 40,000 characters.
pub(crate) const TOOL_RESULT_CHARS: usize = 25_000;

pub const FILE_BYTES: u64 = 256 << 20;
pub const FILES_PER_TASK: usize = 100;
pub const DEPENDENCIES: usize = 100;
/// The results that a task takes over from its dependencies, together.
pub const DEPENDENCY_BYTES: usize = 8 * MIB;
pub const ATTEMPTS: u32 = 100;
/// How many failed dependents are sent again with a task that is repeated.
pub const REPEATED_DEPENDENTS: usize = 100;
/// What a task keeps of its check's output, and of its reviewer's words. Its log has more.
pub const FINDING_BYTES: usize = 3_900;

/// How many earlier changes a task may be built on.
pub const LAYERS: usize = 200;
/// How many commits a worker may name.
pub const WORKER_COMMITS: usize = 32;

/// A task's log keeps this many lines of its start, and of its end.
pub const LOG_HEAD_LINES: i64 = 500;
pub const LOG_TAIL_LINES: i64 = 2_000;
pub const LOG_LINE_BYTES: usize = 2_000;

/// How long a chain of tasks that lead to further tasks may get. This stops agents that delegate in a circle.
pub const DEPTH: u8 = 8;
/// The messages between two agents, in both directions, within [`MESSAGE_WINDOW`].
pub const MESSAGES: usize = 30;
pub const MESSAGE_WINDOW: Duration = Duration::from_secs(10 * 60);
/// A message has no pages, so once escaped as JSON it must fit in a tool's result.
pub const MESSAGE_JSON_CHARS: usize = 22_000;
