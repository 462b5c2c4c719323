//! What a job's child connects to in place of the hub. It speaks as much of the hub's protocol as
//! the proxy needs, acts as the worker's agent, and shows the child only its own task and the
//! tasks that it delegates. Its address holds a secret, and lasts for one run.

use std::{io, net::Ipv4Addr, sync::Arc};

use axum::{
    Json, Router,
    body::Body,
    extract::{
        Path, RawQuery, State, WebSocketUpgrade,
        ws::{Message, WebSocket},
    },
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use bridge_protocol::{
    Base, Call, Error, ErrorKind, FileId, Inbox, Request, Subject, TaskId, TaskStatus, limits,
    params::{Beat, Update},
    rpc::{self, Id},
};
use futures_util::{StreamExt, stream::FuturesUnordered};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use uuid::Uuid;

use super::Job;
use crate::entry::Outcome;

/// Dropping it closes the door, and the connections through it.
pub(crate) struct Relay {
    pub(crate) url: String,
    _server: AbortOnDropHandle<io::Result<()>>,
    _connections: tokio_util::sync::DropGuard,
}

impl Relay {
    pub(crate) async fn open(job: Arc<Job>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (secret, closed) = (format!("/{}", Uuid::new_v4().simple()), CancellationToken::new());
        let link = {
            let closed = closed.clone();
            async move |State(job): State<Arc<Job>>, upgrade: WebSocketUpgrade| {
                let serve =
                    async move |socket| _ = closed.run_until_cancelled(serve(&job, socket)).await;
                upgrade.max_message_size(limits::REQUEST_BYTES).on_upgrade(serve)
            }
        };
        let routes = Router::new()
            .route("/ws_proxy", get(link))
            .route(
                "/rpc",
                post(async |State(job): State<Arc<Job>>, body: String| {
                    ([(CONTENT_TYPE, "application/json")], answer(&job, body).await)
                }),
            )
            .route("/api/files", post(upload))
            .route("/api/files/{id}", get(download));
        let url = format!("http://{}{secret}", listener.local_addr()?);
        let server = axum::serve(listener, Router::new().nest(&secret, routes).with_state(job));
        let _server = AbortOnDropHandle::new(tokio::spawn(server.into_future()));
        Ok(Self { url, _server, _connections: closed.drop_guard() })
    }
}

async fn serve(job: &Job, mut socket: WebSocket) {
    let mut calls = FuturesUnordered::new();
    loop {
        tokio::select! {
            Some(reply) = calls.next() => drop(socket.send(Message::text(reply)).await),
            message = socket.recv() => match message {
                Some(Ok(Message::Text(text))) => calls.push(answer(job, text.to_string())),
                Some(Ok(_)) => {}
                _ => return,
            },
        }
    }
}

async fn answer(job: &Job, request: String) -> String {
    let message = match rpc::Message::parse(request.as_bytes()) {
        Ok(message) => message,
        Err(malformed) => return rpc::response::<()>(Id::Null, Err(malformed)),
    };
    let unknown = || Error::invalid_params("Send a JSON-RPC request that names an operation.");
    let method = message.operation().ok_or_else(unknown);
    let outcome = async { carry_out(job, method?.parse(message.params)?).await };
    rpc::response(message.id.unwrap_or(Id::Null), outcome.await.map_err(Into::into))
}

async fn carry_out(job: &Job, mut call: Call) -> Result<Value, Error> {
    let link = &job.worker.link;
    let related = |id: &TaskId| if job.concerns(*id) { Ok(()) } else { Err(Error::not_yours(*id)) };
    let is_about_itself =
        matches!(call.request, Request::Register(_) | Request::UpdateStatus(_) | Request::Beat(_));
    if job.review.lock().is_some() && !is_about_itself {
        return job.serve_reviewer(&call.request).await;
    }
    if let Request::Update(update) = &mut call.request {
        // These are for the worker, and for a person, to say.
        (update.change, update.start, update.review, update.ran_with) = Default::default();
    }
    match &mut call.request {
        // Who the worker is, and whether it takes work, is not for one task to change.
        Request::Register(_) | Request::UpdateStatus(_) => {
            return job.agent_or_recall().await.map(|agent| json!(agent));
        }
        // The worker's inbox holds other tasks' news too.
        Request::Beat(beat) => {
            let mut beat = link.try_call(Beat { detail: true, ..*beat }).await?;
            let unread = beat.detail.take().into_iter().flat_map(|detail| detail.unread);
            beat.inbox = unread.filter(|(id, _)| id.subject == Subject::Task(job.id)).count();
            beat.stop.clear();
            return Ok(json!(beat));
        }
        Request::Pending(pending) => {
            let wait = job.wait_for_news(job.family(), pending.timeout()).await?;
            let (tasks, mut updates): (Vec<_>, Vec<_>) =
                wait.tasks.into_iter().partition(|it| it.task.id == job.id);
            updates.retain(|it| it.task.status.has_ended() || it.task.is_held_up());
            return Ok(json!(Inbox { tasks, updates, ..Inbox::default() }));
        }
        Request::Wait(wait) => {
            wait.task_ids.iter().try_for_each(related)?;
            return job
                .wait_for_news(wait.task_ids.clone(), wait.timeout())
                .await
                .map(|it| json!(it));
        }
        Request::ListTasks(list) => {
            let tasks = link.call(list.clone()).await?;
            if tasks.iter().any(|task| task.id == job.id) {
                job.record(|entry| entry.is_unread = false).await;
            }
            return Ok(json!(
                tasks.iter().filter(|task| job.concerns(task.id)).collect::<Vec<_>>()
            ));
        }
        Request::Delegate(delegate) => {
            delegate.depends_on.iter().flatten().try_for_each(related)?;
            delegate.follows.iter().try_for_each(related)?;
            if let Some(Base::Change(id)) = delegate.base.as_deref().map(Base::of) {
                related(&id)?;
            }
            related(delegate.parent_task.get_or_insert(job.id))?;
            let task = link.send(call).await?;
            job.record(|entry| {
                entry.children.extend(serde_json::from_value::<TaskId>(task["id"].clone()))
            })
            .await;
            return Ok(task);
        }
        Request::Update(update) if update.task_id == job.id => {
            update.attempt = Some(job.entry().attempt);
            if let Some(status @ (TaskStatus::Done | TaskStatus::Failed)) = update.status {
                return hold_outcome(job, status, update.clone()).await;
            } else if update.status == Some(TaskStatus::InputRequired) {
                let task = link.send(call).await?;
                job.record(|entry| entry.has_asked = true).await;
                return Ok(task);
            } else if link.is_away() && update.files.is_none() && update.to_agent.is_none() {
                if let Some(note) = &update.note {
                    job.add_note(note).await;
                }
                return Ok(json!({"id": job.id, "status": TaskStatus::InProgress}));
            }
        }
        Request::Update(update) => related(&update.task_id)?,
        Request::GetTask(get) if get.task_id == job.id && get.offset.is_none() => {
            let task = job.read_or_recall(get.peek).await?.detail;
            job.show(std::slice::from_ref(&task)).await;
            return Ok(job.briefed(task));
        }
        Request::GetTask(get) if job.follows(get.task_id).await => {}
        Request::GetTask(get) => {
            related(&get.task_id)?;
            let task = link.call(get.clone()).await?;
            job.show(std::slice::from_ref(&task)).await;
            return Ok(if task.task.id == job.id { job.briefed(task) } else { json!(task) });
        }
        Request::AppendLog(_) => {
            return Err(Error::forbidden("The worker writes the log. Print what belongs there."));
        }
        Request::Ack(ack) => return link.try_call(ack.clone()).await.map(|it| json!(it)),
        Request::ListAgents(_) | Request::SendMessage(_) => {}
    }
    link.send(call).await
}

/// An outcome goes to the hub when the run has ended, together with the patch and the usage.
async fn hold_outcome(job: &Job, status: TaskStatus, update: Update) -> Result<Value, Error> {
    let result = update.result.as_deref().or(update.note.as_deref()).unwrap_or_default().to_owned();
    let rest = Update { status: Some(TaskStatus::InProgress), result: None, ..update };
    // An outage must not cost the outcome, or the model's apology would be taken for it.
    let files = rest.files.clone().unwrap_or_default();
    let mut task = match job.worker.link.try_call(rest.clone()).await {
        Err(error) if error.kind == ErrorKind::Unavailable => {
            if let Some(note) = &rest.note {
                job.add_note(note).await;
            }
            json!({"id": job.id})
        }
        sent => json!(sent?.value),
    };
    task["status"] = json!(status);
    task["result"] = json!(result);
    task["notice"] = "End your turn now. The sender gets this outcome when you have.".into();
    job.record(|entry| (entry.verdict, entry.files) = (Some(Outcome { status, result }), files))
        .await;
    Ok(task)
}

async fn upload(State(job): State<Arc<Job>>, RawQuery(query): RawQuery, body: Body) -> Response {
    let route = format!("/api/files?{}", query.unwrap_or_default());
    let request = job.worker.rest.request(reqwest::Method::POST, &route);
    pass_on(request.body(reqwest::Body::wrap_stream(body.into_data_stream()))).await
}

async fn download(State(job): State<Arc<Job>>, Path(id): Path<String>) -> Response {
    let tasks = job.read_all(&job.family()).await;
    let is_attached = |id: &FileId| {
        tasks.iter().flatten().flat_map(|it| it.task.all_files()).any(|file| file.id == *id)
    };
    match id.parse().ok().filter(is_attached) {
        Some(id) => {
            pass_on(job.worker.rest.request(reqwest::Method::GET, &format!("/api/files/{id}")))
                .await
        }
        None => (StatusCode::NOT_FOUND, Json(tasks.err().unwrap_or(Error::file_not_found(id))))
            .into_response(),
    }
}

async fn pass_on(request: reqwest::RequestBuilder) -> Response {
    match request.send().await {
        Ok(response) => {
            (response.status(), Body::from_stream(response.bytes_stream())).into_response()
        }
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, Json(Error::unavailable("The hub is away.")))
            .into_response(),
    }
}
