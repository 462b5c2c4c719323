//! The floor: a server that sends the hub's replies and events, and has no storage, no tokens and
//! no rules. What is left is the cost of the kernel, HTTP, JSON and the clients.

use std::{
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use axum::{
    Json, Router,
    extract::{Query, State, WebSocketUpgrade, ws},
    http::HeaderMap,
    response::{IntoResponse, Sse, sse::Event},
    routing::{get, post},
    serve::ListenerExt,
};
use bridge_protocol::{AgentId, Delivery, Push, Task, TaskId, TaskStatus};
use dashmap::DashMap;
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::{
    net::TcpListener,
    sync::{Mutex, mpsc},
};

#[derive(Default)]
struct Floor {
    last_id: AtomicI64,
    agents: DashMap<AgentId, Arc<Mailbox>>,
    open_tasks: DashMap<TaskId, Task>,
}

struct Mailbox {
    sender: mpsc::UnboundedSender<(Push, Task)>,
    events: Mutex<mpsc::UnboundedReceiver<(Push, Task)>>,
}

#[derive(Deserialize)]
struct Request {
    id: u64,
    params: Params,
}

/// The parameters of all the operations. The floor tells an operation by which of them it is sent.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Params {
    title: Arc<str>,
    description: Arc<str>,
    to_agent: Option<AgentId>,
    task_id: Option<TaskId>,
    status: Option<TaskStatus>,
    result: Option<Arc<str>>,
    /// The name and the arguments of a tool call.
    name: String,
    arguments: Option<Box<Params>>,
}

#[derive(Deserialize)]
struct Session {
    session_id: AgentId,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Reply {
    Agent { id: AgentId },
    Task(Box<Task>),
    Tasks { tasks: [Box<Task>; 1] },
    Tool { content: [serde_json::Value; 1] },
}

#[derive(Serialize)]
struct Response {
    jsonrpc: &'static str,
    id: u64,
    result: Reply,
}

#[derive(Serialize)]
struct Notification {
    jsonrpc: &'static str,
    method: Push,
    params: Task,
}

/// Prints the floor's port, and serves until it is killed.
pub(crate) async fn serve() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    println!("{}", listener.local_addr().unwrap().port());
    let routes = Router::new()
        .route("/sse", get(events))
        .route("/messages", post(message))
        .route("/ws_proxy", get(link))
        .route("/mcp", post(tool))
        .with_state(Arc::default());
    axum::serve(listener.tap_io(|stream| stream.set_nodelay(true).unwrap()), routes).await.unwrap();
}

async fn events(State(floor): State<Arc<Floor>>) -> impl IntoResponse {
    let me = floor.add_agent();
    let event = |name, data| Event::default().event(name).data(data);
    let greeting =
        [event("endpoint", format!("/messages?session_id={me}")), event("session", "{}".into())];
    let events = stream::unfold(floor.mailbox(me), move |mailbox| async move {
        let (push, task) = mailbox.next().await;
        Some((event(push.as_str(), to_json(&task)), mailbox))
    });
    Sse::new(stream::iter(greeting).chain(events).map(Ok::<_, Infallible>))
}

async fn message(
    State(floor): State<Arc<Floor>>,
    Query(Session { session_id }): Query<Session>,
    Json(Request { id, params }): Json<Request>,
) -> Json<Response> {
    Json(Response { jsonrpc: "2.0", id, result: floor.answer(session_id, params) })
}

async fn link(State(floor): State<Arc<Floor>>, upgrade: WebSocketUpgrade) -> impl IntoResponse {
    upgrade.read_buffer_size(4096).on_upgrade(async move |mut socket| {
        let me = floor.add_agent();
        let mailbox = floor.mailbox(me);
        loop {
            let text = tokio::select! {
                (method, params) = mailbox.next() => to_json(&Notification { jsonrpc: "2.0", method, params }),
                message = socket.recv() => {
                    let Some(Ok(ws::Message::Text(text))) = message else { return };
                    let Request { id, params } = serde_json::from_str(&text).unwrap();
                    to_json(&Response { jsonrpc: "2.0", id, result: floor.answer(me, params) })
                }
            };
            // If the client has gone, the next read ends the loop.
            let _ = socket.send(text.into()).await;
        }
    })
}

