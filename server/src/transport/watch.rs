//! `/ws`: a snapshot, and then every change.

use std::{convert::Infallible, io, time::Duration};

use axum::{
    Extension,
    extract::{Request, State},
    response::Response,
};
use bridge_protocol::params::{ListAgents, PageSize, SearchTasks};
use serde_json::json;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, sleep, timeout};

use super::{
    http::HttpError,
    websocket::{self, Close, PING, Receiver, Sender, TEXT},
};
use crate::{
    grant::Grant,
    hub::Hub,
    store::TaskFilter,
    watchers::{Entry, Watcher},
};

/// A change after a quiet time goes out at once. The changes that follow within this time share one write.
const WRITE_INTERVAL: Duration = Duration::from_millis(20);
/// A watcher sends nothing but pongs, so its messages can be kept small.
const MESSAGE_BYTES: usize = 4 << 10;

pub(super) async fn upgrade(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    request: Request,
) -> Result<Response, HttpError> {
    websocket::accept(request, None, grant.account.clone(), MESSAGE_BYTES, |receiver, sender| {
        serve(hub, grant, receiver, sender)
    })
}

async fn serve(hub: Hub, grant: Grant, receiver: Receiver, sender: Sender) {
    tokio::select! {
        Err(error) = write(&hub, &grant, &sender) => tracing::debug!("closing a watcher: {error}"),
        () = until_gone(receiver, hub.config.heartbeat_timeout) => {}
        () = grant.revoked.cancelled() => {}
        () = hub.stopping.cancelled() => {}
    }
    sender.close(Close::away()).await;
}

/// Returns when the watcher has left or fallen silent.
async fn until_gone(mut receiver: Receiver, heartbeat_timeout: Duration) {
    while let Ok(Ok(_)) = timeout(heartbeat_timeout, receiver.next()).await {}
}

async fn write(hub: &Hub, grant: &Grant, sender: &Sender) -> anyhow::Result<Infallible> {
    // Adding the watcher before the snapshot is read keeps a change from falling between the two.
    let watcher = hub.publisher.watchers.add(grant);
    let period = hub.config.heartbeat_timeout / 3;
    let mut pings = interval_at(Instant::now() + period, period);
    pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let (seq, snapshot) = snapshot(hub, grant).await?;
        let reservation = grant.account.hold(snapshot.len());
        sender.send([(TEXT, snapshot)]).await?;
        drop(reservation);
        write_changes(&watcher, seq, &mut pings, sender).await?;
        sleep(WRITE_INTERVAL).await;
    }
}

/// Sends pings, and the changes after event `seq`. Returns when the watcher needs a new snapshot.
async fn write_changes(
    watcher: &Watcher,
    seq: i64,
    pings: &mut Interval,
    sender: &Sender,
) -> io::Result<()> {
    loop {
        let entries = tokio::select! {
            entries = watcher.outbox.take_all() => entries,
            _ = pings.tick() => {
                sender.send([(PING, "")]).await?;
                continue;
            }
        };
        let Ok(entries) = entries else { return Ok(()) };
        let mut is_stale = false;
        let frames = entries.filter_map(|entry| match entry {
            Entry::Change(change) if change.seq <= seq => None,
            Entry::Change(change) | Entry::Log(change) => Some((TEXT, change.text())),
            Entry::Stale => {
                is_stale = true;
                None
            }
        });
        sender.send(frames).await?;
        if is_stale {
            return Ok(());
        }
        sleep(WRITE_INTERVAL).await;
    }
}

/// Reads the largest page of agents, the newest tasks and the statistics, all as of one event.
/// Returns that event's number and the message.
async fn snapshot(hub: &Hub, grant: &Grant) -> anyhow::Result<(i64, String)> {
    let reader = grant.reader();
    let read = grant.readers.read(|db| {
        let agents = db.agents(
            &reader.principal.scope,
            &ListAgents { limit: PageSize::LARGEST, ..ListAgents::default() },
        )?;
        let stats = db.stats(&reader)?;
        let tasks = db.tasks(&TaskFilter::new(reader, SearchTasks::default()))?;
        Ok((db.head()?.counters.last_seq, stats, agents.entries, tasks.entries))
    });
    let (seq, stats, agents, tasks) = read.await?;
    let agents: Vec<_> =
        agents.into_iter().map(|it| hub.publisher.connections.with_last_heartbeat(it)).collect();
    let data = json!({"agents": agents, "tasks": tasks, "stats": stats});
    Ok((seq, json!({"type": "snapshot", "data": data, "seq": seq}).to_string()))
}
