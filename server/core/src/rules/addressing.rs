//! Finds the agent that a sender means. It never guesses: a miss lists candidates instead. What is outside the
//! sender's scope is neither found nor listed.

use bridge_protocol::{Accepts, Error};

use crate::{Admission, AgentRecord, TaskRecord, draft::Draft, fold};

/// How many candidates an error lists.
const CANDIDATES: usize = 10;
pub(super) const PROJECT_ADVICE: &str = "A repository takes work with nobody there once its owner has run `agent-bridge project add` in it.";

/// `address` is an id, a name, or `project/name`. A bare name is first sought in `project`.
pub(super) fn resolve<'a>(
    draft: &Draft<'a>,
    address: &str,
    project: Option<&str>,
) -> Result<&'a AgentRecord, Error> {
    let (state, scope, address) = (draft.state(), draft.scope()?, address.trim());
    let is_seen = |record: &&AgentRecord| record.is_in(scope);
    let by_id = address.parse().ok().and_then(|id| state.agent(id)).filter(is_seen);
    if let Some(record) = by_id.or_else(|| state.agent_at(project?, address).filter(is_seen)) {
        return Ok(record);
    }
    // A project or a name may hold a slash of its own, so try each one.
    let qualified = (address.match_indices('/'))
        .filter_map(|(slash, _)| state.agent_at(&address[..slash], &address[slash + 1..]));
    let matches: Vec<_> = state.agents_named(address).chain(qualified).filter(is_seen).collect();
    match matches[..] {
        [record] => Ok(record),
        [] => Err(Error::agent_not_found(format!(
            "There is no agent {address:?}. {}",
            nearest_agents(state.agents().filter(is_seen).collect(), address)
        ))),
        _ => Err(Error::agent_not_found(format!(
            "{address:?} is ambiguous. Use the id or project/name of one of: {}.",
            list(matches)
        ))),
    }
}

/// What a sender means by a project's name.
pub(super) struct Project {
    pub(super) name: String,
    /// Empty if its agents have named none.
    pub(super) repositories: Vec<String>,
}

/// Finds the project that `name` means. It may name the project, a clone's folder or a repository.
pub(super) fn project(draft: &Draft, name: &str) -> Result<Project, Error> {
    let (state, scope) = (draft.state(), draft.scope()?);
    let is_project = scope.covers(Some(name)) && state.members(name).next().is_some();
    let mut aliases: Vec<_> = state.repositories().aliases(name).collect();
    aliases.retain(|alias| scope.covers(Some(&alias.project)));
    if is_project && aliases.iter().all(|alias| fold(&alias.project) != fold(name)) {
        aliases.clear();
    }
    let is_chosen = aliases.iter().any(|alias| alias.is_chosen);
    aliases.retain(|alias| alias.is_chosen == is_chosen);
    let mut repositories: Vec<_> = aliases.iter().map(|alias| alias.repository.clone()).collect();
    repositories.dedup();
    if repositories.len() > 1 && !is_chosen {
        return Err(Error::agent_not_found(format!(
            "The project {name:?} is ambiguous: that name fits {} repositories. Give one of these as the project: {}.",
            repositories.len(),
            repositories[..repositories.len().min(CANDIDATES)].join(", "),
        )));
    }
    let name = match aliases.first() {
        _ if is_project => name.into(),
        Some(alias) => alias.project.clone(),
        None => {
            let error =
                unknown("project", name, state.projects().filter(|it| scope.covers(Some(it))));
            return Err(Error::agent_not_found(format!("{} {PROJECT_ADVICE}", error.message)));
        }
    };
    Ok(Project { name, repositories })
}

/// An agent that has the skill.
pub(super) fn skilled<'a>(draft: &Draft<'a>, skill: &str) -> Result<&'a AgentRecord, Error> {
    let (state, scope) = (draft.state(), draft.scope()?);
    let find = |skill: &str| state.with_skill(skill).find(|record| record.is_in(scope));
    let known = || state.skills().filter(|skill| find(skill).is_some());
    find(skill).ok_or_else(|| unknown("skill", skill, known()))
}

fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let (folded, mut known) = (fold(name), Vec::from_iter(known));
    known.sort_by_cached_key(|known| (name_distance(&folded, known), *known));
    known.truncate(CANDIDATES);
    let advice = match known.is_empty() {
        true => format!("No agent has named a {what} yet."),
        false => format!("The nearest are: {}.", known.join(", ")),
    };
    Error::agent_not_found(format!("No agent has the {what} {name:?}. {advice}"))
}

/// Checks that `target` takes the task, if need be after its owner's yes.
pub(super) fn require_admitted(record: &TaskRecord, target: &AgentRecord) -> Result<(), Error> {
    match record.admission_to(target) {
        Admission::Yes | Admission::Ask => Ok(()),
        Admission::No if target.is_in(&record.scope) => {
            Err(not_allowed(target, &record.from_token))
        }
        Admission::No => Err(Error::forbidden(
            "The task's agent must be in a project that its sender's token reaches.",
        )),
    }
}

pub(super) fn not_allowed(target: &AgentRecord, token: &str) -> Error {
    Error::forbidden(format!(
        "{} takes nothing from the token {token:?}. Its user decides that with BRIDGE_ALLOW_FROM.",
        target.agent.address()
    ))
}

/// The agent at `address`, if it takes new work.
pub(super) fn assignee<'a>(
    draft: &Draft<'a>,
    address: &str,
    project: Option<&str>,
) -> Result<&'a AgentRecord, Error> {
    let target = resolve(draft, address, project)?;
    if target.agent.accepts == Accepts::Replies {
        let name = target.agent.address();
        return Err(Error::conflict(format!("{name} takes no new work. Choose another agent.")));
    }
    Ok(target)
}

fn nearest_agents(mut agents: Vec<&AgentRecord>, address: &str) -> String {
    let address = fold(address);
    let distance = |record: &AgentRecord| {
        let names = [&record.agent.name, &record.project_key(), &record.agent.address()];
        names.map(|name| name_distance(&address, &fold(name))).into_iter().min()
    };
    agents.sort_by_cached_key(|record| (distance(record), !record.is_online(), record.agent.id));
    match agents.is_empty() {
        true => "No agent has joined yet.".into(),
        false => format!("The nearest are: {}.", list(agents)),
    }
}

fn name_distance(a: &str, b: &str) -> u32 {
    ((1.0 - strsim::jaro_winkler(a, b)) * 1000.0) as u32
}

fn list(records: Vec<&AgentRecord>) -> String {
    let entries = records.iter().take(CANDIDATES).map(|AgentRecord { agent, .. }| {
        format!("{} ({}, {})", agent.address(), agent.id, agent.status)
    });
    entries.collect::<Vec<_>>().join("; ")
}
