//! Sends each command to its rule.

mod addressing;
mod change;
mod delegate;
mod dependencies;
mod files;
mod holder;
mod identity;
mod inbox;
mod messages;
mod outcome;
mod placement;
mod presence;
mod prune;
mod purge;
mod review;
mod sender;
mod update;

use bridge_protocol::{Acknowledged, Error, Noted, Reply, Time};

use crate::{
    Caller, Client, Command, Decision, Effect, Presence, Receipt, Retry, Session, View, Write,
    draft::Draft,
};

/// Decides one command. An error means that nothing changes.
pub fn decide(view: View, caller: &Caller, command: Command, now: Time) -> Result<Decision, Error> {
    let mut draft = Draft::new(view, caller, now);
    let reply = run(&mut draft, caller, command)?;
    Ok(draft.finish(reply))
}

fn run(draft: &mut Draft, caller: &Caller, command: Command) -> Result<Option<Reply>, Error> {
    let client = || match caller {
        Caller::Client(client) => Ok::<&Client, _>(client),
        _ => Err(Error::forbidden("Only an agent's connection can do this.")),
    };
    let mut reply = None;
    match command {
        Command::Register { params, automatic } => {
            reply =
                Some(Reply::Register(identity::register(draft, client()?, *params, automatic)?));
        }
        Command::UpdateStatus(params) => {
            reply = Some(Reply::UpdateStatus(presence::update_status(draft, params)?));
        }
        Command::Delegate(params) => {
            reply = Some(Reply::Delegate(delegate::delegate(draft, *params)?));
        }
        Command::Update(params) => {
            let connection = client().ok().map(|client| client.connection);
            reply = Some(Reply::Update(update::update(draft, connection, *params)?));
        }
        Command::Message(params) => {
            reply = Some(Reply::SendMessage(messages::send(draft, params)?))
        }
        Command::Acknowledge(ids) => reply = Some(Reply::Ack(inbox::acknowledge(draft, ids)?)),
        Command::Once(retry, command) => reply = once(draft, caller, retry, *command)?,
        Command::Revive => presence::revive(draft, client()?)?,
        Command::Expire { last_heard } => presence::expire(draft, last_heard),
        Command::Disconnect => {
            presence::depart(draft, Presence::Left, draft.now);
            if client()?.channel == crate::Channel::Requests {
                draft.effect(Effect::SessionClosed(client()?.connection));
            }
        }
        Command::OpenSession { client: name } => {
            let Client { connection, owner, .. } = client()?;
            let session = Session { owner: owner.clone(), client: name, opened_at: draft.now };
            draft.write(Write::SessionOpened(*connection, session));
        }
        Command::Await(agents) => presence::await_return(draft, agents),
        Command::Review { task, worked_at } => review::review(draft, task, worked_at),
        Command::EndPause(agent) => presence::end_pause(draft, agent),
        Command::Pause { agent, until } => {
            reply = Some(Reply::UpdateStatus(presence::pause(draft, agent, until)?));
        }
        Command::KeepWait(id, wait) => draft.write(Write::Wait(id, wait)),
        Command::AddFile(record) => files::add(draft, *record)?,
        Command::SettleAlerts(numbers) => {
            numbers.into_iter().for_each(|number| draft.write(Write::AlertSettled(number)));
        }
        Command::Purge { task, dependents } => {
            reply = Some(Reply::Update(purge::purge(draft, task, dependents)?));
        }
        Command::Prune(leftovers) => prune::prune(draft, *leftovers)?,
    }
    Ok(reply)
}

/// Runs a command, or answers a repeat of it with its subject as that stands now.
fn once(
    draft: &mut Draft,
    caller: &Caller,
    Retry { key, fingerprint }: Retry,
    command: Command,
) -> Result<Option<Reply>, Error> {
    let former = match (caller, &command) {
        (Caller::Client(client), Command::Update(params)) => {
            update::former_holder(draft, client.connection, params.task_id)
        }
        _ => None,
    };
    if let Some(actor) = former.or_else(|| draft.actor.clone())
        && let Some(receipt) = draft.view.archive.receipt(&actor.to_string(), &key)?
    {
        if receipt.fingerprint != fingerprint {
            return Err(Error::conflict(
                "This idempotency_key was already used with other parameters. Use a new key.",
            ));
        }
        return receipt
            .refusal
            .clone()
            .map_or_else(|| repeat(draft, &command, &receipt).map(Some), Err);
    }
    let reply = run(draft, caller, command)?;
    let (task, messages) = match &reply {
        Some(Reply::Delegate(task) | Reply::Update(task)) => (Some(task.value.id), Vec::new()),
        Some(Reply::SendMessage(sent)) => {
            (None, sent.value.receipts.iter().map(|it| it.id).collect())
        }
        _ => (None, Vec::new()),
    };
    let receipt =
        Receipt { fingerprint, task, messages, refusal: draft.refusal.clone(), at: draft.now };
    let actor = draft.actor()?.to_string();
    draft.write(Write::Receipt { actor, key: key.to_string(), receipt });
    Ok(reply)
}

fn repeat(draft: &Draft, command: &Command, receipt: &Receipt) -> Result<Reply, Error> {
    let task = |id| draft.show(draft.task(id)?).map(|value| Noted { value, notice: None });
    let me = || draft.me().map(|record| record.agent.clone());
    Ok(match (command, receipt.task) {
        (Command::Delegate(_), Some(id)) => Reply::Delegate(task(id)?),
        (_, Some(id)) => Reply::Update(task(id)?),
        (Command::Register { .. }, None) => Reply::Register(Noted { value: me()?, notice: None }),
        (Command::UpdateStatus(_), None) => Reply::UpdateStatus(me()?),
        (Command::Message(_), None) => {
            Reply::SendMessage(messages::receipts(draft, &receipt.messages)?)
        }
        (_, None) => Reply::Ack(Acknowledged { read: 0 }),
    })
}
