//! Keeps each message as one row in SQLite.

use std::path::PathBuf;

use bridge_llm::Message;
use parking_lot::Mutex;
use rusqlite::Connection;

pub(super) struct Sqlite {
    pub(super) path: PathBuf,
    /// The connection stays open from the first write on. The mutex only makes the store `Sync`.
    writer: Option<Mutex<Connection>>,
}

impl Sqlite {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, writer: None }
    }

    fn writer(&mut self) -> rusqlite::Result<&mut Connection> {
        let writer = match self.writer.take() {
            Some(writer) => writer,
            None => {
                let db = self.open()?;
                // A message then takes one sync, where a rollback journal takes several.
                db.pragma_update(None, "journal_mode", "WAL")?;
                Mutex::new(db)
            }
        };
        Ok(self.writer.insert(writer).get_mut())
    }

    fn open(&self) -> rusqlite::Result<Connection> {
        let db = Connection::open(&self.path)?;
        db.execute_batch(
            "PRAGMA synchronous = FULL;
             CREATE TABLE IF NOT EXISTS messages (number INTEGER PRIMARY KEY, message TEXT NOT NULL)",
        )?;
        Ok(db)
    }

    pub(super) fn load(&self) -> anyhow::Result<Vec<Message>> {
        if !self.path.exists() {
            return Ok(Vec::new());
        }
        let db = self.open()?;
        let mut query = db.prepare("SELECT message FROM messages ORDER BY number")?;
        query
            .query_and_then([], |row| Ok(serde_json::from_str(row.get_ref(0)?.as_str()?)?))?
            .collect()
    }

    pub(super) fn append(&mut self, message: &Message) -> anyhow::Result<()> {
        insert(self.writer()?, message)
    }

    pub(super) fn replace(&mut self, messages: &[Message]) -> anyhow::Result<()> {
        let transaction = self.writer()?.transaction()?;
        transaction.execute("DELETE FROM messages", [])?;
        messages.iter().try_for_each(|message| insert(&transaction, message))?;
        Ok(transaction.commit()?)
    }
}

fn insert(db: &Connection, message: &Message) -> anyhow::Result<()> {
    db.execute("INSERT INTO messages (message) VALUES (?1)", [serde_json::to_string(message)?])?;
    Ok(())
}
