//! The servers on which round trips are measured. Each measurement starts a server of its own.

use std::{fmt, process::Stdio, time::Duration};

use bridge_test_support::{DatabaseServer, Machine, client::Endpoint, greeting};

use crate::{
    guarded_hub::GuardedHub,
    nats,
    peer::{McpPeer, SsePeer, WebSocketPeer},
    process::Process,
    redis,
    trips::{Pairs, Run},
};

#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Hub(Transport),
    Floor(Transport),
    Nats(nats::Layout),
    Redis(redis::Layout),
}

#[derive(Clone, Copy)]
pub(crate) enum Transport {
    Sse,
    Mcp,
    WebSocket,
}

impl Subject {
    pub(crate) async fn measure(self, pairs: usize, length: Duration) -> Run {
        match self {
            Self::Hub(transport) => {
                transport.measure_hub(&GuardedHub::start().await, pairs, length).await
            }
            Self::Floor(transport) => transport.measure_floor(pairs, length).await,
            Self::Nats(layout) => {
                let server = nats::Server::start(layout).await;
                let mut pairs = Pairs::connect(pairs, async |n| server.agent(n).await).await;
                pairs.measure(length, &[Process::of(&server.process)]).await
            }
            Self::Redis(layout) => {
                let server = DatabaseServer::synced_redis().await;
                let connect =
                    async |number| redis::Agent::connect(&server.url, layout, number).await;
                Pairs::connect(pairs, connect)
                    .await
                    .measure(length, &[Process::of(&server.process)])
                    .await
            }
        }
    }
}

impl Transport {
    pub(crate) const ALL: [Self; 3] = [Self::Sse, Self::Mcp, Self::WebSocket];

    pub(crate) async fn measure_hub(self, hub: &GuardedHub, pairs: usize, length: Duration) -> Run {
        self.measure(&hub.as_agent, hub.process(), pairs, length).await
    }

    async fn measure_floor(self, pairs: usize, length: Duration) -> Run {
        let machine = Machine::new();
        let mut command = machine.command(std::env::current_exe().unwrap().to_str().unwrap());
        let mut floor = command.arg("--floor").stdout(Stdio::piped()).spawn().unwrap();
        let port = greeting(&mut floor).await.parse().unwrap();
        let endpoint = Endpoint::new(port).with_token(Some("abt_unchecked".into()));
        self.measure(&endpoint, Process::of(&floor), pairs, length).await
    }

    pub(crate) async fn measure(
        self,
        at: &Endpoint,
        server: Process,
        pairs: usize,
        length: Duration,
    ) -> Run {
        match self {
            Self::Sse => {
                let connect = async |number| SsePeer::connect(at, number).await;
                Pairs::connect(pairs, connect).await.measure(length, &[server]).await
            }
            Self::Mcp => {
                let connect = async |number| McpPeer::connect(at, number).await;
                Pairs::connect(pairs, connect).await.measure(length, &[server]).await
            }
            Self::WebSocket => {
                let connect = async |number| WebSocketPeer::connect(at, number).await;
                Pairs::connect(pairs, connect).await.measure(length, &[server]).await
            }
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let path = |transport: &Transport| match transport {
            Transport::Sse => "/sse",
            Transport::Mcp => "/mcp",
            Transport::WebSocket => "/ws_proxy",
        };
        match self {
            Self::Hub(transport) => write!(f, "hub {}", path(transport)),
            Self::Floor(transport) => write!(f, "floor {}", path(transport)),
            Self::Nats(layout) => write!(f, "NATS ({layout})"),
            Self::Redis(layout) => write!(f, "Redis ({layout})"),
        }
    }
}
