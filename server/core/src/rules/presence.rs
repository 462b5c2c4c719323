//! Agents coming, going, and saying how they are.

use bridge_protocol::{
    Accepts, Agent, AgentId, AgentStatus, AlertKind, Delivery, Error, Name, News, Push, TaskStatus,
    Time, is_commit_id, limits, params::UpdateStatus,
};

use crate::{AgentRecord, Channel, Client, Presence, draft::Draft};

/// Brings an agent online, and offers it again what it has not started.
pub(super) fn go_online(draft: &mut Draft, client: &Client, mut record: AgentRecord) -> Agent {
    record.presence = Presence::Online;
    record.absent_since = None;
    record.channel = client.channel;
    record.replica = Some(draft.state().policy().replica);
    record.agent.ip = client.ip.to_string();
    record.agent.connected_at = draft.now;
    record.agent.last_heartbeat = draft.now;
    let agent = draft.put_agent(record);

    if client.channel == Channel::Stream {
        // One page only: more could overflow the connection. The inbox has the rest.
        let mut weight = 0;
        let tasks = draft.state().assigned_to(agent.id);
        let waiting =
            tasks.filter(|it| it.task.status == TaskStatus::Pending && it.offered_at.is_some());
        for record in waiting.take(limits::PAGE) {
            draft.push(Some(agent.id), Push::Assigned, record.task.id);
            if record.task.delivery == Delivery::Queued {
                let mut record = record.clone();
                record.task.delivery = Delivery::Notified;
                draft.put_task(record, "notified", None);
            }
            weight += record.task.weight() + record.shared_bytes();
            if weight > limits::PAGE_BYTES {
                break;
            }
        }
    }
    agent
}

pub(super) fn revive(draft: &mut Draft, client: &Client) -> Result<(), Error> {
    let record = draft.me()?;
    if !record.is_online() {
        go_online(draft, client, record.clone());
    }
    Ok(())
}

/// Takes the calling connection's agent offline, if it still has one.
pub(super) fn go_offline(draft: &mut Draft, how: Presence, last_heard: Time) {
    if let Ok(record) = draft.me()
        && (record.is_online() || how == Presence::Left)
    {
        let mut record = as_offline(record.clone(), how, draft.now);
        if draft.me().is_ok_and(AgentRecord::is_online) {
            record.agent.last_heartbeat = last_heard;
        }
        share_attention(draft, &record.agent);
        draft.put_agent(record);
    }
}

pub(super) fn expire(draft: &mut Draft, last_heard: Time) {
    if draft.me().is_ok_and(|record| draft.state().is_here(record)) {
        go_offline(draft, Presence::Silent, last_heard);
    }
}

pub(super) fn await_return(draft: &mut Draft, mut agents: Vec<(AgentId, Option<Time>)>) {
    agents.sort();
    for (id, served_until) in agents {
        let Some(record) = draft.state().agent(id).filter(|it| it.is_online()) else { continue };
        let mut record = as_offline(record.clone(), Presence::Awaited, draft.now);
        let last_heard = &mut record.agent.last_heartbeat;
        *last_heard = served_until.unwrap_or_default().max(*last_heard);
        draft.put_agent(record);
    }
}

pub(super) fn update_status(draft: &mut Draft, params: UpdateStatus) -> Result<Agent, Error> {
    let mut record = draft.me()?.clone();
    if params.status.is_some() || params.attention.is_some() {
        let attention = params.attention.map(|reason| reason.to_string());
        let is_new =
            attention != record.agent.attention && params.status != Some(AgentStatus::Offline);
        if let Some(reason) = attention.as_ref().filter(|_| is_new) {
            draft.alert(AlertKind::Attention, Some(record.agent.id), None, reason);
        }
        record.agent.attention = attention;
    }
    match params.status {
        Some(AgentStatus::Offline) => record = as_offline(record, Presence::Left, draft.now),
        Some(status @ (AgentStatus::Online | AgentStatus::Busy | AgentStatus::Idle)) => {
            record.reported = status;
        }
        None => {}
    }
    if let Some(accepts) = params.accepts {
        record.agent.accepts = accepts;
    }
    if let Some(until) = params.paused_until {
        record.agent.paused_until =
            Some(until).max(record.imposed_pause).filter(|until| *until > draft.now);
    }
    set_wake(&mut record.agent, params.wake);
    set_commits(&mut record.agent, params.commits);
    if let Some(branch) = params.branch {
        record.agent.branch = Some(branch.to_string()).filter(|name| name != "HEAD");
    }
    share_attention(draft, &record.agent);
    Ok(draft.put_agent(record))
}

