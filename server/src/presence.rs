//! The sweep that pings quiet connections and takes silent agents offline. It reads only memory, and
//! writes only when an agent goes online or offline.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use bridge_core::Command;

use crate::{
    connection::{Connection, Frame, Kind},
    hub::Hub,
};

/// A sweep that comes this much later than planned shows that the hub itself was suspended.
const MAX_DELAY: Duration = Duration::from_secs(1);

/// Runs for as long as the hub does.
pub(crate) async fn sweep(hub: &Hub) {
    let timeout = hub.config.heartbeat_timeout;
    let period = (timeout / 20).clamp(Duration::from_millis(10), Duration::from_secs(3));
    // An agent's silence counts only from when the hub could have heard the agent.
    let mut awake_since = Instant::now();
    loop {
        let planned = Instant::now() + period;
        tokio::time::sleep(period).await;
        if planned.elapsed() > MAX_DELAY || !hub.writer.is_keeping_up() {
            awake_since = Instant::now();
        }
        let mut changes = Vec::new();
        hub.publisher.connections.retain(|connection| {
            let Some(command) = check(connection, timeout, awake_since) else {
                return is_in_use(connection, timeout);
            };
            changes.push((connection.clone(), command));
            true
        });
        // If a change cannot be written, the next sweep finds it again.
        for (connection, command) in changes {
            hub.writer.post(&connection, command);
        }
    }
}

/// Pings a quiet connection, and closes a silent WebSocket. Returns the command that corrects the
/// agent's presence, if that no longer matches the connection.
fn check(connection: &Connection, timeout: Duration, awake_since: Instant) -> Option<Command> {
    let mut state = connection.state();
    let is_websocket = connection.kind == Kind::WebSocket;
    let silence = state.heard.max(awake_since).elapsed();
    let can_ping = is_websocket || state.is_initialized;
    if can_ping && silence.min(state.pinged.elapsed()) >= timeout / 3 {
        state.pinged = Instant::now();
        connection.send(Frame::Ping);
    }
    // A call under way does not show that a WebSocket is alive, since it can be cut without notice.
    let is_silent = silence >= timeout && (state.calls == 0 || is_websocket);
    if is_silent && is_websocket {
        connection.closed.cancel();
    }

    let is_closed = connection.closed.is_cancelled();
    if !is_closed && !is_silent {
        return state.is_awaited.then_some(Command::Revive);
    }
    if !state.is_online || !state.is_local {
        return None;
    }
    if is_silent || connection.kind == Kind::Requests {
        return Some(Command::Expire { last_heard: state.heard_at });
    }
    Some(Command::Disconnect)
}

/// A stream, a call under way and a queued command each hold a reference to their connection. If
/// the sweep drops a session of `/mcp`, the session's next request loads it again.
fn is_in_use(connection: &Arc<Connection>, timeout: Duration) -> bool {
    let state = connection.state();
    Arc::strong_count(connection) > 1
        || (state.is_online && (state.is_local || state.heard.elapsed() < timeout))
}
