//! Conversations in MongoDB, which any number of processes share.
//!
//! A conversation is one [`Head`], which names two sequences: its log, and the current generation of
//! its messages. A summary or `/clear` begins a new generation, so nothing in a sequence ever changes.

mod cache;
mod head;
mod lease;
mod sequence;
mod writer;

use std::{fs, path::PathBuf, time::Duration};

use anyhow::Context;
use async_trait::async_trait;
use bridge_llm::Message;
use mongodb::bson::doc;

use self::{head::Head, lease::Lease, sequence::Sequence, writer::SharedWriter};
use super::{LogLines, Store, Writer};
use crate::{
    config::Config,
    database::Database,
    session::{SessionId, Summary},
    turn::Event,
};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

pub(super) struct Shared {
    head: Head,
    workdir: PathBuf,
}

pub(super) async fn list(database: &Database, config: &Config) -> anyhow::Result<Vec<Summary>> {
    let states = head::of_project(database, project_name(config)).await?;
    Ok(states.into_iter().map(Summary::from).collect())
}

fn project_name(config: &Config) -> String {
    config.project_dir.clone().unwrap_or_default().display().to_string()
}

impl Shared {
    pub(super) fn new(database: &Database, id: &SessionId, config: &Config) -> Self {
        Self {
            head: Head::new(database.clone(), project_name(config), id.clone()),
            workdir: config.data_dir.join("workdirs").join(id.to_string()),
        }
    }

    fn database(&self) -> &Database {
        &self.head.database
    }

    /// Only a conversation with no project works in a directory of its own.
    fn has_workdir(&self) -> bool {
        self.head.key.project.is_empty()
    }
}

#[async_trait]
impl Store for Shared {
    async fn summary(&self) -> anyhow::Result<Option<Summary>> {
        Ok(self.head.read().await?.map(Summary::from))
    }

    async fn create(&self) -> anyhow::Result<()> {
        self.head.create().await
    }

    async fn set_title(&self, title: String) -> anyhow::Result<()> {
        self.head.update(doc! {}, doc! {"$set": {"title": title}}).await.map(drop)
    }

    async fn delete(&self) -> anyhow::Result<()> {
        let (_lease, state) = Lease::take(&self.head).await?;
        // The head goes last, so that a deletion which breaks off can be repeated.
        sequence::delete_all(self.database(), &state.uid).await?;
        cache::forget(self.database(), &state).await;
        self.head.delete().await?;
        if self.has_workdir() {
            bridge_disk::if_found(fs::remove_dir_all(&self.workdir))
                .with_context(|| format!("cannot remove {}", self.workdir.display()))?;
        }
        Ok(())
    }

    async fn messages(&self) -> anyhow::Result<Vec<Message>> {
        let Some(state) = self.head.read().await? else { return Ok(Vec::new()) };
        writer::parse(&cache::read_through(self.database(), &state).await?)
    }

    async fn read_log(&self, offset: u64) -> anyhow::Result<Option<LogLines>> {
        let Some(state) = self.head.read().await? else { return Ok(None) };
        let items = Sequence::log(self.database(), &state).read(offset).await?;
        let end = items.last().map_or(offset, |last| last.place.number + 1);
        let bytes = items.into_iter().flat_map(|item| item.text.into_bytes()).collect();
        Ok((end > 0).then_some(LogLines { bytes, end }))
    }

    fn open_writer(&self) -> anyhow::Result<Box<dyn Writer>> {
        if self.has_workdir() {
            bridge_disk::create_private_dir(&self.workdir).with_context(|| {
                format!("cannot write to {} (BRIDGE_DATA_DIR)", self.workdir.display())
            })?;
        }
        Ok(Box::new(SharedWriter::new(self.head.clone())))
    }

    fn workdir(&self) -> PathBuf {
        self.workdir.clone()
    }

    async fn turn_elsewhere(&self) -> anyhow::Result<Option<Vec<Event>>> {
        let turn = self.head.read().await?.and_then(|state| state.running_turn());
        let Some(turn) = turn.filter(|it| it.process != self.database().process_id) else {
            return Ok(None);
        };
        let events = turn.requests.iter().map(|request| serde_json::from_str(&request.event));
        Ok(Some(events.collect::<Result<_, _>>()?))
    }

    async fn tell_turn(&self, message: String, request: Option<&str>) -> anyhow::Result<bool> {
        let mut filter = doc! {"turn": {"$exists": true}};
        let mut update = doc! {"$push": {"turn.inbox": message}};
        if let Some(id) = request {
            filter.insert("turn.requests.id", id);
            update.insert("$pull", doc! {"turn.requests": {"id": id}});
        }
        Ok(self.head.update(filter, update).await?.is_some())
    }

    async fn hear_others(&self, requests: Vec<Event>) -> anyhow::Result<Vec<String>> {
        let mut shown = Vec::new();
        for event in requests {
            shown.push(doc! {"id": event.request_id(), "event": serde_json::to_string(&event)?});
        }
        let filter = doc! {"turn.process": &self.database().process_id};
        let update = doc! {"$set": {"turn.requests": shown, "turn.inbox": []}};
        let before = self.head.update(filter, update).await?;
        Ok(before.and_then(|state| state.turn).map(|turn| turn.inbox).unwrap_or_default())
    }

    async fn next_poll(&self) {
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}
