//! Getting a task that nobody has started into an agent's hands: routing, offering and moving on.

use bridge_protocol::{Delivery, News, Subject, TaskStatus};

use crate::{AgentRecord, Presence, TaskRecord, Write, draft::Draft, state::Pool};

/// Routes the task if it needs that, and offers it if nothing holds it back. Returns whether an
/// agent was offered it. The caller stores the record.
pub(super) fn place(draft: &mut Draft, record: &mut TaskRecord) -> bool {
    if record.task.status != TaskStatus::Pending || record.task.awaits_dependencies() {
        return false;
    }
    if record.routed {
        route(draft, record);
    }
    let Some(agent) = record.task.to_agent.and_then(|id| draft.agent(id)) else { return false };
    if agent.agent.paused_until.is_some() {
        hold_back(draft, record);
        return false;
    }
    if record.offered_at.is_some() {
        return false;
    }
    record.offered_at = Some(draft.now);
    draft.tell(record.task.to_agent, record, News::Assigned);
    true
}

/// Takes back an offer that a paused agent has not read. It is made again when the pause ends.
fn hold_back(draft: &mut Draft, record: &mut TaskRecord) {
    if let Some(agent) = record.told_agent().filter(|_| record.task.delivery != Delivery::Read) {
        draft.write(Write::Read(agent, Subject::Task(record.task.id)));
        (record.offered_at, record.task.delivery) = (None, Delivery::Queued);
    }
}

/// Makes an agent the task's assignee, and tells the one before it to stop. It offers nothing.
pub(super) fn assign(draft: &mut Draft, record: &mut TaskRecord, target: &AgentRecord) {
    let id = target.agent.id;
    draft.tell(record.told_agent().filter(|old| *old != id), record, News::Withdrawn);
    record.task.to_agent = Some(id);
    record.task.to_name = Some(target.agent.address());
    record.task.delivery = Delivery::Queued;
    record.offered_at = None;
    record.seeking = false;
    if !record.given_to.contains(&id) {
        record.given_to.push(id);
    }
}

/// Why a task that nobody has started may not start soon.
pub(super) fn outlook(draft: &Draft, record: &TaskRecord) -> Option<String> {
    let task = &record.task;
    if task.awaits_dependencies() {
        return Some("The task is offered once its dependencies are DONE.".into());
    }
    let Some(target) = task.to_agent.and_then(|id| draft.agent(id)) else {
        return Some(match projects_worker(draft, record) {
            Some(worker) => format!(
                "The project's worker, {}, is not available, so the task is queued. An open conversation \
                 gets it only if it is named as to_agent.",
                worker.agent.address()
            ),
            None => {
                "No agent that could take the task is available. It is queued until one is.".into()
            }
        });
    };
    let name = target.agent.address();
    if let Some(paused) = target.agent.pause(draft.now) {
        Some(format!("{name} is {paused}. The task is queued."))
    } else if !target.is_online() {
        Some(format!("{name} is offline. The task is queued, and it gets it when it is back."))
    } else if let Some(reason) = &target.agent.attention {
        Some(format!("{name} needs a person, so the task is queued. It says: {reason}"))
    } else if target.agent.wake.is_none() {
        Some(format!("{name} cannot be woken, so it sees the task when it next checks its inbox."))
    } else {
        None
    }
}

/// A worker, online or not, of the project that the task is for. Where there is one, the task
/// waits for a worker, and never lands in a checkout in which someone has a conversation open.
fn projects_worker<'a>(draft: &Draft<'a>, record: &TaskRecord) -> Option<&'a AgentRecord> {
    record.task.to_project.as_ref()?;
    draft.state().workers_of(&Pool::of(&record.task)).find(|it| it.works_in(&record.repositories))
}

/// Leaves the task where it is while that agent may yet start it, or while there is no other.
fn route(draft: &mut Draft, record: &mut TaskRecord) {
    let (state, pool) = (draft.state(), Pool::of(&record.task));
    let needs_a_worker = projects_worker(draft, record).is_some();
    let is_eligible = |candidate: &&AgentRecord| {
        let fits = match needs_a_worker {
            // Each of a worker's runs is another conversation, so it may be sent its own task.
            true => candidate.agent.is_worker,
            false => Some(candidate.agent.id) != record.task.from_agent,
        };
        fits && candidate.allows(&record.from_owner) && candidate.works_in(&record.repositories)
    };
    let current = record.task.to_agent.and_then(|id| state.agent(id)).filter(is_eligible);
    let is_overdue = record.offered_at.is_some_and(|at| state.lease_has_run_out(at, draft.now));
    let is_in_reach = current.is_some_and(|it| {
        // It has a lease in which to come back from the hub's own restart.
        state.is_candidate(it.agent.id, &pool)
            || (it.presence == Presence::Awaited
                && it.agent.takes_routed_work()
                && record.offered_at.is_some()
                && !is_overdue)
    });
    record.seeking = !is_in_reach || is_overdue;
    if !record.seeking {
        return;
    }
    // An ignored task does not go back to whoever has had it.
    let is_fresh = |it: &&AgentRecord| !is_in_reach || !record.given_to.contains(&it.agent.id);
    let preferred = record.preferred.filter(|id| state.is_candidate(*id, &pool));
    // Workers come first among these.
    let ranked = state.candidates(&pool).take_while(|it| it.agent.is_worker || !needs_a_worker);
    let candidates = preferred.and_then(|id| state.agent(id)).into_iter().chain(ranked);
    if let Some(next) = candidates.filter(is_eligible).find(is_fresh) {
        record.moves += u32::from(record.task.to_agent.is_some());
        record.preferred = None;
        assign(draft, record, next);
    } else if current.is_none() {
        // If it has an agent, that one has stopped taking this sender's work.
        draft.tell(record.told_agent(), record, News::Withdrawn);
        (record.task.to_agent, record.task.to_name, record.offered_at) = (None, None, None);
        record.task.delivery = Delivery::Queued;
    }
}
