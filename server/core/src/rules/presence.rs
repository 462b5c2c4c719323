//! Agents coming, going, and saying how they are.

use bridge_protocol::{
    Agent, AgentId, AgentStatus, AlertKind, Delivery, Error, Name, Push, TaskStatus, Time, limits,
    params::UpdateStatus,
};

use crate::{AgentRecord, Channel, Client, Presence, draft::Draft};

/// Brings an agent online, and offers it again what it has not started.
pub(super) fn arrive(draft: &mut Draft, client: &Client, mut record: AgentRecord) -> Agent {
    record.presence = Presence::Online;
    record.absent_since = None;
    record.channel = client.channel;
    record.replica = Some(draft.state().policy().replica);
    record.agent.ip.clone_from(&client.ip);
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
            weight += record.task.weight()
                + record.shared_results.iter().map(|(_, size)| size).sum::<usize>();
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
        arrive(draft, client, record.clone());
    }
    Ok(())
}

/// Takes the calling connection's agent offline, if it still has one.
pub(super) fn depart(draft: &mut Draft, how: Presence, last_heard: Time) {
    if let Ok(record) = draft.me()
        && (record.is_online() || how == Presence::Left)
    {
        let mut record = departed(record.clone(), how, draft.now);
        if draft.me().is_ok_and(AgentRecord::is_online) {
            record.agent.last_heartbeat = last_heard;
        }
        draft.put_agent(record);
    }
}

pub(super) fn expire(draft: &mut Draft, last_heard: Time) {
    if draft.me().is_ok_and(|record| draft.state().is_here(record)) {
        depart(draft, Presence::Silent, last_heard);
    }
}

pub(super) fn await_return(draft: &mut Draft, mut agents: Vec<AgentId>) {
    agents.sort();
    let state = draft.state();
    for record in
        agents.into_iter().filter_map(|id| state.agent(id)).filter(|record| record.is_online())
    {
        draft.put_agent(departed(record.clone(), Presence::Awaited, draft.now));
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
        Some(AgentStatus::Offline) => record = departed(record, Presence::Left, draft.now),
        Some(status) => record.reported = status,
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
    Ok(draft.put_agent(record))
}

pub(super) fn pause(draft: &mut Draft, id: AgentId, until: Time) -> Result<Agent, Error> {
    let mut record = draft.agent(id).cloned().ok_or_else(|| Error::no_agent(id))?;
    record.imposed_pause = Some(until).filter(|until| *until > draft.now);
    record.agent.paused_until = record.imposed_pause;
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

pub(super) fn departed(mut record: AgentRecord, how: Presence, now: Time) -> AgentRecord {
    record.absent_since = Some(now);
    record.presence = how;
    record.reported = AgentStatus::Online;
    if how == Presence::Left {
        record.agent.attention = None;
    }
    record
}
