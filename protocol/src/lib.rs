//! What travels between a hub and its clients: the objects, the errors, and the one table of
//! operations from which every method and tool is derived.

mod agent;
mod alert;
pub mod batch;
mod change;
mod error;
mod events;
mod file;
mod format;
mod ids;
mod inbox;
mod input;
pub mod limits;
mod local;
mod operations;
pub mod params;
mod task;
mod text;
pub mod tools;
mod vocabulary;

pub use agent::{Accepts, Agent, AgentStatus, Capabilities, Heartbeat, HeartbeatDetail};
pub use alert::{Alert, AlertData, AlertKind};
pub use change::{Change, NewChange, Review};
pub use error::{Error, ErrorKind};
pub use events::{ChangeKind, HistoryEntry, Push, Stats};
pub use file::{File, FileName};
pub use format::{Format, Unreadable};
pub use ids::{AgentId, FileId, MessageId, TaskId};
pub use inbox::{
    Acknowledged, Inbox, InboxId, Message, MessageReceipt, News, Receipts, Subject, Waited,
};
pub use input::{Parameters, Seconds};
pub use local::LocalAccess;
pub use operations::{Call, Method, Noted, Operation, Reply, Request};
pub use task::{
    Delivery, DependencyResult, Note, Question, QuestionKind, Source, Task, TaskDetail, TaskRole,
    TaskStatus, Usage,
};
pub use text::{Name, Remark, Text, Title};

/// The settings that give power over a hub, a runtime, a gateway or a chat. No command that a model
/// or a task can steer inherits them.
pub const SECRET_SETTINGS: [&str; 9] = [
    "BRIDGE_DATABASE_URL",
    "BRIDGE_TOKEN",
    "BRIDGE_WEBHOOK_SECRET",
    "BRIDGE_WEBHOOK_URL",
    "FEISHU_APP_SECRET",
    "GATEWAY_OPERATOR_TOKEN",
    "GATEWAY_TOKEN",
    "RUNTIME_TOKEN",
    "TELEGRAM_BOT_TOKEN",
];

/// A moment in UTC. On the wire it is RFC 3339.
pub type Time = chrono::DateTime<chrono::Utc>;
