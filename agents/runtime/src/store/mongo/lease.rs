//! The right to run a conversation's turn. It lapses by itself if its process dies.

use anyhow::bail;
use mongodb::bson::{Document, doc};
use uuid::Uuid;

use super::head::{self, Head, State};
use crate::session::InUse;

#[derive(Clone)]
pub(super) struct Lease {
    head: Head,
    id: String,
}

#[derive(Debug, thiserror::Error)]
#[error("another process has taken the conversation over, because this one was silent too long")]
pub(super) struct Lost;

impl Lease {
    /// Creates the conversation if need be.
    pub(super) async fn take(head: &Head) -> anyhow::Result<(Self, State)> {
        let lease = Self { head: head.clone(), id: Uuid::new_v4().to_string() };
        if head.read().await?.is_none() {
            head.create().await?;
        }
        let process = &head.database.process_id;
        let update = doc! {
            "$set": {
                "turn.lease": &lease.id,
                "turn.process": process,
                "turn.requests": [],
                "turn.inbox": [],
            },
            "$currentDate": {"turn.renewed_at": true, "updated_at": true},
        };
        // This process may have failed to release its last lease.
        let filter = doc! {"$or": [{"$expr": head::is_free()}, {"turn.process": process}]};
        match head.update(filter, update).await? {
            Some(state) => Ok((lease, state)),
            None => bail!(InUse::InTurn(head.key.session.clone())),
        }
    }

    pub(super) async fn renew(&self) -> anyhow::Result<()> {
        self.update(doc! {"$currentDate": {"turn.renewed_at": true}}).await
    }

    pub(super) async fn set_generation(&self, generation: &str) -> anyhow::Result<()> {
        self.update(doc! {"$set": {"generation": generation}}).await
    }

    pub(super) async fn release(&self) -> anyhow::Result<()> {
        self.update(doc! {"$unset": {"turn": true}, "$currentDate": {"updated_at": true}}).await
    }

    async fn update(&self, update: Document) -> anyhow::Result<()> {
        self.head.update(doc! {"turn.lease": &self.id}, update).await?.ok_or(Lost)?;
        Ok(())
    }
}
