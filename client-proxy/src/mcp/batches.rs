//! JSON-RPC batches on stdio, which `rmcp` does not know. `rmcp` is handed a batch's members one by one,
//! and its answers to them are gathered into one array.

use std::{
    io::{self, Write},
    sync::Arc,
};

use bridge_protocol::rpc::{NO_INITIALIZE, batch_members};
use parking_lot::Mutex;
use rmcp::{
    model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage},
    transport::async_rw::DEFAULT_MAX_LINE_LENGTH,
};
use serde_json::{Value, json, value::RawValue};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};

const PIPE_BYTES: usize = 64 << 10;

/// The batches that wait for answers.
#[derive(Default)]
pub(super) struct Batches(Mutex<Vec<Batch>>);

#[derive(Default)]
pub(super) struct Batch {
    waiting: Vec<RequestId>,
    pub(super) answered: Vec<RequestId>,
    answers: Vec<Value>,
}

/// What to do with a message for the client.
pub(super) enum Outgoing {
    /// The message belongs to no batch.
    Alone,
    /// The message's batch waits for more answers.
    Held,
    /// The message was the last that this batch waited for.
    Completes(Batch),
}

impl Batches {
    /// Stdin, with each batch replaced by a line for each of its members.
    pub(super) fn split_stdin(self: Arc<Self>) -> DuplexStream {
        let (reader, writer) = tokio::io::duplex(PIPE_BYTES);
        tokio::spawn(async move {
            if let Err(error) = self.copy_stdin(writer).await {
                tracing::warn!("cannot hear the client: {error}");
            }
        });
        reader
    }

    pub(super) fn gather(&self, id: &RequestId, answer: &ServerJsonRpcMessage) -> Outgoing {
        self.settle(id, |batch| {
            batch.answered.push(id.clone());
            batch.answers.push(json!(answer));
        })
    }

    /// A cancelled request gets no answer, so its batch stops waiting for one.
    pub(super) fn cancel(&self, id: &RequestId) -> Outgoing {
        self.settle(id, |_| {})
    }

    fn settle(&self, id: &RequestId, record: impl FnOnce(&mut Batch)) -> Outgoing {
        let mut batches = self.0.lock();
        let Some(index) = batches.iter().position(|batch| batch.waiting.contains(id)) else {
            return Outgoing::Alone;
        };
        batches[index].waiting.retain(|other| other != id);
        record(&mut batches[index]);
        if batches[index].waiting.is_empty() {
            Outgoing::Completes(batches.remove(index))
        } else {
            Outgoing::Held
        }
    }

    async fn copy_stdin(&self, mut pipe: DuplexStream) -> io::Result<()> {
        let mut stdin = BufReader::new(tokio::io::stdin());
        let mut is_line_start = true;
        loop {
            // A longer line goes on in pieces, for `rmcp` to refuse.
            let mut limited = (&mut stdin).take(DEFAULT_MAX_LINE_LENGTH as u64);
            let mut line = Vec::new();
            if limited.read_until(b'\n', &mut line).await? == 0 {
                return Ok(());
            }
            match batch_members(&line).filter(|_| is_line_start) {
                None => pipe.write_all(&line).await?,
                Some(Ok(members)) => pipe.write_all(self.open(&members).await?.as_bytes()).await?,
                Some(Err(reason)) => write_line(refusal(None, &reason)).await?,
            }
            is_line_start = line.ends_with(b"\n");
        }
    }

    /// Starts to wait for a batch's answers, and returns the members that can be run, as lines.
    async fn open(&self, members: &[&RawValue]) -> io::Result<String> {
        let (mut batch, mut lines) = (Batch::default(), String::new());
        for member in members {
            match batch.admit(member.get()) {
                Ok(()) => lines.extend([member.get(), "\n"]),
                Err(refusal) => batch.answers.push(refusal),
            }
        }
        if batch.waiting.is_empty() {
            batch.write().await?
        } else {
            self.0.lock().push(batch)
        }
        Ok(lines)
    }
}

impl Batch {
    pub(super) async fn write(self) -> io::Result<()> {
        if self.answers.is_empty() { Ok(()) } else { write_line(self.answers.into()).await }
    }

    fn admit(&mut self, member: &str) -> Result<(), Value> {
        let message = serde_json::from_str(member)
            .map_err(|_| refusal(None, "This is not a valid MCP message."))?;
        let ClientJsonRpcMessage::Request(call) = message else { return Ok(()) };
        if call.request.method() == "initialize" {
            return Err(refusal(Some(&call.id), NO_INITIALIZE));
        }
        if self.waiting.contains(&call.id) {
            return Err(refusal(Some(&call.id), "Another request of the batch has this id."));
        }
        self.waiting.push(call.id);
        Ok(())
    }
}

fn refusal(id: Option<&RequestId>, reason: &str) -> Value {
    let error = rmcp::ErrorData::invalid_request(reason.to_owned(), None);
    json!({"jsonrpc": "2.0", "id": id, "error": error})
}

/// Stdout stays locked for the whole line, so that nothing that `rmcp` writes gets into it.
async fn write_line(message: Value) -> io::Result<()> {
    let write = move || {
        let mut stdout = io::stdout().lock();
        writeln!(stdout, "{message}").and_then(|()| stdout.flush())
    };
    tokio::task::spawn_blocking(write).await?
}
