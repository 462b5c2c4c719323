//! The reads that leave a read receipt, and that may first wait for something to read.

use std::{sync::Arc, time::Duration};

use bridge_core::Command;
use bridge_protocol::{
    AgentId, Error, Inbox, InboxId, QuestionKind, Task, TaskDetail, TaskId, Waited, limits,
    params::{GetTask, Pending, Wait},
    tools::skip_text,
};
use tokio::time::Instant;

use crate::{connection::Connection, hub::Hub, store::Snapshot};

pub(super) async fn task(
    hub: &Hub,
    connection: &Arc<Connection>,
    GetTask { task_id, offset, peek }: GetTask,
) -> Result<TaskDetail, Error> {
    let me = connection.agent()?;
    let mut detail =
        hub.readers.read(move |db| db.detail(readable(db, task_id, me)?, Some(me))).await?;
    skip_text(&mut detail.task, offset.unwrap_or(0) as usize);
    if !peek {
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
    // Each piece of news interrupts once, so an agent that leaves it unread can still wait.
    let seen = connection.live().interrupted_by;
    let look = move |db: Snapshot, me| {
        let unread = db.all_unread(me)?.into_iter().filter(|unread| unread.news.interrupts());
        let newest = unread.map(|unread| unread.serial).max().unwrap_or(0);
        let (waited, is_over) = look_at(db, &ids, me)?;
        Ok(((waited, newest), is_over || newest > seen))
    };
    let ((mut waited, newest), is_over) = until(hub, connection, params.timeout(), look).await?;
    waited.timed_out = !is_over;
    connection.live().interrupted_by = newest.max(seen);
    if !params.peek {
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
    let look = move |db: Snapshot, me| {
        let inbox = db.inbox(me, params.include_read)?;
        let is_over = inbox.has_anything_new();
        Ok((inbox, is_over))
    };
    let (inbox, _) = until(hub, connection, params.timeout(), look).await?;
    if !params.peek {
        acknowledge(hub, connection, inbox.unread()).await;
    }
    Ok(inbox)
}

/// If the receipt cannot be written, the entries stay unread and come again. That is better than
/// withholding them.
pub(super) async fn acknowledge(hub: &Hub, connection: &Arc<Connection>, ids: Vec<InboxId>) {
    if !ids.is_empty() {
        hub.writer.submit(connection, Command::Acknowledge(ids)).await.ok();
    }
}

/// What a look at the store saw, and whether that ends the wait.
type Sight<T> = Result<(T, bool), Error>;

/// Looks now, and again after each commit that concerns the agent, until the wait is over.
async fn until<T: Send + 'static>(
    hub: &Hub,
    connection: &Connection,
    timeout: Duration,
    look: impl Fn(Snapshot, AgentId) -> Sight<T> + Clone + Send + 'static,
) -> Sight<T> {
    let deadline = Instant::now() + timeout;
    loop {
        // Taken before the look, so that no commit falls between the two.
        let news = connection.news.notified();
        let (me, look) = (connection.agent()?, look.clone());
        let (sight, is_over) = hub.readers.read(move |db| look(db, me)).await?;
        if is_over || Instant::now() >= deadline {
            return Ok((sight, is_over));
        }
        drop(sight);
        tokio::select! {
            () = news => {}
            () = tokio::time::sleep_until(deadline) => {}
            () = hub.stopping.cancelled() => return Err(crate::stopping()),
            () = connection.closed.cancelled() => {
                return Err(Error::unavailable("The connection was closed."));
            }
        }
    }
}

fn look_at(db: Snapshot, ids: &[TaskId], me: AgentId) -> Sight<Waited> {
    let mut waited = Waited { tasks: Vec::new(), timed_out: false, omitted: Vec::new() };
    let (mut all_ended, mut is_asked, mut weight) = (true, false, 0);
    for &id in ids {
        let task = readable(db, id, me)?;
        all_ended &= task.status.has_ended();
        is_asked |= task.from_agent == Some(me)
            && task.to_agent != Some(me)
            && task.question.as_ref().is_some_and(|it| it.kind == QuestionKind::Question);
        if weight > limits::PAGE_BYTES {
            waited.omitted.push(id);
        } else {
            let detail = db.detail(task, Some(me))?;
            weight += detail.weight();
            waited.tasks.push(detail);
        }
    }
    Ok((waited, all_ended || is_asked))
}

fn readable(db: Snapshot, id: TaskId, me: AgentId) -> Result<Task, Error> {
    match db.task(id)? {
        Some(record) if record.involves(me) => db.show(record),
        Some(_) => Err(Error::not_yours(id)),
        None => Err(Error::task_not_found(id)),
    }
}
