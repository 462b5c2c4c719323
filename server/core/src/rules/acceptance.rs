//! An owner's answer to another person's work: once, always or no.

use bridge_protocol::{Acceptance, Agent, AgentId, Error, News, TaskStatus, params::Update};

use super::{addressing, consent, note, outcome, placement};
use crate::{AgentRecord, draft::Draft, fold};

/// Returns a notice for the caller, if there is one.
pub(super) fn answer(
    draft: &mut Draft,
    acceptance: Acceptance,
    params: &Update,
) -> Result<Option<String>, Error> {
    let mut record = draft.readable_task(params.task_id)?;
    let id = record.task.id;
    consent::require(draft, &record.task, "accept or decline")?;
    let target = record.task.to_agent.and_then(|id| draft.state().agent(id));
    let Some(target) = target.filter(|_| record.task.awaits_acceptance) else {
        let status = record.task.status;
        return Err(Error::conflict(format!("Task {id} is {status}, and waits for nobody's yes.")));
    };
    // Its sender may have given it to another agent since it was shown.
    if let Some(shown) = &params.to_agent
        && addressing::resolve(draft, shown, None)?.agent.id != target.agent.id
    {
        let name = target.agent.address();
        return Err(Error::conflict(format!("Task {id} is for {name} now. Read it again.")));
    }

    let step = match acceptance {
        Acceptance::Once => "accepted",
        Acceptance::Always => {
            let guests: Vec<_> = record.guests().cloned().collect();
            change_guests(draft, target, |known| known.extend(guests.iter().cloned()));
            "accepted always"
        }
        Acceptance::Decline => {
            let (owner, reason) = (&draft.principal()?.owner, note::of(params).unwrap_or_default());
            record.task.result = Some(format!("{owner} declined it. {reason}").trim_end().into());
            draft.put_task(record.clone(), "declined", None);
            outcome::end(draft, record, TaskStatus::Failed, None);
            return Ok(None);
        }
    };
    record.accepted_for = Some(target.agent.id);
    placement::place(draft, &mut record);
    let notice = placement::reason_for_delay(draft, &record);
    draft.notify(record.task.from_agent, &mut record, News::Progress);
    draft.advance(record, step, note::of(params));
    Ok(notice)
}

/// The guest's tasks that have not started wait for a yes again.
pub(super) fn unshare(draft: &mut Draft, id: AgentId, guest: &str) -> Result<Agent, Error> {
    let (record, guest) =
        (draft.state().agent(id).ok_or_else(|| Error::no_agent(id))?, fold(guest));
    let name = record.agent.address();
    let mut agents = [record].into_iter().chain(draft.state().colleagues(&record.agent));
    let still_open = agents.find(|it| it.allow_from.contains(&guest));
    if still_open.is_none() && !record.guests.contains(&guest) {
        return Err(Error::conflict(format!("{name} is not shared with {guest:?}.")));
    }
    change_guests(draft, record, |known| known.retain(|name| *name != guest));
    draft.refusal = still_open.map(|it| {
        Error::conflict(format!(
            "{} still takes the work of {guest}, because it was started with that name in \
             --allow-from or BRIDGE_ALLOW_FROM. Change it there.",
            it.agent.address()
        ))
    });
    Ok(draft.agent(id).unwrap_or(record).agent.clone())
}

/// Conversations come and go, so an "always" holds for all of the owner's agents in the project.
fn change_guests(draft: &mut Draft, record: &AgentRecord, change: impl Fn(&mut Vec<String>)) {
    let colleagues = draft.state().colleagues(&record.agent);
    for mut record in colleagues.chain([record]).cloned() {
        change(&mut record.guests);
        record.guests.sort();
        record.guests.dedup();
        draft.put_agent(record);
    }
}
