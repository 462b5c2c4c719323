//! Creating a task.

use bridge_protocol::{Delivery, Error, Noted, Task, TaskId, TaskStatus, limits, params::Delegate};

use super::{
    addressing::{self, Project},
    base, dependencies, files, follow_up, outcome, placement, repetition, requirements, review,
};
use crate::{TaskRecord, Write, draft::Draft, fold};

pub(super) fn delegate(draft: &mut Draft, params: Delegate) -> Result<Noted<Task>, Error> {
    let repeated = params.repeats;
    let Noted { value, notice } = create(draft, params)?;
    let mut notices = Vec::from_iter(notice);
    for dependent in repeated.map_or(Ok(Vec::new()), |id| repetition::failed_through(draft, id))? {
        let (id, title) = (dependent.id, dependent.title.parse()?);
        notices.push(
            match create(draft, Delegate { repeats: Some(id), ..Delegate::titled(title) }) {
                Ok(new) => format!("Its dependent {id} is sent again as {}.", new.value.id),
                Err(refusal) => format!("Its dependent {id} cannot be sent again: {refusal}"),
            },
        );
    }
    Ok(Noted { value, notice: Some(notices.join(" ")).filter(|it| !it.is_empty()) })
}

fn create(draft: &mut Draft, mut params: Delegate) -> Result<Noted<Task>, Error> {
    let (state, sender, principal) = (draft.state(), draft.actor()?, draft.principal()?);
    if let Some(wait) = sender.agent().and_then(|me| state.task_cooldown(me, draft.now)) {
        return Err(Error::limit(format!(
            "You have reached the limit of {} tasks a minute (BRIDGE_TASKS_PER_MINUTE). Try again \
             in {} s.",
            state.policy().tasks_per_minute,
            wait.as_secs() + 1,
        )));
    }
    repetition::complete(draft, &mut params)?;
    follow_up::complete(draft, &mut params)?;
    base::check(draft, &mut params)?;
    let project = match &params.to_project {
        Some(name) if params.to_agent.is_none() => Some(addressing::project(draft, name)?),
        _ => None,
    };
    let mut target = (params.to_agent.as_ref())
        .map(|address| addressing::assignee(draft, address, params.to_project.as_deref()))
        .transpose()?;
    let first_project = match target {
        Some(_) => None,
        None => pool_project(draft, &params, project.as_ref())?,
    };
    let Lineage { ancestors, depth, on_behalf_of } = lineage(draft, params.parent_task)?;
    let depends_on = dependencies::check(draft, params.depends_on.take(), &ancestors)?;

    let task = Task {
        id: TaskId(draft.new_id()),
        title: params.title.into(),
        description: params.description.map(Into::into).unwrap_or_default(),
        status: TaskStatus::Pending,
        result: None,
        from_agent: sender.agent(),
        from_name: draft.me().map_or_else(|_| sender.to_string(), |me| me.agent.address()),
        from_owner: principal.owner.to_string(),
        to_agent: None,
        to_name: None,
        to_owner: None,
        to_project: project
            .as_ref()
            .map(|it| it.name.clone())
            .or(params.to_project.map(|it| it.to_string())),
        skill: params.skill.map(|skill| skill.to_string()),
        provider: params.provider.as_deref().map(fold),
        model: params.model.map(|model| model.to_string()),
        // Models write 0 for "no limit".
        budget_usd: params.budget_usd.filter(|budget| *budget > 0.0),
        delivery: Delivery::Queued,
        attempt: 0,
        max_attempts: max_attempts(params.max_attempts)?,
        stalled: false,
        awaits_agent: false,
        awaits_acceptance: false,
        attention: None,
        question: None,
        answer: None,
        depends_on,
        dependency_results: Vec::new(),
        parent_task: params.parent_task,
        follows: params.follows,
        followed_by: None,
        original: None,
        repeated_as: None,
        base: params.base.map(|base| base.trim().into()),
        sent: None,
        built_on: Vec::new(),
        start: None,
        // Models write 0 for "no timeout".
        deadline: params.timeout_seconds.filter(|it| !it.0.is_zero()).map(|it| draft.now + it.0),
        files: Vec::new(),
        change: None,
        verification: None,
        landing: None,
        source: params.source,
        usage: None,
        ran_with: None,
        created_at: draft.now,
        updated_at: draft.now,
        started_at: None,
        ended_at: None,
    };
    let id = task.id;
    let mut record = TaskRecord {
        task,
        given_to: Vec::new(),
        from_token: principal.token.to_string(),
        is_from_member: draft.person().is_some_and(|person| !person.is_operator),
        on_behalf_of,
        scope: principal.scope.clone(),
        project: first_project,
        accepted_for: None,
        attempts: Vec::new(),
        depth,
        ancestors,
        routed: true,
        repositories: project.map(|it| it.repositories).unwrap_or_default(),
        preferred: params.prefer,
        seeking: false,
        moves: 0,
        offered_at: None,
        lease_from: draft.now,
        is_restarted: false,
        shared_results: Vec::new(),
        is_purged: false,
        questions_asked: 0,
    };
    files::attach(draft, &mut record, params.files)?;
    base::attach_sent(draft, &mut record, params.sent)?;
    target = target.or_else(|| placement::worker_to_ask(draft, &record));
    if let Some(target) = target {
        record.routed = false;
        addressing::require_admitted(&record, target)?;
        requirements::require_met(&record.task, &target.agent)?;
    } else {
        requirements::require_a_worker(state, &record)?;
    }
    // Nothing is refused from here on, and nothing was stored before.
    follow_up::link(draft, &record)?;
    repetition::link(draft, &mut record, params.repeats)?;
    for task in record.task.depends_on.clone() {
        draft.write(Write::Dependency { task, dependent: id });
    }
    if let Some(target) = target {
        placement::assign(draft, &mut record, target);
    }
    if let Some(reason) =
        dependencies::collect(draft, &mut record).or_else(|| base::collect(draft, &mut record))
    {
        draft.put_task(record.clone(), "created", None);
        outcome::fail(draft, record, reason);
        return Ok(Noted { value: draft.task(id)?.task, notice: None });
    }
    placement::place(draft, &mut record);
    let notice = placement::reason_for_delay(draft, &record);
    draft.put_task(record, "created", None);
    Ok(Noted { value: draft.show(draft.task(id)?)?, notice })
}

