//! Every call is a heartbeat, which keeps an agent online. Only some calls are also a sign of work,
//! which renews the leases on the agent's tasks.

use bridge_protocol::{Error, Heartbeat, HeartbeatDetail, News, Request, Subject};

use crate::{connection::Connection, hub::Hub};

/// A call that a program sends by itself, to stay connected or to learn of work, shows no work.
pub(super) fn shows_work(request: &Request) -> bool {
    match request {
        Request::Beat(params) => params.working,
        Request::ListAgents(params) => !params.live,
        Request::Pending(params) => !params.peek,
        Request::GetTask(params) => !params.peek,
        Request::Register(_) | Request::UpdateStatus(_) | Request::Ack(_) => false,
        Request::SendMessage(_)
        | Request::Delegate(_)
        | Request::Update(_)
        | Request::ListTasks(_)
        | Request::Wait(_)
        | Request::AppendLog(_) => true,
    }
}

pub(super) fn record_work(hub: &Hub, connection: &Connection) {
    if let Ok(agent) = connection.agent() {
        hub.publisher.worked_at.insert(agent, crate::now());
    }
}

/// Tells an agent how much it has not read, and which tasks it must stop working on.
pub(super) async fn reply(
    hub: &Hub,
    connection: &Connection,
    wants_detail: bool,
) -> Result<Heartbeat, Error> {
    let me = connection.agent()?;
    let unread = hub.publisher.inboxes.unread(me, connection.readers()).await?;
    let withdrawn = unread.iter().filter(|entry| entry.news == News::Withdrawn);
    let stop = withdrawn.filter_map(|entry| match entry.subject {
        Subject::Task(id) => Some(id),
        Subject::Message(_) => None,
    });
    let detail = wants_detail.then(|| HeartbeatDetail {
        unread: unread.iter().map(|entry| (entry.id(), entry.news)).collect(),
        lease_seconds: hub.config.lease.as_secs_f64(),
    });
    let (inbox, stop) = (unread.len(), stop.collect());
    Ok(Heartbeat { status: "ok".into(), timestamp: crate::now(), inbox, stop, detail })
}
