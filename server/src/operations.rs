//! Carries out an operation, whichever transport it came by. A write goes to the writer, and a read
//! goes to the store.

mod fetch;
mod heartbeat;
pub(crate) mod stored_wait;
mod tool;

use std::sync::Arc;

use bridge_core::{Command, Retry};
use bridge_protocol::{
    Agent, AgentId, Call, Error, Reply, Request, Task, TaskId, Title,
    params::{Delegate, ListAgents, ListTasks, SearchTasks},
};
use sha2::{Digest, Sha256};
use tracing::{Instrument, Span};

pub(crate) use tool::call_tool;

use crate::{
    connection::Connection,
    grant::Grant,
    hub::Hub,
    store::{Page, TaskFilter},
};

/// Runs an operation for an agent's connection.
pub(crate) async fn call(
    hub: &Hub,
    connection: &Arc<Connection>,
    call: Call,
) -> Result<Reply, Error> {
    let method = call.request.method();
    let span = span_of(&call.request);
    let reply = dispatch(hub, connection, call).instrument(span).await;
    hub.publisher.metrics.answered(method, reply.as_ref().err().map(|error| error.kind));
    reply
}

/// Runs a write for a person. `call` may hold an error from parsing, because a wrong role is
/// reported before anything that is wrong with the call.
pub(crate) async fn call_as_person(
    hub: &Hub,
    grant: &Grant,
    call: Result<Call, Error>,
) -> Result<Reply, Error> {
    grant.require_person()?;
    let Call { request, idempotency_key } = call?;
    let span = span_of(&request);
    let retry = retry(idempotency_key, &request);
    let command = match request {
        Request::Delegate(params) => delegation(hub, grant, None, params).await,
        Request::Update(params) => Command::Update(params.into()),
        Request::Register(_)
        | Request::Beat(_)
        | Request::UpdateStatus(_)
        | Request::ListAgents(_)
        | Request::SendMessage(_)
        | Request::ListTasks(_)
        | Request::GetTask(_)
        | Request::Wait(_)
        | Request::Pending(_)
        | Request::Ack(_)
        | Request::AppendLog(_) => return Err(Error::forbidden("Only an agent can do this.")),
    };
    hub.writer.submit_as(grant, once(retry, command)).instrument(span).await.map(expect_reply)
}

/// Removes a task's texts and files. Returns once their bytes are gone from the disk too.
pub(crate) async fn purge(hub: &Hub, grant: &Grant, task: TaskId) -> Result<Reply, Error> {
    let reader = grant.reader();
    let dependents = grant
        .readers
        .read(move |db| db.task_for(&reader, task).and_then(|_| db.tasks_naming(task)))
        .await?;
    let reply = hub.writer.submit_as(grant, Command::Purge { task, dependents }).await?;
    hub.blobs.sweep().await?;
    hub.readers.scrub().await?;
    Ok(expect_reply(reply))
}

pub(crate) async fn list_agents(
    hub: &Hub,
    grant: &Grant,
    filter: ListAgents,
) -> Result<Page<Agent>, Error> {
    let scope = grant.principal.scope.clone();
    let page = grant.readers.read(move |db| db.agents(&scope, &filter)).await?;
    Ok(page.map(|record| hub.publisher.connections.with_last_heartbeat(record)))
}

/// The span for work on one task. Its level is ERROR so that every logged failure names the task.
pub(crate) fn task_span(id: TaskId) -> Span {
    tracing::error_span!("task", %id)
}

