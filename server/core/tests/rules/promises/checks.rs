//! The promises, as checks on what is stored.

use std::collections::{BTreeMap, HashSet};

use bridge_core::{Admission, TaskRecord, Topic, fold};
use bridge_protocol::{
    AgentId, AgentStatus, Alert, AlertKind, Delivery, News, QuestionKind, Stats, Subject, Task,
    TaskId, TaskStatus, limits,
};

use super::steps::{Party, Step};
use crate::world::World;

pub(super) struct Before {
    tasks: BTreeMap<TaskId, TaskRecord>,
    events: usize,
    step: Step,
}

impl Before {
    pub(super) fn of(world: &World, step: &Step) -> Self {
        Self {
            tasks: world.disk.tasks.clone(),
            events: world.disk.events.len(),
            step: step.clone(),
        }
    }
}

pub(super) fn after_a_step(world: &World, before: &Before, actor: Option<AgentId>) {
    let disk = &world.disk;
    assert!(disk.events.iter().zip(1..).all(|(event, seq)| event.seq == seq), "the log has no gap");
    for (id, old) in &before.tasks {
        assert!(disk.tasks.contains_key(id) || old.task.status.has_ended(), "no open task is lost");
    }
    agents(world);
    counts(world);
    for (id, record) in &disk.tasks {
        let old = before.tasks.get(id);
        let has_event = (disk.events[before.events..].iter())
            .any(|event| matches!(event.topic, Topic::Task { id: topic, .. } if topic == *id));
        assert!(
            old.map(|old| &old.task) == Some(&record.task) || has_event,
            "a change has its event"
        );
        standing(world, record);
        consent(world, old, record);
        match old {
            Some(old) => transition(world, old, record, &before.step, actor),
            None => assert_eq!(record.task.from_agent, actor, "the hub stamps the sender"),
        }
    }
}

fn counts(World { disk, .. }: &World) {
    let mut counted = Stats::default();
    disk.agents.values().for_each(|it| counted.move_agent(None, Some(it.agent.status)));
    disk.tasks.values().for_each(|it| counted.move_task(None, Some(it.task.status)));
    assert_eq!(disk.counters.stats, counted, "the running counts are those of the records");
}

/// Every open task has been brought to the notice of someone who can act, or waits for one that has.
pub(super) fn nothing_is_stuck_unnoticed(world: &World) {
    let open = world.disk.tasks.values().filter(|record| !record.task.status.has_ended());
    for TaskRecord { task, .. } in open {
        let has_alert = world.disk.alerts.iter().any(|alert| alert.data.task_id == Some(task.id));
        let is_noticed = task.stalled || task.question.as_ref().is_some_and(|it| it.needs_person);
        assert!(
            (task.awaits_dependencies() && !task.awaits_acceptance) || (is_noticed && has_alert),
            "{task:#?} is stuck"
        );
    }
}

fn agents(world: &World) {
    let (mut names, mut connections, mut instances) =
        (HashSet::new(), HashSet::new(), HashSet::new());
    for record in world.disk.agents.values() {
        let agent = &record.agent;
        assert!(names.insert(fold(&agent.address())), "names are unique in a project");
        assert!(
            record.connection.is_none_or(|id| connections.insert(id)),
            "a connection is one agent"
        );
        assert!(record.instance.as_ref().is_none_or(|key| instances.insert((&agent.token, key))));
        assert!(agent.paused_until.is_none_or(|until| until > world.now), "a pause ends");

        let mut tasks = world.disk.tasks.values().map(|record| &record.task);
        let held = tasks.find(|task| task.to_agent == Some(agent.id) && task.status.is_started());
        assert_eq!(agent.current_task, held.map(|task| task.id));
        assert_eq!(agent.status == AgentStatus::Offline, !record.is_online());
        assert!(held.is_none() || !record.is_online() || agent.status == AgentStatus::Busy);
    }
}

/// Another person's agent gets a task only after a yes: to that task, to its sender for good, or beforehand.
fn consent(world: &World, old: Option<&TaskRecord>, record: &TaskRecord) {
    let task = &record.task;
    let is_new = |agent: &&AgentId| old.is_none_or(|old| !old.given_to.contains(agent));
    for agent in record.given_to.iter().filter(is_new).map(|id| &world.disk.agents[id].agent) {
        let has_yes = ["accepted", "reassigned"].iter().any(|step| world.count(task.id, step) > 0);
        assert!(
            agent.is_open_to(&task.from_owner, &record.from_token) || has_yes,
            "{agent:#?} got {task:#?} unasked"
        );
    }
}

