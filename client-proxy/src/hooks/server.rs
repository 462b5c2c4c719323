//! The proxy's side, which answers hooks.

use std::{
    io::{self, Write},
    net::Ipv4Addr,
    path::Path,
    sync::Arc,
};

use anyhow::ensure;
use async_trait::async_trait;
use bridge_providers::{
    driver::{Approval, Reply},
    mcp_client::Dialog,
};
use serde::Serialize;
use tempfile::NamedTempFile;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    task::JoinSet,
    time::timeout,
};
use uuid::Uuid;

use super::{
    Address, Answering, FORMAT, MAX_LINE_BYTES, REPLY_TIMEOUT, Report, address_prefix,
    addresses_dir,
};
use crate::conversations::Conversations;

/// A dialog whose hook waits to be told the answer.
struct WaitingHook {
    approval: Approval,
    stream: TcpStream,
}

/// Answers hooks for as long as this future is polled.
pub(crate) async fn serve(
    data_dir: &Path,
    dir: &Path,
    conversations: Arc<Conversations>,
) -> io::Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = Address {
        port: listener.local_addr()?.port(),
        secret: Uuid::new_v4().to_string(),
        dir: dir.into(),
    };
    let _file = publish(&address, data_dir)?;

    let mut answers = JoinSet::new();
    loop {
        tokio::select! {
            Some(answered) = answers.join_next() => {
                if let Ok(Err(error)) = answered {
                    tracing::debug!("a hook went unanswered: {error:#}");
                }
            }
            accepted = listener.accept() => {
                answers.spawn(answer(accepted?.0, address.secret.clone(), conversations.clone()));
            }
        }
    }
}

/// Only its owner can read the file, and it is deleted when it is dropped.
fn publish(address: &Address, data_dir: &Path) -> io::Result<NamedTempFile> {
    let prefix = address_prefix().ok_or(io::ErrorKind::Unsupported)?;
    let dir = addresses_dir(data_dir);
    bridge_disk::create_private_dir(&dir)?;
    let mut file = NamedTempFile::with_prefix_in(prefix, dir)?;
    file.write_all(FORMAT.encode(address)?.as_bytes())?;
    Ok(file)
}

async fn answer(
    mut stream: TcpStream,
    expected_secret: String,
    conversations: Arc<Conversations>,
) -> anyhow::Result<()> {
    let mut line = String::new();
    let mut reader = BufReader::new((&mut stream).take(MAX_LINE_BYTES));
    timeout(REPLY_TIMEOUT, reader.read_line(&mut line)).await??;
    let Report { secret, provider, session, event, is_ours, remote_approval } =
        serde_json::from_str(&line)?;
    ensure!(secret == expected_secret, "its secret is wrong");

    let message = match event {
        Some(event) => conversations.on_hook(provider, &session, event, is_ours),
        None => conversations.wait_for_wake(provider, &session).await,
    };
    if let Some(message) = message {
        write_line(&mut stream, &message).await?;
    }
    let Some(answering) = remote_approval else { return Ok(()) };
    let Some(conversation) = conversations.of_hook(provider, &session) else { return Ok(()) };
    match answering {
        Answering::ByHook(approval) => {
            conversation.relay_dialog(&mut WaitingHook { approval, stream }).await
        }
        Answering::ByProxy => {
            // The dialog shows only once its hook has ended.
            drop(stream);
            conversation.find_and_relay_dialog(&session).await
        }
    }
}

async fn write_line(stream: &mut TcpStream, value: &impl Serialize) -> anyhow::Result<()> {
    let line = format!("{}\n", serde_json::to_string(value)?);
    Ok(stream.write_all(line.as_bytes()).await?)
}

#[async_trait]
impl Dialog for WaitingHook {
    fn approval(&self) -> &Approval {
        &self.approval
    }

    /// The hook sends nothing more, so any read ends with the hook.
    async fn closed(&mut self) {
        let _ = self.stream.read_u8().await;
    }

    async fn answer(&mut self, reply: Reply) -> anyhow::Result<()> {
        write_line(&mut self.stream, &reply).await
    }
}
