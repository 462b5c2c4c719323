//! Waits that outlive their request. A client with MCP's Tasks extension polls such a wait in the
//! background and starts a model's turn when it ends, so the agent is woken with nothing installed.
//! The waits are stored, so they outlast a restart of the client or of the hub.

use std::{sync::Arc, time::Duration};

use bridge_access::Secret;
use bridge_core::{Command, StoredWait, WaitEnd};
use bridge_protocol::{
    Error, ErrorKind, Method, Request, Seconds, TaskId,
    params::{Pending, Wait},
    tools::{self, Output, Presenter},
};
use serde_json::json;
use uuid::Uuid;

use super::{fetch, heartbeat};
use crate::{
    connection::{Connection, Kind, Peer},
    hub::Hub,
};

/// Stores the wait of a request that would have to wait, and returns the wait with its secret id.
/// Returns `None` for a request that can be answered at once.
pub(crate) async fn open(
    hub: &Hub,
    connection: &Arc<Connection>,
    request: &Request,
) -> Result<Option<(Secret, StoredWait)>, Error> {
    let Some(task_ids) = awaited_tasks(request) else { return Ok(None) };
    // If this check finds news, the call itself runs next and must be interrupted by the same news.
    let interrupted_by = connection.state().interrupted_by;
    if result_if_over(hub, connection, &task_ids).await?.is_some() {
        connection.state().interrupted_by = interrupted_by;
        return Ok(None);
    }
    heartbeat::record_work(hub, connection);
    let wait =
        StoredWait { connection: connection.id, task_ids, opened_at: crate::now(), end: None };
    let secret = Secret::generate("");
    save(hub, &connection.peer, secret.reveal(), &wait).await?;
    Ok(Some((secret, wait)))
}

/// Returns the wait, and ends it first if there is news. Polling is a heartbeat but no sign of work.
pub(crate) async fn poll(hub: &Hub, peer: &Peer, secret: &str) -> Result<StoredWait, Error> {
    let mut wait = find(peer, secret).await?;
    if wait.end.is_some() {
        return Ok(wait);
    }
    let connection = hub.publisher.connections.open(wait.connection, Kind::Requests, peer);
    hub.record_heartbeat(&connection).await?;
    let mut read = Vec::new();
    let end = match result_if_over(hub, &connection, &wait.task_ids).await {
        Ok(None) => return Ok(wait),
        Ok(Some(output)) => {
            read = output.read().to_vec();
            let inbox = heartbeat::reply(hub, &connection, false).await;
            WaitEnd::Result { text: output.finish(inbox.as_ref().ok()), is_error: false }
        }
        Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
        Err(error) => WaitEnd::Result { text: tools::failure(&error), is_error: true },
    };
    wait.end = Some(end);
    save(hub, peer, secret, &wait).await?;
    fetch::acknowledge(hub, &connection, read).await;
    Ok(wait)
}

pub(crate) async fn cancel(hub: &Hub, peer: &Peer, secret: &str) -> Result<(), Error> {
    let mut wait = find(peer, secret).await?;
    wait.end.get_or_insert(WaitEnd::Cancelled);
    save(hub, peer, secret, &wait).await
}

/// The tasks that a request waits for, where an empty list stands for the whole inbox. Returns
/// `None` if the request does not wait.
fn awaited_tasks(request: &Request) -> Option<Vec<TaskId>> {
    if request.wait().is_zero() {
        return None;
    }
    match request {
        Request::Wait(params) => (!params.task_ids.is_empty()).then(|| params.task_ids.clone()),
        Request::Pending(_) => Some(Vec::new()),
        Request::Register(_)
        | Request::Beat(_)
        | Request::UpdateStatus(_)
        | Request::ListAgents(_)
        | Request::SendMessage(_)
        | Request::Delegate(_)
        | Request::Update(_)
        | Request::ListTasks(_)
        | Request::GetTask(_)
        | Request::Ack(_)
        | Request::AppendLog(_) => None,
    }
}

async fn result_if_over(
    hub: &Hub,
    connection: &Arc<Connection>,
    task_ids: &[TaskId],
) -> Result<Option<Output>, Error> {
    let present = |method, reply| Presenter::of(method).present(reply, connection.agent().ok());
    if task_ids.is_empty() {
        let params = Pending { peek: true, ..Pending::default() };
        let inbox = fetch::pending(hub, connection, params).await?;
        return Ok(inbox.has_anything_new().then(|| present(Method::Pending, json!(inbox))));
    }
    let timeout_seconds = Some(Seconds(Duration::ZERO));
    let params = Wait { task_ids: task_ids.into(), timeout_seconds, peek: true };
    let waited = fetch::wait(hub, connection, params).await?;
    Ok((!waited.timed_out).then(|| present(Method::Wait, json!(waited))))
}

async fn find(peer: &Peer, secret: &str) -> Result<StoredWait, Error> {
    let id = key(peer, secret);
    let wait = peer.grant.readers.read(move |db| db.stored_wait(id)).await?;
    wait.ok_or_else(|| Error::invalid_params("There is no such MCP task. Call task_wait again."))
}

async fn save(hub: &Hub, peer: &Peer, secret: &str, wait: &StoredWait) -> Result<(), Error> {
    hub.writer
        .submit_as(&peer.grant, Command::KeepWait(key(peer, secret), wait.clone()))
        .await
        .map(drop)
}

/// The key under which a wait is stored. Like a session's id, it is useless under another token.
fn key(peer: &Peer, secret: &str) -> Uuid {
    peer.connection_id(&format!("wait:{secret}")).0
}
