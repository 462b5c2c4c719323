//! Finding an agent for a task that is not started: routing it, offering it, and moving it to another.

use bridge_protocol::{Accepts, AgentId, AlertKind, Delivery, News, Subject, TaskStatus};

use super::{addressing, follow_up, requirements};
use crate::{Admission, AgentRecord, Presence, TaskRecord, Write, draft::Draft, state::Pool};

/// Routes the task if it needs that, and offers it if nothing holds it back. Returns whether an
/// agent was offered it. The caller stores the record.
pub(super) fn place(draft: &mut Draft, record: &mut TaskRecord) -> bool {
    if record.task.status != TaskStatus::Pending {
        return false;
    }
    if !record.routed {
        hold_unless_admitted(draft, record);
    }
    if record.task.awaits_acceptance || record.task.awaits_dependencies() {
        return false;
    }
    if record.routed {
        route(draft, record);
    }
    let Some(agent) = record.task.to_agent.and_then(|id| draft.agent(id)) else { return false };
    if agent.agent.paused_until.is_some() {
        withdraw_offer(draft, record);
        return false;
    }
    if record.offered_at.is_some() {
        return false;
    }
    record.offered_at = Some(draft.now);
    draft.notify(record.task.to_agent, record, News::Assigned);
    true
}

/// Keeps another person's task from its agent until the agent's owner has accepted it.
fn hold_unless_admitted(draft: &mut Draft, record: &mut TaskRecord) {
    let Some(target) = record.task.to_agent.and_then(|id| draft.agent(id)) else { return };
    let id = target.agent.id;
    if record.admission_to(target) == Admission::Yes {
        record.task.awaits_acceptance = false;
        give(draft, record, id);
    } else if !record.task.awaits_acceptance {
        draft.notify(record.offered_to(), record, News::Withdrawn);
        (record.offered_at, record.task.delivery) = (None, Delivery::Queued);
        record.task.awaits_acceptance = true;
        let guests = record.guests().cloned().collect::<Vec<_>>().join(" and ");
        let detail = format!("It is the work of {guests}.");
        draft.alert(AlertKind::Acceptance, Some(id), Some(&record.task), &detail);
    }
}

/// Lets an agent read the task.
fn give(draft: &mut Draft, record: &mut TaskRecord, agent: AgentId) {
    if !record.given_to.contains(&agent) {
        record.given_to.push(agent);
        follow_up::open_to(draft, record, agent);
    }
}

/// Takes back an offer that a paused agent has not read. It is made again when the pause ends.
fn withdraw_offer(draft: &mut Draft, record: &mut TaskRecord) {
    if let Some(agent) = record.offered_to().filter(|_| record.task.delivery != Delivery::Read) {
        draft.write(Write::Read(agent, Subject::Task(record.task.id)));
        (record.offered_at, record.task.delivery) = (None, Delivery::Queued);
    }
}

/// Makes an agent the task's assignee, and tells the one before it to stop. It offers nothing.
pub(super) fn assign(draft: &mut Draft, record: &mut TaskRecord, target: &AgentRecord) {
    let id = target.agent.id;
    draft.notify(record.offered_to().filter(|old| *old != id), record, News::Withdrawn);
    record.task.to_agent = Some(id);
    record.task.to_name = Some(target.agent.address());
    record.task.delivery = Delivery::Queued;
    record.task.attention = None;
    record.offered_at = None;
    record.seeking = false;
    record.task.awaits_acceptance = false;
    record.locate(&target.agent);
    if record.admission_to(target) == Admission::Yes {
        give(draft, record, id);
    }
}

/// To name a project that only one other person serves is to name that person's worker, who is then asked.
/// Where the sender has an agent of its own there, or several people have workers, it must say which it means.
pub(super) fn worker_to_ask<'a>(draft: &Draft<'a>, record: &TaskRecord) -> Option<&'a AgentRecord> {
    let (state, task) = (draft.state(), &record.task);
    let project = task.to_project.as_ref()?;
    let workers = state.workers_of(&Pool::of(task));
    let workers: Vec<_> = workers.filter(|it| answers(it, record, Admission::Ask)).collect();
    let owner = &workers.first()?.agent.owned_by;
    let needs_no_asking = |it: &AgentRecord| {
        (it.agent.is_worker || Some(it.agent.id) != task.from_agent)
            && it.agent.accepts == Accepts::All
            && answers(it, record, Admission::Yes)
    };
    if workers.iter().any(|it| it.agent.owned_by != *owner)
        || state.members(project).any(needs_no_asking)
    {
        return None;
    }
    workers.into_iter().min_by_key(|it| (!requirements::are_met(task, &it.agent), !it.is_online()))
}

