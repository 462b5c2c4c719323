//! Carries out an operation, whichever transport it came by: a write goes to the writer, and a read
//! to the store.

mod fetch;
pub(crate) mod standing;
mod tool;

use std::sync::Arc;

use bridge_access::{Grant, Role};
use bridge_core::{Caller, Command, Retry};
use bridge_protocol::{
    Agent, AgentId, Call, Error, Heartbeat, HeartbeatDetail, News, Reply, Request, Subject, Task,
    TaskId, Title,
    params::{Delegate, ListAgents, ListTasks, SearchTasks},
};
use sha2::{Digest, Sha256};

pub(crate) use tool::call_tool;

use crate::{
    connection::Connection,
    hub::Hub,
    store::{Page, TaskFilter},
};

/// An operation by an agent's connection.
pub(crate) async fn call(
    hub: &Hub,
    connection: &Arc<Connection>,
    call: Call,
) -> Result<Reply, Error> {
    let method = call.request.method();
    let reply = dispatch(hub, connection, call).await;
    hub.audience.metrics.answered(method, reply.as_ref().err().map(|error| error.kind));
    reply
}

/// A write by a person. A wrong role is reported before anything wrong with the call.
pub(crate) async fn operate(
    hub: &Hub,
    grant: &Grant,
    call: Result<Call, Error>,
) -> Result<Reply, Error> {
    require_operator(grant)?;
    let call = call?;
    let retry = retry(call.idempotency_key, &call.request);
    let command = match call.request {
        Request::Delegate(params) => delegation(hub, None, params).await,
        Request::Update(params) => Command::Update(params.into()),
        _ => return Err(Error::forbidden("Only an agent can do this.")),
    };
    let caller = Caller::Operator(grant.name.to_string());
    hub.writer.submit_as(caller, once(retry, command)).await.map(answer)
}

/// Returns once the bytes are gone from the disk too.
pub(crate) async fn purge(hub: &Hub, grant: &Grant, task: TaskId) -> Result<Reply, Error> {
    let dependents = hub.readers.read(move |db| db.tasks_naming(task)).await?;
    let (caller, command) =
        (Caller::Operator(grant.name.to_string()), Command::Purge { task, dependents });
    let reply = hub.writer.submit_as(caller, command).await.map(answer)?;
    hub.blobs.sweep().await?;
    hub.readers.scrub().await?;
    Ok(reply)
}

pub(crate) fn require_operator(grant: &Grant) -> Result<(), Error> {
    match grant.role {
        Role::Operator => Ok(()),
        role => Err(Error::forbidden(format!(
            "This takes an operator's token; yours is for the role {role}."
        ))),
    }
}

pub(crate) async fn agents(hub: &Hub, filter: ListAgents) -> Result<Page<Agent>, Error> {
    let page = hub.readers.read(move |db| db.agents(&filter)).await?;
    Ok(page.map(|record| hub.audience.connections.freshen(record)))
}

async fn dispatch(hub: &Hub, connection: &Arc<Connection>, call: Call) -> Result<Reply, Error> {
    let Call { request, idempotency_key } = call;
    let _calling = connection.begin_call()?;
    // A registration says for itself who the connection is.
    if !matches!(request, Request::Register(_)) || connection.peer.enrolment.is_some() {
        hub.attend(connection).await?;
    }
    if shows_work(&request) {
        note_work(hub, connection);
    }
    let retry = retry(idempotency_key, &request);
    let command = match request {
        Request::Register(params) => connection.registration(params, false)?,
        Request::UpdateStatus(params) => Command::UpdateStatus(params),
        Request::Delegate(params) => delegation(hub, connection.agent().ok(), params).await,
        Request::Update(params) => Command::Update(params.into()),
        Request::SendMessage(params) => Command::Message(params),
        Request::Ack(params) => Command::Acknowledge(params.ids),

        Request::Beat(beat) => {
            return heartbeat(hub, connection, beat.detail).await.map(Reply::Beat);
        }
        Request::ListAgents(params) => {
            return agents(hub, params).await.map(|page| Reply::ListAgents(page.entries));
        }
        Request::ListTasks(params) => {
            return tasks(hub, connection, params).await.map(Reply::ListTasks);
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
    hub.writer.submit(connection, once(retry, command)).await.map(answer)
}

/// What a program sends by itself, to stay connected or to learn of work, renews no lease.
fn shows_work(request: &Request) -> bool {
    match request {
        Request::Beat(beat) => beat.working,
        Request::ListAgents(list) => !list.live,
        Request::Pending(pending) => !pending.peek,
        Request::GetTask(get) => !get.peek,
        Request::Register(_) | Request::UpdateStatus(_) | Request::Ack(_) => false,
        _ => true,
    }
}

fn note_work(hub: &Hub, connection: &Connection) {
    if let Ok(agent) = connection.agent() {
        hub.audience.signs_of_work.insert(agent, crate::now());
    }
}

/// Asks the model, if there is one, before the command is queued: the writer never waits for it.
async fn delegation(hub: &Hub, sender: Option<AgentId>, mut params: Delegate) -> Command {
    if let (Some(model), Some(filter), None) =
        (&hub.config.router, params.candidates(), params.prefer)
        && let Ok(candidates) = agents(hub, filter).await
    {
        params.prefer = model.pick(&params, sender, &candidates.entries).await;
    }
    Command::Delegate(params.into())
}

async fn heartbeat(hub: &Hub, connection: &Connection, detail: bool) -> Result<Heartbeat, Error> {
    let me = connection.agent()?;
    let unread = hub.readers.read(move |db| db.all_unread(me)).await?;
    let stop = unread.iter().filter_map(|unread| match (unread.news, unread.subject) {
        (News::Withdrawn, Subject::Task(id)) => Some(id),
        _ => None,
    });
    let (inbox, stop) = (unread.len(), stop.collect());
    let detail = detail.then(|| HeartbeatDetail {
        unread: unread.iter().map(|unread| (unread.id(), unread.news)).collect(),
        lease_seconds: hub.config.lease.as_secs_f64(),
    });
    Ok(Heartbeat { status: "ok".into(), timestamp: crate::now(), inbox, stop, detail })
}

async fn tasks(hub: &Hub, connection: &Connection, params: ListTasks) -> Result<Vec<Task>, Error> {
    let ListTasks { role, status, limit, after } = params;
    let search = SearchTasks { status, limit, after, ..SearchTasks::default() };
    let filter = TaskFilter { search, party: Some((connection.agent()?, role)), owner: None };
    Ok(hub.readers.read(move |db| db.tasks(&filter)).await?.entries)
}

fn retry(key: Option<Title>, request: &Request) -> Option<Retry> {
    let key = key?;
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

fn answer(reply: Option<Reply>) -> Reply {
    reply.expect("the rules answer every operation")
}
