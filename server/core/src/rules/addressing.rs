//! Finds the agent that a sender means. It never guesses: a miss lists candidates instead.

use bridge_protocol::{Accepts, AgentId, Error};

use crate::{AgentRecord, State, fold, state::Groups};

/// How many candidates an error lists.
const CANDIDATES: usize = 10;

/// `address` is an id, a name, or `project/name`. A bare name is first sought in `project`.
pub(super) fn resolve<'a>(
    state: &'a State,
    address: &str,
    project: Option<&str>,
) -> Result<&'a AgentRecord, Error> {
    let address = address.trim();
    let by_id = address.parse().ok().and_then(|id| state.agent(id));
    if let Some(record) = by_id.or_else(|| state.agent_at(project?, address)) {
        return Ok(record);
    }
    // A project or a name may hold a slash of its own, so try each one.
    let qualified = (address.match_indices('/'))
        .filter_map(|(slash, _)| state.agent_at(&address[..slash], &address[slash + 1..]));
    let matches: Vec<_> = state.agents_named(address).chain(qualified).collect();
    match matches[..] {
        [record] => Ok(record),
        [] => Err(Error::agent_not_found(format!(
            "There is no agent {address:?}. {}",
            nearest_agents(state, address)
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

/// `name` is a project's, the folder's of one of its clones, or a repository's.
pub(super) fn project(state: &State, name: &str) -> Result<Project, Error> {
    let is_project = state.projects().len(&fold(name)) > 0;
    let mut fits: Vec<_> = state.repositories().fits(name).collect();
    if is_project && fits.iter().all(|fit| fold(&fit.project) != fold(name)) {
        fits.clear();
    }
    let is_chosen = fits.iter().any(|fit| fit.is_chosen);
    fits.retain(|fit| fit.is_chosen == is_chosen);
    let mut repositories: Vec<_> = fits.iter().map(|fit| fit.repository.clone()).collect();
    repositories.dedup();
    if repositories.len() > 1 && !is_chosen {
        return Err(Error::agent_not_found(format!(
            "The project {name:?} is ambiguous: that name fits {} repositories. Give one of these as the project: {}.",
            repositories.len(),
            repositories[..repositories.len().min(CANDIDATES)].join(", "),
        )));
    }
    let name = match fits.first() {
        Some(fit) if !is_project => fit.project.clone(),
        _ => require_known("project", name, state.projects()).map(|()| name.into())?,
    };
    Ok(Project { name, repositories })
}

pub(super) fn require_skill(state: &State, skill: &str) -> Result<(), Error> {
    require_known("skill", skill, state.skills())
}

fn require_known(what: &str, name: &str, index: &Groups<String, AgentId>) -> Result<(), Error> {
    let folded = fold(name);
    if index.len(&folded) > 0 {
        return Ok(());
    }
    let mut known: Vec<_> = index.keys().map(String::as_str).collect();
    known.sort_by_cached_key(|known| (unlikeness(&folded, known), *known));
    known.truncate(CANDIDATES);
    let advice = match known.is_empty() {
        true => format!("No agent has named a {what} yet."),
        false => format!("The nearest are: {}.", known.join(", ")),
    };
    Err(Error::agent_not_found(format!("No agent has the {what} {name:?}. {advice}")))
}

/// Checks that an agent takes anything from the caller's token.
pub(super) fn require_allowed(target: &AgentRecord, token: &str) -> Result<(), Error> {
    if target.allows(token) {
        return Ok(());
    }
    Err(Error::forbidden(format!(
        "{} takes nothing from the token {token:?}. Its user decides that with BRIDGE_ALLOW_FROM.",
        target.agent.address()
    )))
}

/// The agent at `address`, if it takes a task from `token`.
pub(super) fn assignee<'a>(
    state: &'a State,
    address: &str,
    project: Option<&str>,
    token: &str,
) -> Result<&'a AgentRecord, Error> {
    let target = resolve(state, address, project)?;
    require_allowed(target, token)?;
    if target.agent.accepts == Accepts::Replies {
        let name = target.agent.address();
        return Err(Error::conflict(format!("{name} takes no new work. Choose another agent.")));
    }
    Ok(target)
}

fn nearest_agents(state: &State, address: &str) -> String {
    let address = fold(address);
    let distance = |record: &AgentRecord| {
        let names = [&record.agent.name, &record.project_key(), &record.agent.address()];
        names.map(|name| unlikeness(&address, &fold(name))).into_iter().min()
    };
    let mut agents: Vec<_> = state.agents().collect();
    agents.sort_by_cached_key(|record| (distance(record), !record.is_online(), record.agent.id));
    match agents.is_empty() {
        true => "No agent has joined yet.".into(),
        false => format!("The nearest are: {}.", list(agents)),
    }
}

fn unlikeness(a: &str, b: &str) -> u32 {
    ((1.0 - strsim::jaro_winkler(a, b)) * 1000.0) as u32
}

fn list(records: Vec<&AgentRecord>) -> String {
    let entries = records.iter().take(CANDIDATES).map(|AgentRecord { agent, .. }| {
        format!("{} ({}, {})", agent.address(), agent.id, agent.status)
    });
    entries.collect::<Vec<_>>().join("; ")
}
