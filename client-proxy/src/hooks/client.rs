//! The hook's side, which is the whole of `agent-bridge-proxy hook`.

use std::{
    cmp::Reverse,
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, TcpStream},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use bridge_protocol::limits;
use bridge_providers::{Provider, SERVER_NAME, hooks::Payload};
use serde::de::DeserializeOwned;

use super::{
    Address, Answering, FORMAT, MAX_LINE_BYTES, REPLY_TIMEOUT, Report, address_prefix,
    addresses_dir,
};
use crate::wake::WakeMessage;

/// How long a waiting hook looks for its proxy. A CLI starts its first hook and its MCP servers at about
/// the same time.
const PROXY_START_TIMEOUT: Duration = Duration::from_secs(10);
const PROXY_START_POLL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
pub enum HookMode {
    /// Reports an event.
    Report,
    /// Reports a dialog, which is also to be put to the hub.
    RemoteApproval,
    /// Waits for a wake.
    Wait,
}

/// What a hook has to tell its CLI.
pub enum HookReply {
    Nothing,
    Stdout(String),
    /// The text goes to stderr, and the hook exits with 2.
    Wake(String),
}

/// `stdin` has the hook's payload. Whatever goes wrong, the hook says nothing, because an error would show
/// in the user's conversation at every tool call.
pub fn run_hook(
    provider: Provider,
    mode: HookMode,
    data_dir: &Path,
    stdin: impl Read,
) -> HookReply {
    try_hook(provider, mode, data_dir, stdin).unwrap_or(HookReply::Nothing)
}

fn try_hook(
    provider: Provider,
    mode: HookMode,
    data_dir: &Path,
    mut stdin: impl Read,
) -> Option<HookReply> {
    let mut bytes = Vec::new();
    stdin.read_to_end(&mut bytes).ok()?;
    let payload = Payload::read(&bytes)?;
    let (client, waits) = (provider.mcp_client()?, mode == HookMode::Wait);
    // A CLI that answers one prompt would not exit before its waiting hook does.
    if waits && client.declares_one_shot() {
        return None;
    }
    let event = if waits { None } else { Some(client.event_of(&payload)?) };

    // A CLI with threads is the parent of the proxies of all its directories, so the directory decides.
    let cwd = bridge_disk::canonical(&payload.cwd).ok().filter(|_| client.has_threads());
    let deadline = Instant::now() + if waits { PROXY_START_TIMEOUT } else { Duration::ZERO };
    let (stream, secret) = loop {
        match connect(data_dir, cwd.as_deref()) {
            None if Instant::now() < deadline => std::thread::sleep(PROXY_START_POLL),
            found => break found?,
        }
    };

    let is_ours = payload.prompt.contains(WakeMessage::MARK)
        || payload.tool_name.replace('_', "-").contains(SERVER_NAME);
    let remote_approval = match client.approval_of(&payload) {
        // A CLI that answers one prompt has no dialog, and would wait for the hook alone.
        _ if mode != HookMode::RemoteApproval || client.declares_one_shot() => None,
        Some(approval) if approval.describe().len() > limits::REMARK_CHARS => None,
        Some(approval) => Some(Answering::ByHook(approval)),
        None => Some(Answering::ByProxy),
    };
    let session = payload.session_id.clone();
    let report = Report { secret, provider, session, event, is_ours, remote_approval };
    if matches!(report.remote_approval, Some(Answering::ByHook(_))) {
        return Some(HookReply::Stdout(payload.decision(&exchange(stream, &report, None)?)));
    }
    let text = exchange::<WakeMessage>(stream, &report, event.map(|_| REPLY_TIMEOUT))?.to_string();
    Some(match event {
        Some(event) => HookReply::Stdout(payload.reply(event, &text)),
        None => HookReply::Wake(text),
    })
}

fn exchange<T: DeserializeOwned>(
    mut stream: TcpStream,
    report: &Report,
    timeout: Option<Duration>,
) -> Option<T> {
    stream.set_read_timeout(timeout).ok()?;
    let request = format!("{}\n", serde_json::to_string(report).ok()?);
    stream.write_all(request.as_bytes()).ok()?;
    let mut line = String::new();
    BufReader::new(stream.take(MAX_LINE_BYTES)).read_line(&mut line).ok()?;
    serde_json::from_str(&line).ok()
}

/// Connects to a proxy of this CLI, and returns its secret too. Given a `cwd`, that is the proxy whose
/// directory is nearest above it.
fn connect(data_dir: &Path, cwd: Option<&Path>) -> Option<(TcpStream, String)> {
    let mut addresses = read_addresses(data_dir)?;
    addresses.retain(|(address, _)| cwd.is_none_or(|cwd| cwd.starts_with(&address.dir)));
    addresses.sort_by_key(|(address, _)| Reverse(address.dir.as_os_str().len()));
    for (Address { port, secret, .. }, file) in addresses {
        match TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), REPLY_TIMEOUT) {
            Ok(stream) => return Some((stream, secret)),
            // A proxy that was killed leaves its file behind. Another hook may have removed it already.
            Err(_) => _ = fs::remove_file(file),
        }
    }
    None
}

/// The addresses of this CLI's proxies, each with its file.
fn read_addresses(data_dir: &Path) -> Option<Vec<(Address, PathBuf)>> {
    let prefix = address_prefix()?;
    let files = fs::read_dir(addresses_dir(data_dir)).ok()?.flatten();
    let ours = files.filter(|file| file.file_name().to_string_lossy().starts_with(&prefix));
    let read = |file: PathBuf| Some((FORMAT.decode(&fs::read(&file).ok()?).ok()?, file));
    Some(ours.filter_map(|file| read(file.path())).collect())
}
