//! The table of operations. The dotted methods and the MCP tools of the hub and of the proxy all come
//! from it, so an operation added here exists on every transport that agents use.

use std::time::Duration;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{
    Acknowledged, Agent, Error, Heartbeat, Inbox, Logged, Parameters, Receipts, Seconds, Task,
    TaskDetail, Title, Waited, input, params::*,
};

/// Ties the parameters of an operation to its request and its reply.
pub trait Operation: Parameters + Into<Request> {
    type Reply: Serialize + DeserializeOwned;
}

/// What an operation does to the hub. No operation destroys anything or reaches beyond the hub.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing, except that it may leave a read receipt.
    Reads,
    /// A second identical call changes nothing more.
    Sets,
    Adds,
}

macro_rules! operations {
    ($($method:literal: $params:ident -> $reply:ty, $effect:ident
        $(, tool $tool:literal $description:literal)?;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Method {
            $($params,)+
        }

        #[derive(Clone, Debug, Serialize)]
        #[serde(untagged)]
        pub enum Request {
            $($params($params),)+
        }

        #[derive(Clone, Debug, Serialize)]
        #[serde(untagged)]
        pub enum Reply {
            $($params($reply),)+
        }

        impl Method {
            pub const ALL: &[Self] = &[$(Self::$params),+];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$params => $method,)+
                }
            }

            pub fn effect(self) -> Effect {
                match self {
                    $(Self::$params => Effect::$effect,)+
                }
            }

            /// The tool's name and description, for an operation that models may call.
            pub(crate) fn tool_text(self) -> Option<(&'static str, &'static str)> {
                match self {
                    $(Self::$params => None $(.or(Some(($tool, $description))))?,)+
                }
            }

            pub(crate) fn schema(self) -> Map<String, Value> {
                match self {
                    $(Self::$params => $params::tool_schema(),)+
                }
            }

            fn request(self, arguments: Map<String, Value>) -> Result<Request, Error> {
                match self {
                    $(Self::$params => $params::parse(arguments).map(Request::$params),)+
                }
            }
        }

        impl Request {
            pub fn method(&self) -> Method {
                match self {
                    $(Self::$params(_) => Method::$params,)+
                }
            }
        }

        $(impl Operation for $params {
            type Reply = $reply;
        }

        impl From<$params> for Request {
            fn from(params: $params) -> Self {
                Self::$params(params)
            }
        })+
    };
}

operations! {
    "agent.register": Register -> Noted<Agent>, Sets,
        tool "agent_register"
        "Join the hub, or change your name, project or skills. Returns you as others see you.";

    "agent.heartbeat": Beat -> Heartbeat, Reads,
        tool "agent_heartbeat"
        "Check that the hub is reachable. Every call counts as a heartbeat, so this is rarely needed.";

    "agent.update_status": UpdateStatus -> Agent, Sets,
        tool "agent_update_status"
        "Say whether you take new work. BUSY is set for you while you hold a started task.";

    "agent.list": ListAgents -> Vec<Agent>, Reads,
        tool "agent_list"
        "List the agents on all machines, with their projects, skills and status. Use it to find \
         whom to delegate to.";

    "agent.message": SendMessage -> Noted<Receipts>, Adds,
        tool "agent_message"
        "Tell an agent, or a whole project, something that needs no result. Do not send thanks or \
         acknowledgements.";

    "task.delegate": Delegate -> Noted<Task>, Adds,
        tool "task_delegate"
        "Hand a task to another agent, as when the user says \"have backend do X\". \
         Give to_agent, to_project or skill. Returns at once; the task waits if nobody is online.";

    "task.update": Update -> Noted<Task>, Adds,
        tool "task_update"
        "On a task given to you: set IN_PROGRESS when you start, then DONE or FAILED with a result. \
         To ask the sender something, set INPUT_REQUIRED with a note. On a task that you sent: \
         add a note at any time, to answer or to steer it, or set CANCELLED.";

    "task.list": ListTasks -> Vec<Task>, Reads,
        tool "task_list"
        "List the tasks that you sent or were given, newest first. task_get has their descriptions.";

    "task.get": GetTask -> TaskDetail, Reads,
        tool "task_get"
        "Read one task with its result and notes. A running one has the end of its log.";

    "task.wait": Wait -> Waited, Reads,
        tool "task_wait"
        "Wait until these tasks have ended, and return their results. Returns early if something \
         else needs you.";

    "task.pending": Pending -> Inbox, Adds,
        tool "get_pending_tasks"
        "Fetch your inbox: tasks for you to do, news of tasks, and messages. Call it when told \
         that work is waiting, or when a result has an inbox count.";

    "inbox.ack": Ack -> Acknowledged, Sets;

    "task.log": AppendLog -> Logged, Sets;
}

