//! Retention. Nothing open, and nothing that something open needs, is ever pruned.

use bridge_protocol::Error;

use crate::{Effect, Leftovers, Write, draft::Draft};

pub(super) fn prune(draft: &mut Draft, leftovers: Leftovers) -> Result<(), Error> {
    let (state, archive) = (draft.state(), draft.view.archive);
    let Leftovers { retained_from, tasks, agents, files, sessions } = leftovers;
    for id in tasks.into_iter().filter(|id| state.open_task(*id).is_none()) {
        archive.task(id)?.inspect(|record| draft.prune_task(record));
    }
    for id in agents.into_iter().filter(|id| !state.has_open_tasks(*id)) {
        if let Some(record) = state.agent(id)
            && record.absent_since.is_some()
            && record.absent_since < retained_from
        {
            draft.prune_agent(record);
        }
    }
    for (id, uploaded_at) in files {
        let is_untouched =
            archive.file(id)?.is_some_and(|record| record.uploaded_at == uploaded_at);
        if is_untouched && archive.tasks_with_file(id)?.is_empty() {
            draft.write(Write::FilePruned(id));
        }
    }
    for connection in sessions.into_iter().filter(|id| state.agent_on(*id).is_none()) {
        draft.effect(Effect::SessionClosed(connection));
    }
    if let Some(time) = retained_from {
        draft.write(Write::RetainedFrom(time));
    }
    Ok(())
}
