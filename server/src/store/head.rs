//! The one row that every commit rewrites.

use bridge_core::{Counters, ReplicaId};
use bridge_protocol::Time;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    Result,
    engine::Engine,
    unavailable,
    value::{Row, json, values},
};

const KEY: i64 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Head {
    pub(crate) commits: i64,
    pub(crate) counters: Counters,
    /// Those that are running, in the order in which they started.
    pub(crate) replicas: Vec<Replica>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Replica {
    pub(crate) id: ReplicaId,
    /// The id of its data directory.
    pub(crate) home: Uuid,
    pub(crate) seen_at: Time,
}

impl Head {
    /// Gives a new database its head.
    pub(super) fn create(db: &dyn Engine) -> Result<()> {
        db.execute(
            "INSERT INTO head (id, record) VALUES (?1, ?2) ON CONFLICT DO NOTHING",
            &Self::default().to_row().0,
        )
        .map(drop)
    }

    pub(super) fn row(db: &dyn Engine) -> Result<Row> {
        db.one("SELECT record FROM head WHERE id = 1", &[], Ok)?
            .ok_or_else(|| unavailable("it is damaged: it has no head"))
    }

    pub(super) fn to_row(&self) -> Row {
        Row(values![KEY, json(self)].into())
    }
}
