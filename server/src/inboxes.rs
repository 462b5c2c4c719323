//! What the agents that call tools have not read. Every tool's result says that, so it is kept in memory.

use bridge_core::{Decision, Effect, Unread, Write};
use bridge_protocol::{AgentId, Error};
use dashmap::DashMap;

use crate::store::Readers;

/// A longer inbox is read from the store each time.
const MOST_ENTRIES: usize = 32;

pub(crate) struct Inboxes {
    /// One replica does not learn what is read on another, so a hub that can have replicas keeps none.
    copies: Option<DashMap<AgentId, Known>>,
}

#[derive(Default)]
struct Known {
    /// In the store's order, which is by falling subject.
    entries: Option<Vec<Unread>>,
    /// Counts the changes, so that what was read from the store before one of them is not kept.
    version: u64,
}

impl Inboxes {
    pub(crate) fn new(can_have_replicas: bool) -> Self {
        Self { copies: (!can_have_replicas).then(DashMap::new) }
    }

    /// The newest page of an agent's inbox entries.
    pub(crate) async fn unread(
        &self,
        agent: AgentId,
        store: &Readers,
    ) -> Result<Vec<Unread>, Error> {
        let load = store.read(move |db| db.all_unread(agent));
        let Some(copies) = &self.copies else { return load.await };
        let version = match &*copies.entry(agent).or_default() {
            Known { entries: Some(entries), .. } => return Ok(entries.clone()),
            Known { version, .. } => *version,
        };
        let entries = load.await?;
        if let Some(mut copy) = copies.get_mut(&agent).filter(|copy| copy.version == version) {
            copy.entries = (entries.len() <= MOST_ENTRIES).then(|| entries.clone());
        }
        Ok(entries)
    }

    pub(crate) fn apply(&self, decision: &Decision) {
        let Some(copies) = &self.copies else { return };
        for write in &decision.writes {
            if let Write::Unread(new) = write
                && let Some(mut copy) = copies.get_mut(&new.agent)
            {
                copy.replace(new.subject.key(), Some(new));
            } else if let Write::Read(agent, subject) = write
                && let Some(mut copy) = copies.get_mut(agent)
            {
                copy.replace(subject.key(), None);
            } else if let Write::RetainedFrom(_) = write {
                self.forget();
            }
        }
        for effect in &decision.effects {
            if let Effect::AgentPruned(agent) = effect {
                copies.remove(agent);
            }
        }
    }

    /// Has every inbox read from the store again.
    pub(crate) fn forget(&self) {
        for mut copy in self.copies.iter().flat_map(DashMap::iter_mut) {
            *copy = Known { entries: None, version: copy.version + 1 };
        }
    }
}

impl Known {
    fn replace(&mut self, subject: i64, new: Option<&Unread>) {
        self.version += 1;
        let Some(entries) = &mut self.entries else { return };
        let start = entries.partition_point(|it| it.subject.key() > subject);
        let end = entries.partition_point(|it| it.subject.key() >= subject);
        entries.splice(start..end, new.cloned());
        self.entries.take_if(|entries| entries.len() > MOST_ENTRIES);
    }
}
