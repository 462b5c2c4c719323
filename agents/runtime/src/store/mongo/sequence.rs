//! Texts that are numbered from 0, and only ever added to. The number is part of a text's `_id`, so
//! of two writers who think that they are next, the server refuses one.

use anyhow::ensure;
use futures_util::TryStreamExt;
use mongodb::{
    Collection,
    bson::{Document, doc},
    error::{ErrorKind, InsertManyError},
};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{head::State, lease::Lost};
use crate::database::Database;

const MESSAGES: &str = "messages";
const LOGS: &str = "logs";
const DUPLICATE_KEY: i32 = 11000;

pub(super) struct Sequence {
    database: Database,
    collection: &'static str,
    /// Begins with the conversation's `uid`.
    name: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Item {
    #[serde(rename = "_id")]
    pub(super) place: Place,
    /// Tells the item from any other that has had its place, as before a restore from a backup.
    pub(super) mark: String,
    pub(super) text: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Place {
    sequence: String,
    pub(super) number: u64,
}

/// How much of a sequence somebody has.
#[derive(Clone, Default)]
pub(super) struct Position {
    length: u64,
    last_mark: String,
}

/// Deletes a conversation's log, and every generation of its messages.
pub(super) async fn delete_all(database: &Database, uid: &str) -> anyhow::Result<()> {
    for collection in [MESSAGES, LOGS] {
        let filter =
            doc! {"_id": {"$gt": {"sequence": uid}, "$lt": {"sequence": format!("{uid}~")}}};
        database.run(async move |db| items(&db, collection).delete_many(filter).await).await?;
    }
    Ok(())
}

impl Sequence {
    pub(super) fn messages(database: &Database, uid: &str, generation: &str) -> Self {
        let name = format!("{uid}/{generation}");
        Self { database: database.clone(), collection: MESSAGES, name }
    }

    pub(super) fn log(database: &Database, state: &State) -> Self {
        Self { database: database.clone(), collection: LOGS, name: state.uid.clone() }
    }

    pub(super) async fn read(&self, first: u64) -> anyhow::Result<Vec<Item>> {
        let (collection, filter) = (self.collection, self.from(first));
        let read = async move |db| {
            items(&db, collection).find(filter).sort(doc! {"_id": 1}).await?.try_collect().await
        };
        self.database.run(read).await
    }

    /// The items that follow a position, or `None` if it is no position in this sequence.
    pub(super) async fn read_after(&self, known: &Position) -> anyhow::Result<Option<Vec<Item>>> {
        let Some(last) = known.length.checked_sub(1) else { return Ok(None) };
        let mut items = self.read(last).await?.into_iter();
        Ok(items.next().is_some_and(|it| it.mark == known.last_mark).then(|| items.collect()))
    }

    pub(super) async fn end(&self) -> anyhow::Result<Position> {
        let (collection, filter) = (self.collection, self.from(0));
        let last =
            async move |db| items(&db, collection).find_one(filter).sort(doc! {"_id": -1}).await;
        Ok(self.database.run(last).await?.as_ref().map(Position::after).unwrap_or_default())
    }

    /// Adds texts at the sequence's `end`, and returns the new end.
    pub(super) async fn add(&self, end: &Position, texts: Vec<String>) -> anyhow::Result<Position> {
        let item = |(number, text)| Item {
            place: Place { sequence: self.name.clone(), number },
            mark: Uuid::new_v4().to_string(),
            text,
        };
        let new: Vec<_> = (end.length..).zip(texts).map(item).collect();
        let Some(new_end) = new.last().map(Position::after) else { return Ok(end.clone()) };
        let collection = self.collection;
        let insert = async move |db| match items(&db, collection).insert_many(new).await {
            Err(error) if is_duplicate(&error.kind) => Ok(false),
            inserted => inserted.map(|_| true),
        };
        ensure!(self.database.run(insert).await?, Lost);
        Ok(new_end)
    }

    /// A filter for the items from a number on.
    fn from(&self, first: u64) -> Document {
        let place = |number: i64| doc! {"sequence": &self.name, "number": number};
        doc! {"_id": {"$gte": place(first.cast_signed()), "$lt": place(i64::MAX)}}
    }
}

impl Position {
    pub(super) fn after(item: &Item) -> Self {
        Self { length: item.place.number + 1, last_mark: item.mark.clone() }
    }
}

fn items(database: &mongodb::Database, collection: &str) -> Collection<Item> {
    database.collection(collection)
}

fn is_duplicate(error: &ErrorKind) -> bool {
    let ErrorKind::InsertMany(InsertManyError { write_errors, .. }) = error else { return false };
    write_errors.iter().flatten().any(|error| error.code == DUPLICATE_KEY)
}
