//! Writes to a shared conversation, under a lease that lasts for one turn.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, ensure};
use async_trait::async_trait;
use bridge_llm::Message;
use tokio::{sync::mpsc, task::JoinHandle};
use uuid::Uuid;

use super::{
    cache,
    head::{Head, LEASE},
    lease::{Lease, Lost},
    sequence::{Item, Position, Sequence},
};
use crate::store::{TurnLog, Writer};

/// The log's lines are gathered for this long, so that a reply is not a document for each word.
const LOG_DELAY: Duration = Duration::from_millis(100);

pub(super) struct SharedWriter {
    head: Head,
    /// How many of the messages this process has.
    position: Position,
    turn: Option<Turn>,
}

struct Turn {
    lease: Lease,
    uid: String,
    messages: Sequence,
    /// The task that runs [`keep`].
    keeper: JoinHandle<()>,
}

struct LogSender(mpsc::UnboundedSender<String>);

impl SharedWriter {
    pub(super) fn new(head: Head) -> Self {
        Self { head, position: Position::default(), turn: None }
    }
}

#[async_trait]
impl Writer for SharedWriter {
    fn path(&self) -> Option<&Path> {
        None
    }

    async fn begin_turn(&mut self, messages: &mut Vec<Message>) -> anyhow::Result<TurnLog> {
        self.settle().await;
        let database = &self.head.database;
        let (lease, state) = Lease::take(&self.head).await?;
        let (sender, lines) = mpsc::unbounded_channel();
        let turn = self.turn.insert(Turn {
            keeper: tokio::spawn(keep(lease.clone(), Sequence::log(database, &state), lines)),
            lease,
            uid: state.uid.clone(),
            messages: Sequence::messages(database, &state.uid, &state.generation),
        });

        let (items, is_whole) = match turn.messages.read_after(&self.position).await? {
            Some(items) => (items, false),
            None => (cache::read_through(database, &state).await?, true),
        };
        let new = parse(&items)?;
        if is_whole {
            (*messages, self.position) = Default::default();
        }
        messages.extend(new);
        self.position = items.last().map_or(self.position.clone(), Position::after);
        // A shared conversation has had its log from the start.
        Ok(TurnLog { output: Box::new(LogSender(sender)), is_empty: false })
    }

    async fn settle(&mut self) {
        if let Some(turn) = &mut self.turn
            && let Err(error) = (&mut turn.keeper).await
        {
            tracing::warn!("the turn's lease was not released: {error}");
        }
        self.turn = None;
    }

    async fn append(&mut self, message: &Message) -> anyhow::Result<()> {
        let turn = held(&self.turn)?;
        let texts = vec![serde_json::to_string(message)?];
        self.position = turn.messages.add(&self.position, texts).await?;
        Ok(())
    }

    /// A generation stays in the database when the next one begins.
    fn archive(&self) -> anyhow::Result<Option<PathBuf>> {
        Ok(None)
    }

    async fn replace(&mut self, messages: &[Message]) -> anyhow::Result<()> {
        let (turn, generation) = (held(&self.turn)?, Uuid::new_v4().to_string());
        let sequence = Sequence::messages(&self.head.database, &turn.uid, &generation);
        let texts = messages.iter().map(serde_json::to_string).collect::<Result<_, _>>()?;
        let end = sequence.add(&Position::default(), texts).await?;
        turn.lease.set_generation(&generation).await?;
        self.turn = self.turn.take().map(|turn| Turn { messages: sequence, ..turn });
        self.position = end;
        Ok(())
    }
}

pub(super) fn parse(items: &[Item]) -> anyhow::Result<Vec<Message>> {
    let parse = |Item { place, text, .. }: &Item| {
        serde_json::from_str(text)
            .with_context(|| format!("message {} in MongoDB is damaged", place.number))
    };
    items.iter().map(parse).collect()
}

fn held(turn: &Option<Turn>) -> anyhow::Result<&Turn> {
    let turn = turn.as_ref().context("no turn has begun")?;
    ensure!(!turn.keeper.is_finished(), Lost);
    Ok(turn)
}

/// Holds the lease and writes the log, until the lines end or the lease is lost.
async fn keep(lease: Lease, log: Sequence, lines: mpsc::UnboundedReceiver<String>) {
    let renew = async {
        loop {
            tokio::time::sleep(LEASE / 5).await;
            match lease.renew().await {
                Ok(()) => {}
                Err(error) if error.is::<Lost>() => return,
                Err(error) => tracing::warn!("the turn's lease was not renewed: {error:#}"),
            }
        }
    };
    tokio::select! {
        () = renew => return,
        () = write_log(log, lines) => {}
    }
    if let Err(error) = lease.release().await {
        tracing::debug!("the turn's lease was not released: {error:#}");
    }
}

async fn write_log(log: Sequence, mut lines: mpsc::UnboundedReceiver<String>) {
    let mut known_end = None;
    while let Some(mut text) = lines.recv().await {
        let gather = async {
            while let Some(line) = lines.recv().await {
                text += &line;
            }
        };
        // The gathering ends early if the turn does.
        let _ = tokio::time::timeout(LOG_DELAY, gather).await;
        let written = async {
            let end = if let Some(end) = known_end { end } else { log.end().await? };
            log.add(&end, vec![text]).await
        };
        known_end =
            written.await.inspect_err(|error| tracing::warn!("the log has a gap: {error:#}")).ok();
    }
}

impl Write for LogSender {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        self.0.send(String::from_utf8_lossy(lines).into()).map_err(|_| io::Error::other(Lost))?;
        Ok(lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
