//! The head is the one row that every commit rewrites. It holds the counters, what each token has stored, and the running replicas.

use std::{cell::RefCell, collections::BTreeMap};

use bridge_core::{Counters, ReplicaId};
use bridge_protocol::Time;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    Result,
    engine::Engine,
    error::damaged,
    value::{Row, json, values},
};

const KEY: i64 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Head {
    pub(crate) commits: i64,
    pub(crate) counters: Counters,
    /// The running replicas, in the order in which they started.
    pub(crate) replicas: Vec<Replica>,
    /// How many bytes each token has stored.
    #[serde(default)]
    pub(super) stored: RefCell<BTreeMap<String, u64>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Replica {
    pub(crate) id: ReplicaId,
    #[serde(rename = "home")]
    pub(crate) data_dir_id: Uuid,
    pub(crate) seen_at: Time,
}

impl Head {
    pub(crate) fn stored_by(&self, token: &str) -> u64 {
        self.stored.borrow().get(token).copied().unwrap_or(0)
    }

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
            .ok_or_else(|| damaged("it has no head"))
    }

    pub(super) fn to_row(&self) -> Row {
        Row(values![KEY, json(self)].into())
    }
}
