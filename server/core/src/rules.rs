//! Sends each command to its rule.

mod acceptance;
mod addressing;
mod base;
mod change;
mod consent;
mod delegate;
mod dependencies;
mod files;
mod follow_up;
mod holder;
mod idempotency;
mod identity;
mod inbox;
mod landing;
mod log;
mod messages;
mod note;
mod outcome;
mod placement;
mod presence;
mod prune;
mod purge;
mod questions;
mod repetition;
mod requirements;
mod review;
mod room;
mod sender;
mod update;
mod usage;

use bridge_protocol::{Error, Reply, Time};

use crate::{
    Caller, Channel, Client, Command, Decision, Effect, Presence, Session, View, Write,
    draft::Draft,
};

/// Decides one command. An error means that nothing changes.
pub fn decide(view: View, caller: &Caller, command: Command, now: Time) -> Result<Decision, Error> {
    let mut draft = Draft::new(view, caller, now);
    let reply = run(&mut draft, caller, command)?;
    room::require_in_memory(&draft)?;
    Ok(draft.finish(reply))
}

fn run(draft: &mut Draft, caller: &Caller, command: Command) -> Result<Option<Reply>, Error> {
    let client = || match caller {
        Caller::Client(client) => Ok::<&Client, _>(client),
        Caller::Person(_) | Caller::Hub => {
            Err(Error::forbidden("Only an agent's connection can do this."))
        }
    };
    let connection = client().ok().map(|client| client.connection);
    room::require_in_store(draft, &command)?;
    let mut reply = None;
    match command {
        Command::Register { params, automatic, names_own_token } => {
            let agent = identity::register(draft, client()?, *params, automatic, names_own_token)?;
            reply = Some(Reply::Register(agent));
        }
        Command::UpdateStatus(params) => {
            reply = Some(Reply::UpdateStatus(presence::update_status(draft, params)?));
        }
        Command::Delegate(params) => {
            reply = Some(Reply::Delegate(delegate::delegate(draft, *params)?));
        }
        Command::Update(params) => {
            reply = Some(Reply::Update(update::update(draft, connection, *params)?));
        }
        Command::Message(params) => {
            reply = Some(Reply::SendMessage(messages::send(draft, params)?))
        }
        Command::Acknowledge(ids) => reply = Some(Reply::Ack(inbox::acknowledge(draft, ids)?)),
        Command::AppendLog(params) => reply = Some(Reply::AppendLog(log::append(draft, params)?)),
        Command::Once(retry, command) => {
            if let Some(receipt) = idempotency::earlier(draft, connection, &retry, &command)? {
                return idempotency::replay(draft, &command, receipt);
            }
            reply = run(draft, caller, *command)?;
            // What a token may still do with no room is harmless to repeat, and needs no receipt.
            if room::require_to_go_on(draft).is_ok() {
                idempotency::record(draft, retry, reply.as_ref())?;
            }
        }
        Command::Revive => presence::revive(draft, client()?)?,
        Command::Expire { last_heard } => presence::expire(draft, last_heard),
        Command::Disconnect => {
            presence::go_offline(draft, Presence::Left, draft.now);
            if client()?.channel == Channel::Requests {
                draft.effect(Effect::SessionClosed(client()?.connection));
            }
        }
        Command::OpenSession { client: name } => {
            let Client { connection, principal, .. } = client()?;
            let token = principal.token.to_string();
            let session = Session { token, client: name, opened_at: draft.now };
            draft.write(Write::SessionOpened(*connection, session));
        }
        Command::Await(agents) => presence::await_return(draft, agents),
        Command::Review { task, worked_at } => review::review(draft, task, worked_at),
        Command::EndPause(agent) => presence::end_pause(draft, agent),
        Command::Pause { agent, until } => {
            reply = Some(Reply::UpdateStatus(presence::pause(draft, agent, until)?));
        }
        Command::Retire(agent) => {
            reply = Some(Reply::UpdateStatus(presence::retire(draft, agent)?))
        }
        Command::Unshare { agent, guest } => {
            reply = Some(Reply::UpdateStatus(acceptance::unshare(draft, agent, &guest)?));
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
