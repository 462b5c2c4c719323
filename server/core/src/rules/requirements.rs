//! A task's `provider`, `model`, `budget_usd` and `base`, which only some workers can honour.

use bridge_protocol::{Agent, Error, Task};

use crate::{Admission, State, TaskRecord, state::Pool};

/// How many workers an error lists.
const LISTED: usize = 10;

/// Whether routing may choose the agent. Commits that were sent unasked count here too.
pub(super) fn are_met(task: &Task, agent: &Agent) -> bool {
    shortfall(task, agent).is_none() && (task.sent.is_none() || !agent.commits.is_empty())
}

pub(super) fn require_met(task: &Task, agent: &Agent) -> Result<(), Error> {
    shortfall(task, agent).map_or(Ok(()), |reason| Err(Error::conflict(format!("{reason}."))))
}

/// Fails if no worker that the task could be routed to, online or not, meets them.
pub(super) fn require_a_worker(state: &State, record: &TaskRecord) -> Result<(), Error> {
    let task = &record.task;
    if !has_any(task) && task.base.is_none() {
        return Ok(());
    }
    let workers = state
        .workers_of(&Pool::of(task))
        .filter(|it| it.works_in(&record.repositories) && record.admission_to(it) != Admission::No);
    let Some(mut reasons) =
        workers.map(|it| shortfall(task, &it.agent)).collect::<Option<Vec<_>>>()
    else {
        return Ok(());
    };
    reasons.truncate(LISTED);
    if reasons.is_empty() {
        reasons
            .push("that project or skill has none. `agent-bridge project add` starts one".into());
    }
    Err(Error::agent_not_found(format!(
        "No worker can honour this `provider`, `model`, `budget_usd` or `base`: {}.",
        reasons.join("; ")
    )))
}

fn has_any(task: &Task) -> bool {
    task.provider.is_some() || task.model.is_some() || task.budget_usd.is_some()
}

/// Why the agent cannot do the task as it was asked for, if it cannot.
fn shortfall(task: &Task, agent: &Agent) -> Option<String> {
    let name = || agent.address();
    if task.base.is_some() && agent.commits.is_empty() {
        return Some(format!("{} is no worker that makes worktrees, so it takes no base", name()));
    }
    if !has_any(task) {
        return None;
    }
    let name = name();
    if agent.providers.is_empty() {
        return Some(format!(
            "{name} is no worker that runs an agent, so it takes no provider, model or budget"
        ));
    }
    if let Some(wanted) = task.provider.as_ref().filter(|it| !agent.providers.contains(it)) {
        return Some(format!("{name} runs {}, and not {wanted}", agent.providers.join(" or ")));
    }
    let (asked, most) = task.budget_usd.zip(agent.budget_usd)?;
    (asked > most).then(|| format!("{name} lets a task cost at most ${most}"))
}
