//! Keeps each token within its quotas. Nothing here keeps a task from ending.

use bridge_protocol::{Error, TaskStatus};

use crate::{Command, draft::Draft};

/// Refuses a command that would store more for a token that has no room left.
pub(super) fn require_in_store(draft: &Draft, command: &Command) -> Result<(), Error> {
    let Some(token) = draft.token() else { return Ok(()) };
    let require = |more: u64| {
        let stored = draft.view.archive.stored_bytes(token);
        draft.state().policy().quotas.require_bytes(token, stored + more)
    };
    match command {
        Command::Delegate(params) => {
            let size = params.title.len() + params.description.as_deref().map_or(0, str::len);
            require(size as u64)
        }
        Command::Message(params) => require(params.text.len() as u64),
        Command::AddFile(record) => require(record.file.size),
        // An outcome that is refused, and so would be kept as a note, is checked then.
        Command::Update(params) if params.status.is_some_and(TaskStatus::has_ended) => Ok(()),
        Command::Update(_)
        | Command::AppendLog(_)
        | Command::OpenSession { .. }
        | Command::KeepWait(..) => require_to_go_on(draft),
        Command::Register { .. }
        | Command::UpdateStatus(_)
        | Command::Acknowledge(_)
        | Command::Once(..)
        | Command::Revive
        | Command::Expire { .. }
        | Command::Disconnect
        | Command::Await(_)
        | Command::Review { .. }
        | Command::EndPause(_)
        | Command::Pause { .. }
        | Command::Retire(_)
        | Command::Unshare { .. }
        | Command::SettleAlerts(_)
        | Command::Purge { .. }
        | Command::Prune(_) => Ok(()),
    }
}

pub(super) fn require_to_go_on(draft: &Draft) -> Result<(), Error> {
    let Some(token) = draft.token() else { return Ok(()) };
    let stored = draft.view.archive.stored_bytes(token);
    draft.state().policy().quotas.require_bytes_to_go_on(token, stored)
}

/// Refuses a decision that takes the caller's open tasks or agents past their quota.
pub(super) fn require_in_memory(draft: &Draft) -> Result<(), Error> {
    let Some(token) = draft.token() else { return Ok(()) };
    let (state, mut tasks, mut agents) = (draft.state(), 0, 0);
    for record in draft.changed_tasks().filter(|it| it.from_token == token) {
        let before = state.open_task(record.task.id).filter(|it| it.from_token == token);
        tasks += record.units().saturating_sub(before.map_or(0, |it| it.units()));
    }
    for record in draft.changed_agents().filter(|it| it.agent.token == token) {
        let before = state.agent(record.agent.id);
        agents += record.units().saturating_sub(before.map_or(0, |it| it.units()));
    }
    let quotas = state.policy().quotas;
    if tasks > 0 {
        quotas.require_open_tasks(token, state.open_tasks_of(token) + tasks)?;
    }
    if agents > 0 {
        quotas.require_agents(token, state.agents_of(token) + agents)?;
    }
    Ok(())
}
