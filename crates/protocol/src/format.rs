//! The version that everything on disk carries, so that no program misreads what a newer one wrote.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// The version in which this program writes one kind of file. It reads that version and any older one.
#[derive(Clone, Copy)]
pub struct Format(pub u32);

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error(
        "it has format {found}, which is newer than this agent-bridge reads (up to {known}); \
         upgrade agent-bridge"
    )]
    Newer { found: u32, known: u32 },
    #[error("it is damaged: {0}")]
    Damaged(serde_json::Error),
}

#[derive(Serialize, Deserialize)]
struct Stamped<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

impl Format {
    pub fn admit(self, found: u32) -> Result<(), Unreadable> {
        if found <= self.0 { Ok(()) } else { Err(Unreadable::Newer { found, known: self.0 }) }
    }

    /// A struct as a JSON object, with `format` beside its fields.
    pub fn encode(self, content: &impl Serialize) -> serde_json::Result<String> {
        serde_json::to_string(&Stamped { format: self.0, content })
    }

    /// The version is read first, because the rest of a newer file may have any shape.
    pub fn decode<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T, Unreadable> {
        let stamp: Stamped<()> = serde_json::from_slice(bytes).map_err(Unreadable::Damaged)?;
        self.admit(stamp.format)?;
        serde_json::from_slice(bytes).map_err(Unreadable::Damaged)
    }
}
