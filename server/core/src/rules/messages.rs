//! Messages, which need no result.

use bridge_protocol::{
    Delivery, Error, Message, MessageId, Noted, Receipts, limits, params::SendMessage, tools,
};

use super::addressing;
use crate::{Admission, AgentRecord, draft::Draft};

pub(super) fn send(draft: &mut Draft, params: SendMessage) -> Result<Noted<Receipts>, Error> {
    let me = draft.me()?.agent.clone();
    if tools::size(&(&*params.text).into()) > limits::MESSAGE_JSON_CHARS {
        return Err(Error::limit(format!(
            "`text` is over the limit of {} characters once escaped as JSON. Send it as a task or a file.",
            limits::MESSAGE_JSON_CHARS
        )));
    }
    let (mut receipts, mut refusals) = (Vec::new(), Vec::new());
    for target in recipients(draft, &params)? {
        if let Err(refusal) = admit(draft, target) {
            refusals.push(refusal);
            continue;
        }
        let message = Message {
            id: MessageId(draft.new_id()),
            from_agent: me.id,
            from_name: me.address(),
            to_agent: target.agent.id,
            to_name: target.agent.address(),
            text: params.text.clone().into(),
            delivery: Delivery::Queued,
            at: draft.now,
            inbox_id: None,
        };
        receipts.push(draft.post(message).receipt());
    }
    let notice = match (refusals.first(), receipts.is_empty()) {
        (Some(refusal), true) => return Err(refusal.clone()),
        (None, true) => {
            return Err(Error::agent_not_found("You are the only agent of that project."));
        }
        (Some(first), false) => {
            Some(format!("{} did not get it. For one: {first}", refusals.len()))
        }
        (None, false) => None,
    };
    Ok(Noted { value: Receipts { receipts }, notice })
}

/// How far these messages have got by now.
pub(super) fn receipts(draft: &Draft, ids: &[MessageId]) -> Result<Noted<Receipts>, Error> {
    let messages = ids.iter().filter_map(|id| draft.view.archive.message(*id).transpose());
    let receipts = messages.map(|message| Ok(message?.receipt())).collect::<Result<_, Error>>()?;
    Ok(Noted { value: Receipts { receipts }, notice: None })
}

fn recipients<'a>(draft: &Draft<'a>, params: &SendMessage) -> Result<Vec<&'a AgentRecord>, Error> {
    let (state, me) = (draft.state(), draft.me()?.agent.id);
    match (&params.to_agent, &params.to_project) {
        (Some(address), project) => {
            Ok(vec![addressing::resolve(draft, address, project.as_deref())?])
        }
        (None, Some(project)) => {
            let project = addressing::project(draft, project)?;
            let members = state.members(&project.name).filter(|member| member.agent.id != me);
            let members = members.filter(|member| member.works_in(&project.repositories));
            let members: Vec<_> = members.take(limits::PAGE + 1).collect();
            if members.len() > limits::PAGE {
                let limit = limits::PAGE;
                return Err(Error::limit(format!("A message goes to at most {limit} agents.")));
            }
            Ok(members)
        }
        (None, None) => {
            Err(Error::invalid_params("Say whom it is for: `to_agent` or `to_project`."))
        }
    }
}

fn admit(draft: &Draft, target: &AgentRecord) -> Result<(), Error> {
    let me = &draft.me()?.agent;
    match target.admits(&me.token, &me.owned_by) {
        Admission::Yes => {}
        Admission::No => return Err(addressing::not_allowed(target, &me.token)),
        // A message would start a turn as a task does, and cannot wait for a yes.
        Admission::Ask => {
            return Err(Error::forbidden(format!(
                "{} belongs to {}, who has not shared it with {}. Send a task, which they can accept, \
                 or a note on one.",
                target.agent.address(),
                target.agent.owned_by,
                me.owned_by
            )));
        }
    }
    if target.agent.is_worker {
        let name = target.agent.address();
        return Err(Error::conflict(format!(
            "{name} is a worker, and reads no messages. Send a task, or a note on one."
        )));
    }
    match draft.state().message_cooldown(me.id, target.agent.id, draft.now) {
        None => Ok(()),
        Some(wait) => Err(Error::limit(format!(
            "You and {} have reached the limit of {} messages in {} minutes, which usually means a \
             loop. Do not reply further; go on with your work. The limit lifts in {} s.",
            target.agent.address(),
            limits::MESSAGES,
            limits::MESSAGE_WINDOW.as_secs() / 60,
            wait.as_secs() + 1,
        ))),
    }
}
