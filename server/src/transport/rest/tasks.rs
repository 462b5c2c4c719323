//! `/api/tasks`. Reading here leaves no read receipt, and writing here is a person's doing.

use axum::{
    Extension, Json,
    body::Body,
    extract::{Path, State},
    http::{StatusCode, Uri},
};
use bridge_access::Grant;
use bridge_protocol::{
    Error, HistoryEntry, Method, Parameters, Reply, Task, TaskDetail, TaskId,
    params::{ReadHistory, SearchTasks},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{confinement, openapi::Query};
use crate::{
    hub::Hub,
    operations,
    store::TaskFilter,
    transport::http::{Failure, arguments, query},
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

/// The tasks, newest first. An agent's token sees only those of its agents.
#[utoipa::path(get, path = "/api/tasks", params(Query<SearchTasks>), responses(
    (status = OK, body = TaskPage, description = "A page of tasks"),
))]
pub(super) async fn list_tasks(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    uri: Uri,
) -> Result<Json<TaskPage>, Failure> {
    let search = SearchTasks::parse(query(&uri))?;
    let filter = TaskFilter { search, party: None, owner: confinement(&grant) };
    let page = hub.readers.search(filter).await?;
    let next = page.next(|task| task.id);
    Ok(Json(TaskPage { count: page.entries.len(), tasks: page.entries, next }))
}

/// One task, with its notes.
#[utoipa::path(get, path = "/api/tasks/{id}", params(("id" = String, Path)), responses(
    (status = OK, body = TaskDetail, description = "The task"),
))]
pub(super) async fn get_task(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    Path(id): Path<String>,
) -> Result<Json<TaskDetail>, Failure> {
    let task = readable(&hub, &grant, id.parse()?).await?;
    Ok(Json(hub.readers.read(|db| db.detail(task, None)).await?))
}

/// A task's history, oldest first.
#[utoipa::path(get, path = "/api/tasks/{id}/events", params(("id" = String, Path), Query<ReadHistory>), responses(
    (status = OK, body = HistoryPage, description = "A page of its history"),
))]
pub(super) async fn task_history(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    Path(id): Path<String>,
    uri: Uri,
) -> Result<Json<HistoryPage>, Failure> {
    let id = readable(&hub, &grant, id.parse()?).await?.id;
    let after = ReadHistory::parse(query(&uri))?.after.unwrap_or(0);
    let page = hub.readers.read(move |db| db.history(id, after)).await?;
    let next = page.next(|entry| entry.seq);
    Ok(Json(HistoryPage { count: page.entries.len(), events: page.entries, next }))
}

/// Delegates a task as a person. Operators only.
#[utoipa::path(post, path = "/api/tasks", responses(
    (status = CREATED, body = Task, description = "The new task"),
))]
pub(super) async fn delegate_task(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    body: Body,
) -> Result<(StatusCode, Json<Reply>), Failure> {
    let call = Method::Delegate.parse(arguments(body).await?.into());
    Ok((StatusCode::CREATED, Json(operations::operate(&hub, &grant, call).await?)))
}

/// Does to any task what its sender could. Operators only.
#[utoipa::path(patch, path = "/api/tasks/{id}", params(("id" = String, Path)), responses(
    (status = OK, body = Task, description = "The task as it now stands"),
))]
pub(super) async fn update_task(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    Path(id): Path<String>,
    body: Body,
) -> Result<Json<Reply>, Failure> {
    let mut arguments = arguments(body).await?;
    arguments.insert("task_id".into(), id.into());
    Ok(Json(operations::operate(&hub, &grant, Method::Update.parse(arguments.into())).await?))
}

/// Removes a task's texts and files for good, and cancels it if it is open. Operators only.
#[utoipa::path(post, path = "/api/tasks/{id}/purge", params(("id" = String, Path)), responses(
    (status = OK, body = Task, description = "What is left of the task"),
))]
pub(super) async fn purge_task(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    Path(id): Path<String>,
) -> Result<Json<Reply>, Failure> {
    operations::require_operator(&grant)?;
    Ok(Json(operations::purge(&hub, &grant, id.parse()?).await?))
}

async fn readable(hub: &Hub, grant: &Grant, id: TaskId) -> Result<Task, Error> {
    let owner = confinement(grant);
    let read = hub.readers.read(move |db| {
        let record = db.task(id)?.ok_or_else(|| Error::task_not_found(id))?;
        match owner {
            Some(owner) if !db.is_party(&owner, &record)? => Err(Error::not_yours(id)),
            _ => db.show(record),
        }
    });
    read.await
}