/// Senders hand these to git, so whatever is no commit's id is dropped.
pub(super) fn set_commits(agent: &mut Agent, commits: Option<Vec<String>>) {
    if let Some(commits) = commits {
        agent.commits = commits
            .into_iter()
            .filter(|it| is_commit_id(it))
            .take(limits::WORKER_COMMITS)
            .collect();
    }
}

/// Shows on the tasks that a conversation has read or started what that conversation needs a person
/// for. A worker's attention is about the tasks that it cannot take, so it is not shown on any.
fn share_attention(draft: &mut Draft, agent: &Agent) {
    let has_changed = draft.agent(agent.id).is_some_and(|it| it.agent.attention != agent.attention);
    if agent.is_worker || !has_changed {
        return;
    }
    for record in draft.state().assigned_to(agent.id) {
        let is_at_work = record.task.status.is_started() || record.task.delivery == Delivery::Read;
        let attention = agent.attention.clone().filter(|_| is_at_work);
        if record.task.attention == attention {
            continue;
        }
        let step = if attention.is_some() { "held up" } else { "going on" };
        let mut record = record.clone();
        record.task.attention = attention;
        // Most dialogs are answered within seconds, so this news wakes nobody.
        if record.task.attention.is_some() && !record.task.stalled && record.task.question.is_none()
        {
            draft.notify(record.task.from_agent, &mut record, News::Progress);
        } else {
            draft.push(record.task.from_agent, Push::Updated, record.task.id);
        }
        draft.amend(record, step, None);
    }
}

pub(super) fn pause(draft: &mut Draft, id: AgentId, until: Time) -> Result<Agent, Error> {
    let mut record = draft.agent(id).cloned().ok_or_else(|| Error::no_agent(id))?;
    record.imposed_pause = Some(until).filter(|until| *until > draft.now);
    record.agent.paused_until = record.imposed_pause;
    Ok(draft.put_agent(record))
}

/// Keeps the project's tasks from waiting for a worker that is gone. If it does come back, it is a worker again.
pub(super) fn retire(draft: &mut Draft, id: AgentId) -> Result<Agent, Error> {
    let mut record = draft.agent(id).cloned().ok_or_else(|| Error::no_agent(id))?;
    if record.is_online() {
        return Err(Error::conflict(format!(
            "{} is online. Stop it first.",
            record.agent.address()
        )));
    }
    let agent = &mut record.agent;
    (agent.is_worker, agent.accepts, agent.attention) = (false, Accepts::Replies, None);
    (agent.providers, agent.commits, agent.recipe) = Default::default();
    Ok(draft.put_agent(record))
}

pub(super) fn end_pause(draft: &mut Draft, id: AgentId) {
    if let Some(mut record) = draft.agent(id).cloned() {
        record.agent.paused_until.take_if(|until| *until <= draft.now);
        draft.put_agent(record);
    }
}

pub(super) fn set_wake(agent: &mut Agent, route: Option<Name>) {
    if let Some(route) = route {
        agent.wake = Some(route.to_string()).filter(|route| !route.eq_ignore_ascii_case("off"));
    }
}

pub(super) fn as_offline(mut record: AgentRecord, how: Presence, now: Time) -> AgentRecord {
    record.absent_since = Some(now);
    record.presence = how;
    record.reported = AgentStatus::Online;
    if how == Presence::Left {
        record.agent.attention = None;
    }
    record
}