/// What holds of a task at any time.
fn standing(world: &World, record: &TaskRecord) {
    let task = &record.task;
    let status_of = |id| world.disk.tasks.get(id).map(|record| record.task.status);
    assert!(task.attempt <= task.max_attempts && record.depth <= limits::DEPTH);
    assert_eq!(task.question.is_some(), task.status == TaskStatus::InputRequired);
    if task.status.is_started() {
        assert_eq!(record.attempts.last().map(|it| it.agent), task.to_agent, "one holder");
    }
    if record.routed {
        assert!(task.to_agent.is_none() || task.to_agent != task.from_agent, "never to its sender");
    }
    if task.awaits_dependencies() {
        assert!(record.offered_at.is_none() && task.attempt == 0, "dependencies come first");
    }
    if record.offered_at.is_some() && task.delivery != Delivery::Read {
        assert!(news(world, task.to_agent, task).is_some(), "what is not read is in the inbox");
    }
    if task.status.has_ended() {
        return;
    }
    assert!(task.deadline.is_none_or(|deadline| deadline > world.now), "a deadline ends a task");
    assert_ne!(task.parent_task.as_ref().and_then(status_of), Some(TaskStatus::Cancelled));
    for id in &task.depends_on {
        let is_collected = task.dependency_results.iter().any(|result| result.id == *id);
        assert_eq!(
            is_collected,
            status_of(id).is_none_or(TaskStatus::has_ended),
            "only DONE goes on"
        );
    }
    if let Some(agent) = record.to_do_by().filter(|_| task.status == TaskStatus::Pending) {
        assert_eq!(
            record.admission_to(&world.disk.agents[&agent]),
            Admission::Yes,
            "what is queued for an agent is what it takes"
        );
    }
    if task.awaits_acceptance {
        assert!(!record.routed && record.offered_at.is_none(), "a held task is offered to nobody");
        let is_told =
            |it: &Alert| (it.kind, it.data.task_id) == (AlertKind::Acceptance, Some(task.id));
        assert!(world.disk.alerts.iter().any(is_told), "its agent's owner is told");
    }
    if task.to_agent.is_none() && !task.awaits_dependencies() {
        let could_take_it = world.disk.agents.values().find(|it| {
            it.is_online()
                && it.agent.takes_routed_work()
                && Some(it.agent.id) != task.from_agent
                && task.skill.iter().all(|skill| it.agent.capabilities.skills.contains(skill))
                && record.admission_to(it) == Admission::Yes
        });
        assert_eq!(could_take_it, None, "a task does not wait beside an agent that could take it");
    }
}

/// What holds of any one step's change to a task.
fn transition(
    world: &World,
    old_record: &TaskRecord,
    record: &TaskRecord,
    step: &Step,
    actor: Option<AgentId>,
) {
    let (old, task) = (&old_record.task, &record.task);
    if old.status.has_ended() {
        return assert_eq!((old.status, &old.result), (task.status, &task.result), "one outcome");
    }
    if task.status == TaskStatus::Done || task.attempt > old.attempt {
        assert_eq!(actor, task.to_agent, "only an agent's own act starts or finishes a task");
    }
    if task.status.has_ended() && actor != task.from_agent {
        assert_eq!(news(world, task.from_agent, task), Some(News::Ended), "the sender is told");
    }
    if task.stalled && !old.stalled {
        assert!(news(world, task.from_agent, task).is_some(), "the sender is told of a stall");
        assert!(!matches!(step, Step::BeDown(_)), "the hub's absence counts against nobody");
    }
    if task.delivery == Delivery::Read && old.delivery != Delivery::Read {
        assert!(
            actor == task.to_agent || task.from_agent == task.to_agent,
            "only its receiver reads it"
        );
    }
    let is_reassignment =
        matches!(step, Step::Update { params, .. } if params.get("to_agent").is_some());
    if old.status.is_started() && task.status == TaskStatus::Pending && !is_reassignment {
        let holder = &world.disk.agents[&old.to_agent.unwrap()];
        assert!(
            old.attempt < old.max_attempts && !holder.is_online(),
            "started work moves only if allowed"
        );
    }
    if task.to_agent != old.to_agent && old_record.offered_at.is_some() && actor != old.to_agent {
        assert!(news(world, old.to_agent, task).is_some(), "an agent that loses a task is told");
    }
    if old.question.as_ref().is_some_and(|it| it.kind == QuestionKind::Approval)
        && task.status == TaskStatus::InProgress
        && actor != task.to_agent
    {
        assert!(
            matches!(step, Step::Update { party: Party::Operator | Party::Owner, .. }),
            "only a person approves"
        );
    }
    if record.offered_at.is_some()
        && old_record.offered_at.is_none()
        && task.status == TaskStatus::Pending
    {
        let paused_until = world.disk.agents[&task.to_agent.unwrap()].agent.paused_until;
        assert!(
            paused_until.is_none() || matches!(step, Step::Pause(_)),
            "a paused agent gets nothing new"
        );
    }
}

fn news(world: &World, agent: Option<AgentId>, task: &Task) -> Option<News> {
    world.disk.inbox.get(&(agent?, Subject::Task(task.id))).map(|unread| unread.news)
}