/// Checks the project and the skill of a task that names no agent. Returns the project that the task is in until
/// it has an agent. A sender with a scope sees only tasks within it, so its tasks are never in none.
fn pool_project(
    draft: &Draft,
    Delegate { to_project, skill, .. }: &Delegate,
    project: Option<&Project>,
) -> Result<Option<String>, Error> {
    if to_project.is_none() && skill.is_none() {
        return Err(Error::invalid_params(
            "Say whom the task is for: `to_agent`, or `to_project` and/or `skill`. agent_list shows \
             who is there.",
        ));
    }
    let skilled = skill.as_ref().map(|skill| addressing::skilled(draft, skill)).transpose()?;
    let has_scope = !draft.scope()?.is_unlimited();
    let of_skill = skilled.filter(|_| has_scope).map(|record| record.project_key());
    Ok(project.map(|project| fold(&project.name)).or(of_skill))
}

struct Lineage {
    ancestors: Vec<TaskId>,
    depth: u8,
    on_behalf_of: Option<String>,
}

/// The new task's ancestors and depth. The tasks that the sender is working on count towards the
/// depth even if it names no parent, so that a circle of agents cannot go round for ever.
fn lineage(draft: &Draft, parent: Option<TaskId>) -> Result<Lineage, Error> {
    let mut depth = draft.actor()?.agent().map_or(0, |me| draft.state().active_depth(me));
    let (mut ancestors, mut on_behalf_of) = (Vec::new(), None);
    if let Some(id) = parent {
        let parent = draft.readable_task(id)?;
        depth = depth.max(parent.depth);
        // A yes to one task must not open all of its holder's other agents to its sender.
        let origin = parent.on_behalf_of.unwrap_or(parent.task.from_owner);
        on_behalf_of = (origin != *draft.principal()?.owner).then_some(origin);
        ancestors = std::iter::once(id).chain(parent.ancestors).collect();
        if let Some(id) = review::cancelled_ancestor(draft, &ancestors) {
            return Err(Error::conflict(format!("Task {id} was cancelled. Stop working on it.")));
        }
    }
    if depth >= limits::DEPTH {
        return Err(Error::limit(format!(
            "This task would pass the limit of {} on delegation depth: the work may be going round \
             in a circle. Do it yourself, or end your task and say what is missing.",
            limits::DEPTH
        )));
    }
    Ok(Lineage { ancestors, depth: depth + 1, on_behalf_of })
}

fn max_attempts(asked: Option<u32>) -> Result<u32, Error> {
    match asked.unwrap_or(1) {
        0 => Err(Error::invalid_params("`max_attempts` must be at least 1.")),
        count if count > limits::ATTEMPTS => {
            Err(Error::limit(format!("`max_attempts` is over the limit of {}.", limits::ATTEMPTS)))
        }
        count => Ok(count),
    }
}