impl Method {
    /// Finds an operation by its dotted name or its tool's name.
    pub fn find(name: &str) -> Option<Self> {
        let is_named = |method: &Self| {
            method.name() == name || method.tool_text().is_some_and(|(tool, _)| tool == name)
        };
        Self::ALL.iter().copied().find(is_named)
    }

    /// Reads the arguments of a call: an object, or nothing.
    pub fn parse(self, arguments: Value) -> Result<Call, Error> {
        let mut arguments = if arguments.is_null() || arguments == Value::Array(Vec::new()) {
            Map::new()
        } else {
            input::object(arguments)
                .map_err(|error| Error::invalid_params(format!("The parameters {error}.")))?
        };
        input::keys::align(&mut arguments, &["idempotency_key"], &[])?;
        let idempotency_key = input::take(&mut arguments, "idempotency_key")?;
        Ok(Call { request: self.request(arguments)?, idempotency_key })
    }
}

impl Request {
    /// How long the hub may hold this request before it answers.
    pub fn wait(&self) -> Duration {
        match self {
            Self::Wait(wait) => wait.timeout(),
            Self::Pending(pending) => pending.timeout(),
            Self::Register(_)
            | Self::Beat(_)
            | Self::UpdateStatus(_)
            | Self::ListAgents(_)
            | Self::SendMessage(_)
            | Self::Delegate(_)
            | Self::Update(_)
            | Self::ListTasks(_)
            | Self::GetTask(_)
            | Self::Ack(_)
            | Self::AppendLog(_) => Duration::ZERO,
        }
    }

    /// Subtracts `spent` from the wait that the request asks for. Returns how much was subtracted.
    pub fn shorten_wait(&mut self, spent: Duration) -> Duration {
        let wait = self.wait();
        if let Self::Wait(Wait { timeout_seconds: seconds, .. })
        | Self::Pending(Pending { wait_seconds: seconds, .. }) = self
        {
            *seconds = Some(Seconds(wait.saturating_sub(spent)));
        }
        wait.min(spent)
    }

    /// What two calls under one idempotency key must agree on. It leaves out what was not given, so
    /// that it stays the same when a later version adds parameters.
    pub fn intent(&self) -> Value {
        let mut arguments = serde_json::json!(self);
        if let Some(arguments) = arguments.as_object_mut() {
            // A proxy fills these in afresh for each try.
            let is_own = |name: &str| !["source", "sent", "prefer"].contains(&name);
            arguments.retain(|name, value| !value.is_null() && is_own(name));
            arguments.sort_keys();
        }
        arguments
    }

    /// Makes a fetch leave what it returns unread.
    pub(crate) fn set_peek(&mut self) {
        if let Self::GetTask(GetTask { peek, .. })
        | Self::Wait(Wait { peek, .. })
        | Self::Pending(Pending { peek, .. }) = self
        {
            *peek = true;
        }
    }
}

/// A request, with the key that makes it safe to send twice.
#[derive(Clone, Debug, Serialize)]
pub struct Call {
    #[serde(flatten)]
    pub request: Request,
    pub idempotency_key: Option<Title>,
}

impl<T: Into<Request>> From<T> for Call {
    fn from(request: T) -> Self {
        Self { request: request.into(), idempotency_key: None }
    }
}

/// A reply, with a remark if things went otherwise than the caller may expect.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Noted<T> {
    #[serde(flatten)]
    pub value: T,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

#[cfg(test)]
mod tests;
