//! `/api/tasks`. A read here leaves no read receipt, and a write here is made as a person.

use axum::{
    Extension, Json,
    body::Body,
    extract::{Path, State},
    http::{StatusCode, Uri},
};
use bridge_protocol::{
    HistoryEntry, LogPage, Method, Parameters, Reply, Task, TaskDetail, TaskId,
    params::{ReadHistory, ReadLog, SearchTasks},
};
use serde::Serialize;
use tracing::Instrument;
use utoipa::ToSchema;

use super::openapi::Query;
use crate::{
    grant::Grant,
    hub::Hub,
    operations::{self, task_span},
    store::{Snapshot, TaskFilter},
    transport::http::{HttpError, arguments, query},
};

#[derive(Serialize, ToSchema)]
pub(super) struct TaskPage {
    tasks: Vec<Task>,
    /// The entries in this page.
    count: usize,
    /// What to pass as `after`, while there are more.
    next: Option<TaskId>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct HistoryPage {
    events: Vec<HistoryEntry>,
    count: usize,
    next: Option<i64>,
}

/// The tasks, newest first. An agent's token sees only those of its agents, and a member's those of its owner.
#[utoipa::path(get, path = "/api/tasks", params(Query<SearchTasks>), responses(
    (status = OK, body = TaskPage, description = "A page of tasks"),
))]
pub(super) async fn list_tasks(
    Extension(grant): Extension<Grant>,
    uri: Uri,
) -> Result<Json<TaskPage>, HttpError> {
    let search = SearchTasks::parse(query(&uri))?;
    let filter = TaskFilter::new(grant.reader(), search);
    let page = grant.readers.search(filter).await?;
    let next = page.next(|task| task.id);
    Ok(Json(TaskPage { count: page.entries.len(), tasks: page.entries, next }))
}

/// One task, with its notes.
#[utoipa::path(get, path = "/api/tasks/{id}", params(("id" = String, Path)), responses(
    (status = OK, body = TaskDetail, description = "The task"),
))]
pub(super) async fn get_task(
    Extension(grant): Extension<Grant>,
    Path(id): Path<String>,
) -> Result<Json<TaskDetail>, HttpError> {
    let (id, reader) = (id.parse()?, grant.reader());
    let query = move |db: Snapshot| db.with_log(db.detail(db.task_for(&reader, id)?, None)?);
    Ok(Json(grant.readers.read(query).instrument(task_span(id)).await?))
}

/// A task's history, oldest first.
#[utoipa::path(get, path = "/api/tasks/{id}/events", params(("id" = String, Path), Query<ReadHistory>), responses(
    (status = OK, body = HistoryPage, description = "A page of its history"),
))]
pub(super) async fn task_history(
    Extension(grant): Extension<Grant>,
    Path(id): Path<String>,
    uri: Uri,
) -> Result<Json<HistoryPage>, HttpError> {
    let (id, reader) = (id.parse()?, grant.reader());
    let params = ReadHistory::parse(query(&uri));
    let read = grant.readers.read(move |db| {
        db.task_for(&reader, id)?;
        db.history(id, params?.after.unwrap_or(0))
    });
    let page = read.instrument(task_span(id)).await?;
    let next = page.next(|entry| entry.seq);
    Ok(Json(HistoryPage { count: page.entries.len(), events: page.entries, next }))
}

/// What a task's runs said and did, oldest first.
#[utoipa::path(get, path = "/api/tasks/{id}/log", params(("id" = String, Path), Query<ReadLog>), responses(
    (status = OK, body = LogPage, description = "A page of its log"),
))]
pub(super) async fn task_log(
    Extension(grant): Extension<Grant>,
    Path(id): Path<String>,
    uri: Uri,
) -> Result<Json<LogPage>, HttpError> {
    let (id, reader) = (id.parse()?, grant.reader());
    let params = ReadLog::parse(query(&uri));
    let read = grant.readers.read(move |db| {
        db.task_for(&reader, id)?;
        db.log(id, params?.after.unwrap_or(0))
    });
    let page = read.instrument(task_span(id)).await?;
    let next = page.next(|line| line.seq);
    Ok(Json(LogPage { count: page.entries.len(), lines: page.entries, next }))
}

/// Delegates a task as a person. For members and operators.
#[utoipa::path(post, path = "/api/tasks", responses(
    (status = CREATED, body = Task, description = "The new task"),
))]
pub(super) async fn delegate_task(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    body: Body,
) -> Result<(StatusCode, Json<Reply>), HttpError> {
    let call = Method::Delegate.parse(arguments(body).await?.into());
    Ok((StatusCode::CREATED, Json(operations::call_as_person(&hub, &grant, call).await?)))
}

/// Does to a task what its sender could, or accepts it. A member reaches their own tasks and their agents'.
#[utoipa::path(patch, path = "/api/tasks/{id}", params(("id" = String, Path)), responses(
    (status = OK, body = Task, description = "The task as it now stands"),
))]
pub(super) async fn update_task(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    Path(id): Path<String>,
    body: Body,
) -> Result<Json<Reply>, HttpError> {
    let mut arguments = arguments(body).await?;
    arguments.insert("task_id".into(), id.into());
    Ok(Json(
        operations::call_as_person(&hub, &grant, Method::Update.parse(arguments.into())).await?,
    ))
}

/// Removes a task's texts and files for good, and cancels it if it is open. Operators only.
#[utoipa::path(post, path = "/api/tasks/{id}/purge", params(("id" = String, Path)), responses(
    (status = OK, body = Task, description = "What is left of the task"),
))]
pub(super) async fn purge_task(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    Path(id): Path<String>,
) -> Result<Json<Reply>, HttpError> {
    grant.require_operator()?;
    let id = id.parse()?;
    Ok(Json(operations::purge(&hub, &grant, id).instrument(task_span(id)).await?))
}
