//! Answers a JSON-RPC batch on any transport. Its calls start in order, and run side by side.

use bridge_protocol::rpc::{NO_INITIALIZE, batch_members};
use futures_util::future::join_all;
use jsonrpsee_types::Id;

use super::{
    mcp::Handler,
    rpc::{self, Message, RpcError},
};
use crate::connection::Kind;

pub(super) struct Batch {
    calls: Vec<(Message, Vec<u8>)>,
    /// The answers to the members that cannot be run.
    refusals: Vec<String>,
}

impl Batch {
    /// Returns `None` if the bytes are not a JSON array.
    pub(super) fn parse(bytes: &[u8]) -> Result<Option<Self>, RpcError> {
        let Some(members) = batch_members(bytes) else { return Ok(None) };
        let mut batch = Self { calls: Vec::new(), refusals: Vec::new() };
        for member in members.map_err(|reason| RpcError::invalid(&reason))? {
            let bytes = member.get().as_bytes();
            match Message::parse(bytes) {
                Ok(message) if message.is("initialize") => {
                    let id = message.id.unwrap_or(Id::Null);
                    batch.refusals.push(RpcError::invalid(NO_INITIALIZE).answer(id));
                }
                Ok(message) => {
                    let bytes = message.with_empty_arguments().unwrap_or_else(|| bytes.into());
                    batch.calls.push((message, bytes));
                }
                Err(refusal) => batch.refusals.push(RpcError::from(refusal).to_json()),
            }
        }
        Ok(Some(batch))
    }

    pub(super) fn messages(&self) -> impl Iterator<Item = &Message> {
        self.calls.iter().map(|(message, _)| message)
    }

    /// Runs each message with its own handler. Returns `None` if no message wants an answer.
    pub(super) async fn answer(self, handlers: Vec<Handler>) -> Option<String> {
        let calls = self.calls.into_iter().zip(handlers);
        // An answer that waits for the others counts against the budget.
        let calls = calls.map(|((message, bytes), handler)| async {
            let account = handler.connection.peer.grant.account.clone();
            let answer = answer_one(handler, message, bytes).await?;
            Some((account.hold(answer.capacity()), answer))
        });
        let answered = join_all(calls).await;
        let answers = answered.iter().flatten().map(|(_, answer)| answer).chain(&self.refusals);
        let answers: Vec<_> = answers.map(String::as_str).collect();
        (!answers.is_empty()).then(|| format!("[{}]", answers.join(",")))
    }

    /// Runs all the messages with one handler, because they belong to one connection.
    pub(super) async fn answer_with(self, handler: Handler) -> Option<String> {
        let handlers = vec![handler; self.calls.len()];
        self.answer(handlers).await
    }
}

async fn answer_one(handler: Handler, message: Message, bytes: Vec<u8>) -> Option<String> {
    // On `/mcp` an operation goes through the handler, which hands out agent keys.
    if handler.connection.kind != Kind::Requests
        && let Some(method) = message.operation()
    {
        return rpc::answer(&handler.hub, &handler.connection, method, message).await;
    }
    handler.observe(&message).await;
    let id = message.id.filter(|_| message.method.is_some())?;
    handler.answer(&bytes).await.unwrap_or_else(|refusal| Some(refusal.answer(id)))
}