/// Explains why a PENDING task may not start soon, if there is a reason.
pub(super) fn reason_for_delay(draft: &Draft, record: &TaskRecord) -> Option<String> {
    let task = &record.task;
    if let (true, Some(name), Some(owner)) = (task.awaits_acceptance, &task.to_name, &task.to_owner)
    {
        return Some(format!(
            "{name} belongs to {owner}, so the task is held until {owner} accepts it, on the \
             dashboard or with `agent-bridge accept {}`.",
            task.id
        ));
    }
    if task.awaits_dependencies() {
        return Some(
            "The task is offered once its dependencies are DONE. The hub does that, so its machine must \
             stay awake until then."
                .into(),
        );
    }
    let Some(target) = task.to_agent.and_then(|id| draft.agent(id)) else {
        return Some(match (projects_worker(draft, record), unshared(draft, record)) {
            (Some(worker), _) => format!(
                "The project's worker, {}, is not available, so the task is queued. An open conversation \
                 gets it only if it is addressed by name.",
                worker.agent.address()
            ),
            (None, Some(other)) => format!(
                "The task is queued, because no agent that is yours or shared with you could take it. {} \
                 belongs to {}, who is asked if you give it the task by name.",
                other.agent.address(),
                other.agent.owned_by
            ),
            (None, None) if task.to_project.is_some() => format!(
                "No agent that could take the task is available. It is queued until one is. {}",
                addressing::PROJECT_ADVICE
            ),
            (None, None) => {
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
    let mut workers = draft.state().workers_of(&Pool::of(&record.task));
    workers.find(|it| answers(it, record, Admission::Yes))
}

/// Whether `agent` works in the task's repository, and would give it this admission.
fn answers(agent: &AgentRecord, record: &TaskRecord, admission: Admission) -> bool {
    agent.works_in(&record.repositories) && record.admission_to(agent) == admission
}

/// Another person's agent that could take the task, if it were asked.
fn unshared<'a>(draft: &Draft<'a>, record: &TaskRecord) -> Option<&'a AgentRecord> {
    let (state, pool) = (draft.state(), Pool::of(&record.task));
    let mut agents = state.candidates(&pool).chain(state.workers_of(&pool));
    agents.find(|it| answers(it, record, Admission::Ask))
}

/// Chooses the agent for a routed task. The present assignee keeps the task while it may still start
/// it, or while no other agent is eligible.
fn route(draft: &mut Draft, record: &mut TaskRecord) {
    let (state, pool) = (draft.state(), Pool::of(&record.task));
    let needs_a_worker = projects_worker(draft, record).is_some();
    let is_eligible = |candidate: &&AgentRecord| {
        let fits = match needs_a_worker {
            // Each of a worker's runs is another conversation, so it may be sent its own task.
            true => candidate.agent.is_worker,
            false => Some(candidate.agent.id) != record.task.from_agent,
        };
        fits && answers(candidate, record, Admission::Yes)
            && requirements::are_met(&record.task, &candidate.agent)
    };
    let current = record.task.to_agent.and_then(|id| state.agent(id)).filter(is_eligible);
    let is_overdue = record.offered_at.is_some_and(|at| state.lease_has_run_out(at, draft.now));
    let may_still_start = current.is_some_and(|it| {
        // After a restart of the hub, an agent has one lease in which to reconnect.
        state.is_candidate(it.agent.id, &pool)
            || (it.presence == Presence::Awaited
                && it.agent.takes_routed_work()
                && record.offered_at.is_some()
                && !is_overdue)
    });
    if may_still_start && !is_overdue {
        record.seeking = false;
        return;
    }
    // A task that its assignee has ignored moves only to an agent that has not had it.
    let is_fresh = |it: &&AgentRecord| !may_still_start || !record.given_to.contains(&it.agent.id);
    let preferred = record.preferred.filter(|id| state.is_candidate(*id, &pool));
    // Workers come first among these.
    let ranked = state.candidates(&pool).take_while(|it| it.agent.is_worker || !needs_a_worker);
    let candidates = preferred.and_then(|id| state.agent(id)).into_iter().chain(ranked);
    let mut eligible = candidates.filter(is_eligible).filter(is_fresh);
    let best = eligible.next();
    // The sender's own agents come before those that are shared with it.
    let is_own = |it: &&AgentRecord| it.agent.owned_by == record.task.from_owner;
    let choose = |best| Some(best).filter(is_own).or_else(|| eligible.find(is_own)).unwrap_or(best);
    let next = best.map(choose);
    record.seeking = true;
    if let Some(next) = next {
        record.moves += u32::from(record.task.to_agent.is_some());
        record.preferred = None;
        assign(draft, record, next);
    } else if current.is_none() {
        // The assignee, if there is one, has stopped taking this sender's work.
        draft.notify(record.offered_to(), record, News::Withdrawn);
        (record.task.to_agent, record.task.to_name, record.offered_at) = (None, None, None);
        (record.task.delivery, record.task.attention) = (Delivery::Queued, None);
        record.task.to_owner = None;
    }
}
