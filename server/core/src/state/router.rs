//! The available agents, kept in order of preference under every project and skill that they
//! serve. Routing takes the first of a list instead of comparing them all.

use std::{collections::HashMap, sync::Arc};

use bridge_protocol::{Agent, AgentId, Task};

use super::Groups;
use crate::{AgentRecord, fold};

/// A project, a skill, or a skill within a project.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pool {
    project: Option<Arc<str>>,
    skill: Option<Arc<str>>,
}

/// The lowest is the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_conversation: bool,
    cannot_be_woken: bool,
    open_tasks: usize,
    agent: AgentId,
}

#[derive(Debug, Default)]
pub(super) struct Router {
    ranks: Groups<Pool, Rank>,
    members: HashMap<AgentId, (Rank, Vec<Pool>)>,
}

impl Pool {
    pub(super) fn served_by(agent: &Agent) -> Vec<Self> {
        let projects = std::iter::once(None).chain(agent.project.as_deref().map(key).map(Some));
        let skills = agent.capabilities.skills.iter().map(|skill| Some(key(skill)));
        let skills: Vec<_> = std::iter::once(None).chain(skills).collect();
        let pools = projects.flat_map(|project| {
            skills.iter().map(move |skill| Self { project: project.clone(), skill: skill.clone() })
        });
        // The first names neither, and no task is for just anyone.
        pools.skip(1).collect()
    }

    pub(crate) fn of(task: &Task) -> Self {
        Self { project: task.to_project.as_deref().map(key), skill: task.skill.as_deref().map(key) }
    }
}

impl Router {
    pub(super) fn ranked(&self, pool: &Pool) -> impl Iterator<Item = AgentId> + use<'_> {
        self.ranks.get(pool).map(|rank| rank.agent)
    }

    /// Empty for an agent that is not available.
    pub(super) fn pools_of(&self, agent: AgentId) -> &[Pool] {
        self.members.get(&agent).map_or(&[], |(_, pools)| pools)
    }

    pub(super) fn put(&mut self, record: &AgentRecord, open_tasks: usize) {
        let agent = &record.agent;
        self.take(agent.id);
        if !record.is_available() {
            return;
        }
        let (is_conversation, cannot_be_woken) = (!agent.is_worker, agent.wake.is_none());
        let rank = Rank { is_conversation, cannot_be_woken, open_tasks, agent: agent.id };
        self.insert(rank, Pool::served_by(agent));
    }

    pub(super) fn set_load(&mut self, agent: AgentId, open_tasks: usize) {
        if self.members.get(&agent).is_some_and(|(rank, _)| rank.open_tasks != open_tasks)
            && let Some((rank, pools)) = self.take(agent)
        {
            self.insert(Rank { open_tasks, ..rank }, pools);
        }
    }

    fn insert(&mut self, rank: Rank, pools: Vec<Pool>) {
        pools.iter().for_each(|pool| self.ranks.set(pool.clone(), rank, true));
        self.members.insert(rank.agent, (rank, pools));
    }

    fn take(&mut self, agent: AgentId) -> Option<(Rank, Vec<Pool>)> {
        let (rank, pools) = self.members.remove(&agent)?;
        pools.iter().for_each(|pool| self.ranks.set(pool.clone(), rank, false));
        Some((rank, pools))
    }
}

/// Whether a change to an agent can alter where any task belongs. Most, such as going BUSY, cannot.
pub(super) fn changes_routing(old: &AgentRecord, new: &AgentRecord) -> bool {
    let (a, b) = (&old.agent, &new.agent);
    (old.presence, a.accepts, a.paused_until.is_some())
        != (new.presence, b.accepts, b.paused_until.is_some())
        || (&old.allow_from, old.allows_own, &old.guests)
            != (&new.allow_from, new.allows_own, &new.guests)
        || (&a.wake, &a.project, &a.capabilities.skills)
            != (&b.wake, &b.project, &b.capabilities.skills)
        || (&a.providers, a.budget_usd) != (&b.providers, b.budget_usd)
        || (a.is_worker, &old.repository) != (b.is_worker, &new.repository)
}

fn key(name: &str) -> Arc<str> {
    fold(name).into()
}
