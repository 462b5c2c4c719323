//! What travels between a hub and its clients: the objects, the errors, and the one table of
//! operations from which every method and tool is derived.

mod agent;
mod alert;
mod answer;
mod change;
mod error;
mod events;
mod file;
mod format;
mod ids;
mod inbox;
mod input;
mod json;
mod landing;
pub mod limits;
mod local;
mod log;
mod news;
mod operations;
mod owner;
pub mod params;
mod role;
pub mod rpc;
mod task;
mod text;
pub mod tools;
mod usage;
mod vocabulary;
mod words;

pub use agent::{
    Accepts, Agent, AgentStatus, Capabilities, Heartbeat, HeartbeatDetail, RecipeSummary,
};
pub use alert::{Alert, AlertData, AlertKind};
pub use answer::{Answer, Decision};
pub use change::{Change, Check, Finding, NewChange, Review, Verification, is_commit_id};
pub use error::{Error, ErrorKind};
pub use events::{ChangeKind, HistoryEntry, Push, Stats};
pub use file::{File, FileName};
pub use format::{Format, Unreadable};
pub use ids::{AgentId, FileId, MessageId, TaskId};
pub use inbox::{Acknowledged, Inbox, Message, MessageReceipt, Receipts, Waited};
pub use input::{Parameters, Seconds};
pub use json::{to_json, write_time};
pub use landing::{Land, Landing, LandingState};
pub use local::LocalAccess;
pub use log::{LogKind, LogLine, LogPage, Logged};
pub use news::{InboxId, News, Subject};
pub use operations::{Call, Method, Noted, Operation, Reply, Request};
pub use owner::{Acceptance, HUB_OWNER};
pub use role::Role;
pub use task::{
    Base, Delivery, DependencyResult, Layer, Note, Question, QuestionKind, RanWith, Sent, Source,
    Start, StartKind, Task, TaskDetail, TaskRole, TaskStatus, Usage, is_terminal,
};
pub use text::{Name, Remark, Text, Title};
pub use usage::{Amounts, Grouping, UsageGroup, UsageReport, UsageTotal};

/// A moment in UTC. On the wire it is RFC 3339.
pub type Time = chrono::DateTime<chrono::Utc>;
