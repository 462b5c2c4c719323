//! The one document of a conversation that changes.

use std::time::Duration;

use anyhow::Context;
use bridge_protocol::Format;
use futures_util::TryStreamExt;
use mongodb::{
    Collection,
    bson::{self, Bson, DateTime, Document, doc},
};
use serde::Deserialize;
use uuid::Uuid;

use crate::{
    database::Database,
    session::{SessionId, Summary},
};

const FORMAT: Format = Format(1);
/// A turn whose process has been silent for this long is over.
pub(super) const LEASE: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub(super) struct Head {
    pub(super) database: Database,
    pub(super) key: Key,
}

#[derive(Clone, Deserialize)]
pub(super) struct Key {
    pub(super) project: String,
    pub(super) session: SessionId,
}

#[derive(Deserialize)]
pub(super) struct State {
    #[serde(rename = "_id")]
    key: Key,
    /// Tells the conversation from a deleted one that had the same key.
    pub(super) uid: String,
    pub(super) generation: String,
    title: Option<String>,
    updated_at: DateTime,
    /// The last turn, unless it has ended in good order.
    pub(super) turn: Option<Turn>,
    /// A read adds this. The server works it out, so that the machines' clocks need not agree.
    #[serde(default)]
    is_free: bool,
}

#[derive(Deserialize)]
pub(super) struct Turn {
    pub(super) process: String,
    pub(super) requests: Vec<Request>,
    /// What other processes have told the turn.
    pub(super) inbox: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Request {
    /// The event that asks, as JSON.
    pub(super) event: String,
}

/// An expression that holds if no turn is running.
pub(super) fn is_free() -> Document {
    doc! {"$lt": ["$turn.renewed_at", {"$subtract": ["$$NOW", LEASE.as_millis() as i64]}]}
}

pub(super) async fn of_project(database: &Database, project: String) -> anyhow::Result<Vec<State>> {
    // Every id sorts between these two.
    let bound = |session| doc! {"project": &project, "session": session};
    let heads = find(database, doc! {"$gt": bound(""), "$lt": bound("~")}).await?;
    // A head in a newer format is left out here, and is refused by name when it is opened.
    Ok(heads.into_iter().flat_map(decode).collect())
}

impl Head {
    pub(super) fn new(database: Database, project: String, session: SessionId) -> Self {
        Self { database, key: Key { project, session } }
    }

    pub(super) async fn read(&self) -> anyhow::Result<Option<State>> {
        let head = find(&self.database, doc! {"$eq": self.id()}).await?.pop();
        let state = head.map(decode).transpose();
        state.with_context(|| format!("cannot read the conversation {}", self.key.session))
    }

    pub(super) async fn create(&self) -> anyhow::Result<()> {
        let filter = doc! {"_id": self.id()};
        let update = doc! {"$setOnInsert": {
            "format": FORMAT.0,
            "uid": Uuid::new_v4().to_string(),
            "generation": Uuid::new_v4().to_string(),
            "updated_at": DateTime::now(),
        }};
        let create = async move |db| heads(&db).update_one(filter, update).upsert(true).await;
        self.database.run(create).await.map(drop)
    }

    /// Changes the head if it passes the filter, and returns what it was before.
    pub(super) async fn update(
        &self,
        mut filter: Document,
        update: Document,
    ) -> anyhow::Result<Option<State>> {
        filter.extend(doc! {"_id": self.id(), "format": FORMAT.0});
        let update = async move |db| heads(&db).find_one_and_update(filter, update).await;
        self.database.run(update).await?.map(decode).transpose()
    }

    pub(super) async fn delete(&self) -> anyhow::Result<()> {
        let filter = doc! {"_id": self.id()};
        self.database.run(async move |db| heads(&db).delete_one(filter).await).await.map(drop)
    }

    fn id(&self) -> Bson {
        doc! {"project": &self.key.project, "session": self.key.session.to_string()}.into()
    }
}

impl State {
    pub(super) fn running_turn(self) -> Option<Turn> {
        self.turn.filter(|_| !self.is_free)
    }
}

impl From<State> for Summary {
    fn from(mut state: State) -> Self {
        Self {
            session_id: state.key.session.clone(),
            updated_at: state.updated_at.to_system_time().into(),
            title: state.title.take(),
            waiting: state.running_turn().is_some_and(|turn| !turn.requests.is_empty()),
        }
    }
}

fn heads(database: &mongodb::Database) -> Collection<Document> {
    database.collection("conversations")
}

async fn find(database: &Database, id: Document) -> anyhow::Result<Vec<Document>> {
    let stages = [doc! {"$match": {"_id": id}}, doc! {"$set": {"is_free": is_free()}}];
    database.run(async move |db| heads(&db).aggregate(stages).await?.try_collect().await).await
}

/// The version is read first, because the rest of a newer head may have any shape.
fn decode(head: Document) -> anyhow::Result<State> {
    FORMAT.admit(bson::deserialize_from_bson(head.get("format").into())?)?;
    Ok(bson::deserialize_from_document(head)?)
}
