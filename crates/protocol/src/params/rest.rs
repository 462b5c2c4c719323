//! The queries and bodies of the REST routes that are no operation.

use super::PageSize;
use crate::{
    AgentId, FileName, Grouping, Name, Review, Seconds, TaskId, TaskStatus, Time, Title,
    input::parameters,
};

parameters! {
    /// The query of `GET /api/tasks`.
    #[derive(Default)]
    pub struct SearchTasks {
        /// The sender's id.
        from_agent: Option<AgentId>,
        /// The assignee's id.
        to_agent: Option<AgentId>,
        status: Option<TaskStatus>,
        /// Only the children of this task.
        parent_task: Option<TaskId>,
        /// Only open tasks that have a question, have stalled, need a person or wait for an absent agent.
        held_up: bool,
        /// Only open tasks to which nothing has happened for a lease.
        stalled: bool,
        /// Only the tasks that depend on this one.
        depends_on: Option<TaskId>,
        /// Only the tasks that repeat this one, directly or not.
        original: Option<TaskId>,
        /// Only tasks whose change has this `review`.
        review: Option<Review>,
        /// Only tasks that are open, or have ended within this time, such as 24h.
        since: Option<Seconds>,
        /// Words that must all be in the title, the description, the result or the notes, or a task's id.
        q: Option<Title>,
        limit: PageSize,
        /// The `next` of the previous page.
        after: Option<TaskId>,
    }

    /// The query of `GET /api/usage`.
    pub struct ReadUsage {
        /// How far back to go, such as 30d. It counts whole days in UTC, today among them. 7d by default.
        since: Option<Seconds>,
        /// project by default.
        by: Option<Grouping>,
    }

    /// The body of `PATCH /api/agents/{id}`.
    pub struct Pause {
        /// No new tasks until this RFC 3339 time. A past time resumes.
        paused_until: Time,
    }

    /// The body of `POST /api/tokens`.
    pub struct NewToken {
        name: Name,
        /// `agent` (the default), `member`, `operator` or `viewer`.
        role: Option<Name>,
        /// The person whom it is for. By default, the owner of the token that makes it.
        owner: Option<Name>,
        /// The only projects that it reaches. By default, all.
        projects: Option<Vec<Name>>,
        /// How long it lasts, such as 30d. By default, until it is revoked.
        expires: Option<Seconds>,
    }

    /// The query of `POST /api/files`.
    pub struct Upload {
        /// The file's name, with no path.
        name: FileName,
        /// The content's hash in hexadecimal. An upload that does not match it is refused.
        sha256: Option<String>,
    }

    /// The query of `GET /api/tasks/{id}/events`.
    pub struct ReadHistory {
        /// The `next` of the previous page.
        after: Option<i64>,
    }

    /// The query of `GET /api/tasks/{id}/log`.
    pub struct ReadLog {
        /// The `seq` of the last line that was read.
        after: Option<i64>,
    }
}
