//! The agents, and every key by which one is looked up. Names and projects are keyed folded.

use std::collections::{BTreeMap, HashMap};

use bridge_protocol::{Agent, AgentId, params::Repository};

use super::{Groups, Pool, Tally, projects::Projects};
use crate::{AgentRecord, ConnectionId, Scope, fold};

#[derive(Debug, Default)]
pub struct Roster {
    /// Boxed, because a table has up to twice as many slots as entries.
    agents: HashMap<AgentId, Box<AgentRecord>>,
    by_connection: HashMap<ConnectionId, AgentId>,
    /// By token and instance.
    by_instance: HashMap<(String, String), AgentId>,
    /// By name and project.
    by_name: BTreeMap<(String, String), AgentId>,
    by_asked_name: Groups<(String, String), AgentId>,
    projects: Groups<String, AgentId>,
    skills: Groups<String, AgentId>,
    repositories: Projects,
    /// Online or not.
    workers: Groups<Pool, AgentId>,
    by_token: Tally,
}

impl Roster {
    pub fn agent(&self, id: AgentId) -> Option<&AgentRecord> {
        self.agents.get(&id).map(Box::as_ref)
    }

    pub fn agent_on(&self, connection: ConnectionId) -> Option<&AgentRecord> {
        self.agent(*self.by_connection.get(&connection)?)
    }

    /// In no particular order.
    pub fn agents(&self) -> impl Iterator<Item = &AgentRecord> {
        self.agents.values().map(Box::as_ref)
    }

    pub(crate) fn agent_of_instance(&self, token: &str, instance: &str) -> Option<&AgentRecord> {
        self.agent(*self.by_instance.get(&(token.into(), instance.into()))?)
    }

    pub(crate) fn agent_at(&self, project: &str, name: &str) -> Option<&AgentRecord> {
        self.agent(*self.by_name.get(&(fold(name), fold(project)))?)
    }

    /// The agents of that name in all projects.
    pub(crate) fn agents_named(&self, name: &str) -> impl Iterator<Item = &AgentRecord> {
        let name = fold(name);
        let from_name = self.by_name.range((name.clone(), String::new())..);
        from_name.take_while(move |((found, _), _)| *found == name).map(|(_, id)| &*self.agents[id])
    }

    pub(crate) fn agents_that_asked_for(
        &self,
        project: &str,
        name: &str,
    ) -> impl Iterator<Item = &AgentRecord> + use<'_> {
        self.by_asked_name.get(&(fold(name), fold(project))).map(|id| &*self.agents[&id])
    }

    /// How much of its quota on agents a token has used.
    pub(crate) fn agents_of(&self, token: &str) -> usize {
        self.by_token.get(token)
    }

    /// The agents of a project, online or not.
    pub(crate) fn members(&self, project: &str) -> impl Iterator<Item = &AgentRecord> + use<'_> {
        self.projects.get(&fold(project)).map(|id| &*self.agents[&id])
    }

    /// The other agents that have this one's owner and project.
    pub(crate) fn colleagues(&self, agent: &Agent) -> impl Iterator<Item = &AgentRecord> + use<'_> {
        let (id, owner) = (agent.id, agent.owned_by.clone());
        let members = self.members(agent.project.as_deref().unwrap_or_default());
        members.filter(move |it| it.agent.id != id && it.agent.owned_by == owner)
    }

    pub(crate) fn with_skill(&self, skill: &str) -> impl Iterator<Item = &AgentRecord> + use<'_> {
        self.skills.get(&fold(skill)).map(|id| &*self.agents[&id])
    }

    pub(crate) fn projects(&self) -> impl Iterator<Item = &str> {
        self.projects.keys().map(String::as_str)
    }

    pub(crate) fn skills(&self) -> impl Iterator<Item = &str> {
        self.skills.keys().map(String::as_str)
    }

    pub(crate) fn repositories(&self) -> &Projects {
        &self.repositories
    }

    /// An agent in a clone of this repository.
    pub(crate) fn agent_in(&self, repository: &Repository, scope: &Scope) -> Option<&AgentRecord> {
        let relatives = self.repositories.relatives(repository).map(|id| &*self.agents[&id]);
        relatives
            .filter(|record| record.is_in(scope))
            .find(|record| record.repository.as_ref().is_some_and(|it| it.is_same_as(repository)))
    }

    pub(crate) fn workers_of(&self, pool: &Pool) -> impl Iterator<Item = &AgentRecord> + use<'_> {
        self.workers.get(pool).map(|id| &*self.agents[&id])
    }

    pub(super) fn insert(&mut self, record: AgentRecord) {
        let id = record.agent.id;
        self.group(&record, true);
        self.by_name.insert(name_key(&record), id);
        self.by_instance.extend(instance_key(&record).map(|key| (key, id)));
        self.by_connection.extend(record.connection.map(|key| (key, id)));
        self.agents.insert(id, record.into());
    }

    /// Copies an agent's status and current task, by which nothing is indexed, into the record that is held. Returns
    /// whether that has made the two equal, as it does when a task has only started or ended.
    pub(super) fn take_status_of(&mut self, new: &AgentRecord) -> bool {
        let Some(held) = self.agents.get_mut(&new.agent.id) else { return false };
        (held.agent.status, held.agent.current_task) = (new.agent.status, new.agent.current_task);
        **held == *new
    }

    pub(super) fn remove(&mut self, id: AgentId) -> Option<AgentRecord> {
        let record = self.agents.remove(&id)?;
        self.group(&record, false);
        self.by_name.remove(&name_key(&record));
        // One decision can move these keys to another agent, which may have been inserted first.
        if let Some(key) =
            instance_key(&record).filter(|key| self.by_instance.get(key) == Some(&id))
        {
            self.by_instance.remove(&key);
        }
        if let Some(key) = record.connection.filter(|key| self.by_connection.get(key) == Some(&id))
        {
            self.by_connection.remove(&key);
        }
        Some(*record)
    }

    fn group(&mut self, record: &AgentRecord, present: bool) {
        let agent = &record.agent;
        self.by_asked_name.set((fold(&record.asked_name), record.project_key()), agent.id, present);
        if agent.project.is_some() {
            self.projects.set(record.project_key(), agent.id, present);
        }
        self.repositories.index(record, present);
        self.by_token.set(&agent.token, record.units(), present);
        if agent.is_worker {
            Pool::served_by(agent)
                .into_iter()
                .for_each(|pool| self.workers.set(pool, agent.id, present));
        }
        for skill in &agent.capabilities.skills {
            self.skills.set(fold(skill), agent.id, present);
        }
    }
}

fn name_key(record: &AgentRecord) -> (String, String) {
    (fold(&record.agent.name), record.project_key())
}

fn instance_key(record: &AgentRecord) -> Option<(String, String)> {
    Some((record.agent.token.clone(), record.instance.clone()?))
}
