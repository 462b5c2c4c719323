//! Writes that carry an idempotency key. The first leaves a receipt, and a repeat is answered from it.

use bridge_protocol::{Acknowledged, Error, Noted, Reply, TaskId};

use super::{messages, update};
use crate::{Command, ConnectionId, Receipt, Retry, Write, draft::Draft};

/// The receipt of the caller's earlier write under this key, if there was one.
pub(super) fn earlier(
    draft: &Draft,
    connection: Option<ConnectionId>,
    retry: &Retry,
    command: &Command,
) -> Result<Option<Receipt>, Error> {
    let mut actor = draft.actor.clone();
    if let (Some(connection), Command::Update(params)) = (connection, command) {
        actor = update::former_holder(draft, connection, params.task_id).or(actor);
    }
    let Some(actor) = actor else { return Ok(None) };
    let receipt = draft.view.archive.receipt(&actor.to_string(), &retry.key)?;
    if receipt.as_ref().is_some_and(|receipt| receipt.fingerprint != retry.fingerprint) {
        return Err(Error::conflict(
            "This idempotency_key was already used with other parameters. Use a new key.",
        ));
    }
    Ok(receipt)
}

/// Leaves a receipt that names what the write created or changed.
pub(super) fn record(draft: &mut Draft, retry: Retry, reply: Option<&Reply>) -> Result<(), Error> {
    let mut receipt = Receipt {
        fingerprint: retry.fingerprint,
        task: None,
        messages: Vec::new(),
        refusal: draft.refusal.clone(),
        at: draft.now,
    };
    match reply {
        Some(Reply::Delegate(task) | Reply::Update(task)) => receipt.task = Some(task.value.id),
        Some(Reply::SendMessage(sent)) => {
            receipt.messages = sent.value.receipts.iter().map(|it| it.id).collect();
        }
        Some(
            Reply::Register(_)
            | Reply::Beat(_)
            | Reply::UpdateStatus(_)
            | Reply::ListAgents(_)
            | Reply::ListTasks(_)
            | Reply::GetTask(_)
            | Reply::Wait(_)
            | Reply::Pending(_)
            | Reply::Ack(_)
            | Reply::AppendLog(_),
        )
        | None => {}
    }
    let actor = draft.actor()?.to_string();
    draft.write(Write::Receipt { actor, key: retry.key.to_string(), receipt });
    Ok(())
}

/// Answers a repeated command with its subject as that stands now, and changes nothing.
pub(super) fn replay(
    draft: &Draft,
    command: &Command,
    receipt: Receipt,
) -> Result<Option<Reply>, Error> {
    if let Some(refusal) = receipt.refusal {
        return Err(refusal);
    }
    let task = |id: TaskId| draft.show(draft.task(id)?).map(|value| Noted { value, notice: None });
    let me = || draft.me().map(|record| record.agent.clone());
    Ok(match command {
        Command::Register { .. } => Some(Reply::Register(Noted { value: me()?, notice: None })),
        Command::UpdateStatus(_) => Some(Reply::UpdateStatus(me()?)),
        Command::Delegate(_) => receipt.task.map(task).transpose()?.map(Reply::Delegate),
        Command::Update(params) => Some(Reply::Update(task(params.task_id)?)),
        Command::Message(_) => {
            Some(Reply::SendMessage(messages::receipts(draft, &receipt.messages)?))
        }
        Command::Acknowledge(_) => Some(Reply::Ack(Acknowledged { read: 0 })),
        // The numbers of its lines make it safe to repeat, so it is never sent with a key.
        Command::AppendLog(_) => None,
        // These are not in the table of operations, so no caller sends them with a key.
        Command::Once(..)
        | Command::Revive
        | Command::Expire { .. }
        | Command::Disconnect
        | Command::OpenSession { .. }
        | Command::Await(_)
        | Command::Review { .. }
        | Command::EndPause(_)
        | Command::Pause { .. }
        | Command::Retire(_)
        | Command::Unshare { .. }
        | Command::KeepWait(..)
        | Command::AddFile(_)
        | Command::SettleAlerts(_)
        | Command::Purge { .. }
        | Command::Prune(_) => None,
    })
}
