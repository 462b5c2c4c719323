//! The reads that leave a read receipt, and that may first wait for something to read.

use std::{sync::Arc, time::Duration};

use bridge_core::{Command, Reader};
use bridge_protocol::{
    AgentId, Error, Inbox, InboxId, QuestionKind, TaskDetail, TaskId, Waited, limits,
    params::{GetTask, Pending, Wait},
    tools::skip_text,
};
use tokio::{sync::Notify, time::Instant};

use crate::{
    connection::Connection,
    error::shutting_down,
    hub::Hub,
    store::{self, Snapshot},
};

pub(super) async fn task(
    hub: &Hub,
    connection: &Arc<Connection>,
    GetTask { task_id, offset, peek }: GetTask,
) -> Result<TaskDetail, Error> {
    let (me, reader) = (connection.agent()?, connection.reader()?);
    let query =
        move |db: Snapshot| db.with_log(db.detail(db.task_for(&reader, task_id)?, Some(me))?);
    let mut detail = connection.readers().read(query).await?;
    skip_text(&mut detail.task, offset.unwrap_or(0) as usize);
    if !peek {
        let _reply = connection.peer.grant.account.hold(detail.weight());
        acknowledge(hub, connection, detail.inbox_id.into_iter().collect()).await;
    }
    Ok(detail)
}

pub(super) async fn wait(
    hub: &Hub,
    connection: &Arc<Connection>,
    params: Wait,
) -> Result<Waited, Error> {
    if params.task_ids.is_empty() {
        return Err(Error::invalid_params("`task_ids` must name at least one task."));
    }
    let ids: Arc<[TaskId]> = params.task_ids.as_slice().into();
    // Each piece of news interrupts only one wait, so an agent that leaves news unread can wait again.
    let seen = connection.state().interrupted_by;
    let query = move |db: Snapshot, reader: &Reader, me| {
        let unread = db.all_unread(me)?.into_iter().filter(|unread| unread.news.interrupts());
        let newest = unread.map(|unread| unread.serial).max().unwrap_or(0);
        let (waited, is_over) = read_awaited(db, &ids, reader, me)?;
        Ok(((waited, newest), is_over || newest > seen))
    };
    let ((mut waited, newest), is_over) =
        poll_until(hub, connection, &connection.interruptions, params.timeout(), query).await?;
    waited.timed_out = !is_over;
    connection.state().interrupted_by = newest.max(seen);
    if !params.peek {
        let _reply = connection.peer.grant.account.hold(weight(&waited.tasks));
        acknowledge(hub, connection, waited.tasks.iter().filter_map(|it| it.inbox_id).collect())
            .await;
    }
    Ok(waited)
}

pub(super) async fn pending(
    hub: &Hub,
    connection: &Arc<Connection>,
    params: Pending,
) -> Result<Inbox, Error> {
    let query = move |db: Snapshot, reader: &Reader, me| {
        let inbox = db.inbox(reader, me, params.include_read)?;
        let is_over = inbox.has_anything_new();
        Ok((inbox, is_over))
    };
    let (inbox, _) = poll_until(hub, connection, &connection.news, params.timeout(), query).await?;
    if !params.peek {
        let _reply =
            connection.peer.grant.account.hold(weight(&inbox.tasks) + weight(&inbox.updates));
        acknowledge(hub, connection, inbox.unread()).await;
    }
    Ok(inbox)
}

fn weight(tasks: &[TaskDetail]) -> usize {
    tasks.iter().map(TaskDetail::weight).sum()
}

/// Marks inbox entries as read. If that cannot be written, the agent still gets the entries, and
/// gets them again later.
pub(super) async fn acknowledge(hub: &Hub, connection: &Arc<Connection>, ids: Vec<InboxId>) {
    if ids.is_empty() {
        return;
    }
    if let Err(error) = hub.writer.submit(connection, Command::Acknowledge(ids)).await {
        tracing::debug!("inbox entries stay unread: {error}");
    }
}

/// Runs `query` now, and again at each `signal`, until the query says that
/// the wait is over or the time is up. Returns what the query last returned.
async fn poll_until<T: Send + 'static>(
    hub: &Hub,
    connection: &Connection,
    signal: &Notify,
    timeout: Duration,
    query: impl Fn(Snapshot, &Reader, AgentId) -> store::Result<(T, bool)> + Clone + Send + 'static,
) -> Result<(T, bool), Error> {
    let deadline = Instant::now() + timeout;
    loop {
        // Subscribing before the query keeps a commit from falling between the two.
        let news = signal.notified();
        let (me, query) = (connection.agent()?, query.clone());
        let reader = connection.peer.grant.reader_as(me);
        let (found, is_over) = connection.readers().read(move |db| query(db, &reader, me)).await?;
        if is_over || Instant::now() >= deadline {
            return Ok((found, is_over));
        }
        // A page can be megabytes, which must not be held for the length of the wait.
        drop(found);
        tokio::select! {
            () = news => {}
            () = tokio::time::sleep_until(deadline) => {}
            () = hub.stopping.cancelled() => return Err(shutting_down()),
            () = connection.closed.cancelled() => {
                return Err(Error::unavailable("The connection was closed."));
            }
        }
    }
}

/// Reads the tasks of a wait. The wait is over if all have ended, or one has a question for `me`.
fn read_awaited(
    db: Snapshot,
    ids: &[TaskId],
    reader: &Reader,
    me: AgentId,
) -> store::Result<(Waited, bool)> {
    let mut waited = Waited { tasks: Vec::new(), timed_out: false, omitted: Vec::new() };
    let (mut all_ended, mut is_asked, mut weight) = (true, false, 0);
    for &id in ids {
        let task = db.task_for(reader, id)?;
        all_ended &= task.status.has_ended();
        is_asked |= task.from_agent == Some(me)
            && task.to_agent != Some(me)
            && task.question.as_ref().is_some_and(|it| it.kind == QuestionKind::Question);
        if weight > limits::PAGE_BYTES {
            waited.omitted.push(id);
        } else {
            let detail = db.with_log(db.detail(task, Some(me))?)?;
            weight += detail.weight();
            waited.tasks.push(detail);
        }
    }
    Ok((waited, all_ended || is_asked))
}