async fn tool(
    State(floor): State<Arc<Floor>>,
    headers: HeaderMap,
    Json(Request { id, params }): Json<Request>,
) -> impl IntoResponse {
    let session = headers.get("mcp-session-id").map(|id| id.to_str().unwrap().parse().unwrap());
    let me = session.unwrap_or_else(|| floor.add_agent());
    let reply = match params.name.as_str() {
        "get_pending_tasks" => floor.mailbox(me).wait_for(Push::Assigned).await,
        "task_wait" => floor.mailbox(me).wait_for(Push::Result).await,
        _ => floor.answer(me, *params.arguments.unwrap_or_default()),
    };
    let result = Reply::Tool { content: [json!({"type": "text", "text": to_json(&reply)})] };
    ([("mcp-session-id", me.to_string())], Json(Response { jsonrpc: "2.0", id, result }))
}

impl Floor {
    fn add_agent(&self) -> AgentId {
        let (id, (sender, events)) = (AgentId(self.new_id()), mpsc::unbounded_channel());
        self.agents.insert(id, Arc::new(Mailbox { sender, events: events.into() }));
        id
    }

    fn answer(&self, me: AgentId, params: Params) -> Reply {
        let (task, push) = match params.task_id {
            Some(id) => {
                let task = self.open_tasks.remove(&id).unwrap().1;
                let task = Task { status: params.status.unwrap(), result: params.result, ..task };
                let push = if task.status.has_ended() { Push::Result } else { Push::Updated };
                (task, push)
            }
            None if params.to_agent.is_some() => (self.new_task(me, params), Push::Assigned),
            None => return Reply::Agent { id: me },
        };
        if push != Push::Result {
            self.open_tasks.insert(task.id, task.clone());
        }
        let to = if push == Push::Assigned { task.to_agent } else { task.from_agent };
        self.mailbox(to.unwrap()).sender.send((push, task.clone())).unwrap();
        Reply::Task(task.into())
    }

    fn new_task(&self, me: AgentId, Params { title, description, to_agent, .. }: Params) -> Task {
        let now = chrono::Utc::now();
        Task {
            id: TaskId(self.new_id()),
            title,
            description,
            status: TaskStatus::Pending,
            result: None,
            from_agent: Some(me),
            from_name: "bench/agent-0".into(),
            to_agent,
            to_name: Some("bench/agent-1".into()),
            to_project: None,
            skill: None,
            delivery: Delivery::Notified,
            attempt: 0,
            max_attempts: 1,
            stalled: false,
            awaits_agent: false,
            awaits_acceptance: false,
            from_owner: bridge_protocol::HUB_OWNER.into(),
            to_owner: Some(bridge_protocol::HUB_OWNER.into()),
            ran_with: None,
            question: None,
            answer: None,
            attention: None,
            provider: None,
            model: None,
            budget_usd: None,
            depends_on: Vec::new(),
            dependency_results: Vec::new(),
            parent_task: None,
            follows: None,
            followed_by: None,
            original: None,
            repeated_as: None,
            verification: None,
            landing: None,
            started_at: None,
            ended_at: None,
            base: None,
            sent: None,
            built_on: Vec::new(),
            start: None,
            deadline: None,
            files: Vec::new(),
            change: None,
            source: None,
            usage: None,
            created_at: now,
            updated_at: now,
        }
    }

    fn mailbox(&self, agent: AgentId) -> Arc<Mailbox> {
        self.agents.get(&agent).unwrap().clone()
    }

    fn new_id(&self) -> i64 {
        self.last_id.fetch_add(1, Ordering::Relaxed)
    }
}

impl Mailbox {
    async fn next(&self) -> (Push, Task) {
        self.events.lock().await.recv().await.unwrap()
    }

    async fn wait_for(&self, wanted: Push) -> Reply {
        loop {
            let (push, task) = self.next().await;
            if push == wanted {
                return Reply::Tasks { tasks: [task.into()] };
            }
        }
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap()
}
