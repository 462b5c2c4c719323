//! The one error that operations fail with. REST, JSON-RPC and MCP each map it to their own form.
//!
//! All of an [`Error`] is public. The hub keeps the detail of an internal failure apart, for its log.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A refusal. Its reader is often a model, so the message says what to do next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    #[serde(rename = "error")]
    pub message: String,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ErrorKind {
    InvalidParams,
    NotRegistered,
    AgentNotFound,
    TaskNotFound,
    Forbidden,
    Conflict,
    Limit,
    Unavailable,
}

impl ErrorKind {
    /// The JSON-RPC code. Ours start at 1001 because MCP reserves -32000 to -32099.
    pub fn code(self) -> i32 {
        match self {
            Self::InvalidParams => -32602,
            Self::NotRegistered => 1001,
            Self::AgentNotFound => 1002,
            Self::TaskNotFound => 1003,
            Self::Forbidden => 1004,
            Self::Conflict => 1005,
            Self::Limit => 1006,
            Self::Unavailable => 1007,
        }
    }
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub fn invalid_params(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidParams, message)
    }

    pub fn not_registered() -> Self {
        Self::new(
            ErrorKind::NotRegistered,
            "You are not registered on this connection. Call agent_register first; the name and \
             project that you had before bring back your id and your tasks.",
        )
    }

    pub fn agent_not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::AgentNotFound, message)
    }

    pub fn no_agent(id: impl Display) -> Self {
        Self::agent_not_found(format!("There is no agent {id}."))
    }

    pub fn task_not_found(id: impl Display) -> Self {
        Self::new(ErrorKind::TaskNotFound, format!("There is no task {id}."))
    }

    pub fn file_not_found(id: impl Display) -> Self {
        Self::invalid_params(format!(
            "There is no file {id}. The hub takes the ids that POST /api/files returns; only \
             agent-bridge-proxy takes paths."
        ))
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Forbidden, message)
    }

    pub fn not_yours(task: impl Display) -> Self {
        Self::forbidden(format!("Task {task} is another agent's."))
    }

    pub fn file_not_yours(file: impl Display) -> Self {
        Self::forbidden(format!("File {file} is another agent's."))
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    pub fn too_many_files() -> Self {
        let limit = crate::limits::FILES_PER_TASK;
        Self::limit(format!("A task has at most {limit} files. Send an archive."))
    }

    pub fn file_too_large() -> Self {
        let mib = crate::limits::FILE_BYTES >> 20;
        Self::limit(format!("The file is over the limit of {mib} MiB."))
    }

    pub fn request_too_large() -> Self {
        let mib = crate::limits::REQUEST_BYTES >> 20;
        Self::limit(format!("The request is over the limit of {mib} MiB."))
    }
}