async fn dispatch(hub: &Hub, connection: &Arc<Connection>, call: Call) -> Result<Reply, Error> {
    let Call { request, idempotency_key } = call;
    let grant = &connection.peer.grant;
    let _in_progress = connection.begin_call()?;
    // A registration decides who the connection is, so no earlier agent is revived for it.
    if !matches!(request, Request::Register(_)) || connection.peer.url_registration.is_some() {
        hub.record_heartbeat(connection).await?;
    }
    if heartbeat::shows_work(&request) {
        heartbeat::record_work(hub, connection);
    }
    let retry = retry(idempotency_key, &request);
    let command = match request {
        Request::Register(params) => connection.registration(params, false).await?,
        Request::UpdateStatus(params) => Command::UpdateStatus(params),
        Request::Delegate(params) => delegation(hub, grant, connection.agent().ok(), params).await,
        Request::Update(params) => Command::Update(params.into()),
        Request::SendMessage(params) => Command::Message(params),
        Request::Ack(params) => Command::Acknowledge(params.ids),
        Request::AppendLog(params) => {
            // Its lines' numbers make it safe to repeat, so it needs no receipt.
            return hub
                .writer
                .submit(connection, Command::AppendLog(params))
                .await
                .map(expect_reply);
        }

        Request::Beat(params) => {
            return heartbeat::reply(hub, connection, params.detail).await.map(Reply::Beat);
        }
        Request::ListAgents(params) => {
            return list_agents(hub, grant, params)
                .await
                .map(|page| Reply::ListAgents(page.entries));
        }
        Request::ListTasks(params) => {
            return list_tasks(connection, params).await.map(Reply::ListTasks);
        }
        Request::GetTask(params) => {
            return fetch::task(hub, connection, params).await.map(Reply::GetTask);
        }
        Request::Wait(params) => {
            return fetch::wait(hub, connection, params).await.map(Reply::Wait);
        }
        Request::Pending(params) => {
            return fetch::pending(hub, connection, params).await.map(Reply::Pending);
        }
    };
    hub.writer.submit(connection, once(retry, command)).await.map(expect_reply)
}

/// A new task has no id yet. The writer logs its id when it creates the task.
fn span_of(request: &Request) -> Span {
    match request {
        Request::Update(params) => task_span(params.task_id),
        Request::GetTask(params) => task_span(params.task_id),
        Request::AppendLog(params) => task_span(params.task_id),
        Request::Wait(params) => {
            let ids: Vec<_> = params.task_ids.iter().map(TaskId::to_string).collect();
            tracing::error_span!("task", id = %ids.join(","))
        }
        Request::Register(_)
        | Request::Beat(_)
        | Request::UpdateStatus(_)
        | Request::ListAgents(_)
        | Request::SendMessage(_)
        | Request::Delegate(_)
        | Request::ListTasks(_)
        | Request::Pending(_)
        | Request::Ack(_) => Span::none(),
    }
}

/// Builds the command for a new task. If a model routes tasks, it is asked here, before the command
/// is queued, so that the writer never waits for the network.
async fn delegation(
    hub: &Hub,
    grant: &Grant,
    sender: Option<AgentId>,
    mut params: Delegate,
) -> Command {
    if let Some(model) = &hub.config.router
        && params.prefer.is_none()
        && let Some(filter) = params.candidates()
        && let Ok(mut candidates) = list_agents(hub, grant, filter).await
    {
        candidates
            .entries
            .retain(|agent| agent.is_open_to(&grant.principal.owner, &grant.principal.token));
        params.prefer = model.pick(&params, sender, &candidates.entries).await;
    }
    Command::Delegate(params.into())
}

async fn list_tasks(
    connection: &Connection,
    ListTasks { role, status, since, limit, after }: ListTasks,
) -> Result<Vec<Task>, Error> {
    let search = SearchTasks { status, since, limit, after, ..SearchTasks::default() };
    let filter = TaskFilter { reader: connection.reader()?, search, role };
    Ok(connection.readers().read(move |db| db.tasks(&filter)).await?.entries)
}

fn retry(idempotency_key: Option<Title>, request: &Request) -> Option<Retry> {
    let key = idempotency_key?;
    let hash = Sha256::new().chain_update(request.method().name());
    let hash = hash.chain_update(request.intent().to_string()).finalize();
    Some(Retry { key, fingerprint: hex::encode(&hash[..16]) })
}

fn once(retry: Option<Retry>, command: Command) -> Command {
    match retry {
        Some(retry) => Command::Once(retry, command.into()),
        None => command,
    }
}

fn expect_reply(reply: Option<Reply>) -> Reply {
    reply.expect("the rules answer every operation")
}
