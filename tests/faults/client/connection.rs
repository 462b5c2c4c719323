//! One way to call an operation on every transport. Each task that an event shows is recorded.

use std::{pin::pin, process::Stdio};

use bridge_test_support::client::{
    Endpoint, Event, McpSession, Pipes, Result, SseSession, WebSocket, rpc,
};
use serde_json::Value;

use crate::{
    agents::{Agent, Transport},
    shared::Shared,
};

pub(super) enum Connection {
    Socket(Box<WebSocket>),
    Sse(SseSession),
    Mcp(McpSession, Endpoint),
    Proxy(Box<Pipes>),
}

impl Connection {
    pub(super) async fn open(shared: &Shared, agent: &Agent) -> Result<Self> {
        let endpoint = shared.endpoint_of(agent);
        Ok(match agent.transport {
            Transport::Socket => {
                Self::Socket(WebSocket::open(&endpoint, "/ws_proxy").await?.into())
            }
            // The endpoint is new, so the session inherits no connection to another replica.
            Transport::Sse => {
                let endpoint = Endpoint::new(endpoint.port).with_token(endpoint.token);
                Self::Sse(SseSession::open(&endpoint, "/sse").await?)
            }
            Transport::Mcp => {
                Self::Mcp(McpSession::initialize(&endpoint, "/mcp", "faults").await?, endpoint)
            }
            Transport::Proxy => Self::Proxy(start_proxy(shared, agent).await?.into()),
            Transport::Worker | Transport::Service => unreachable!("a worker makes its own calls"),
        })
    }

    pub(super) async fn call(
        &mut self,
        shared: &Shared,
        operation: &str,
        params: &Value,
    ) -> Result<Value> {
        match self {
            Self::Socket(socket) => {
                socket.call(operation, params, |event| record(shared, event)).await
            }
            Self::Sse(session) => {
                let mut answer = pin!(session.call(operation, params));
                loop {
                    let Event { name, data } = tokio::select! {
                        answer = &mut answer => return answer,
                        event = session.next_event() => event?,
                    };
                    record(shared, Event { name, data: rpc::parse(&data)? });
                }
            }
            Self::Mcp(session, endpoint) => session.call_tool(endpoint, operation, params).await,
            Self::Proxy(pipes) => pipes.call_tool(operation, params).await,
        }
    }
}

/// The agent keeps the process, so that the injector can kill it at any moment.
async fn start_proxy(shared: &Shared, agent: &Agent) -> Result<Pipes> {
    let mut command = shared.programs.proxy(agent, &shared.tokens.agents);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut pipes = Pipes::take_from(&mut child);
    if agent.process.replace(child) {
        shared.record_anomaly(agent, "its proxy failed without being killed");
    }
    let params = rpc::initialize_params("claude-code", rpc::REVISION);
    pipes.call::<Value>("initialize", &params).await?;
    Ok(pipes)
}

fn record(shared: &Shared, event: Event<Value>) {
    if event.name.starts_with("task.") {
        shared.observe(&event.data);
    }
}
