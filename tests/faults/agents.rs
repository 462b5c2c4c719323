//! The fifty agents: what each does, and how it reaches the hub.

use bridge_test_support::{Balancing, Relay};

use crate::process::Process;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Transport {
    Socket,
    Sse,
    Mcp,
    /// The test speaks to a proxy, which speaks to the hub.
    Proxy,
    /// The agent is a worker's process, which makes its own calls.
    Worker,
    /// The agent is the worker of a project, which another person's service keeps.
    Service,
}

/// How many senders and how many holders use each transport.
const COUNTS: [(Transport, usize, usize); 6] = [
    (Transport::Socket, 8, 16),
    (Transport::Sse, 3, 3),
    (Transport::Mcp, 3, 3),
    (Transport::Proxy, 5, 5),
    (Transport::Worker, 0, 4),
    (Transport::Service, 0, 1),
];

const SLEEPERS: usize = 2;

pub(crate) struct Agent {
    pub(crate) name: String,
    pub(crate) transport: Transport,
    pub(crate) is_sender: bool,
    /// A holder that looks at its inbox only when its proxy wakes it.
    pub(crate) sleeps: bool,
    /// A sender whose tasks are jobs for the service.
    pub(crate) sends_jobs: bool,
    /// Each agent has a network of its own, so that a fault can strike only some of them.
    pub(crate) relay: Relay,
    /// The agent's proxy or worker, if it has one.
    pub(crate) process: Process,
}

pub(crate) async fn all(hub_ports: &[u16]) -> Vec<Agent> {
    let (mut agents, mut hub_ports) = (Vec::new(), hub_ports.to_vec());
    for (transport, senders, holders) in COUNTS {
        // A session on `/sse` exists only on the replica that has its stream.
        let balancing =
            if transport == Transport::Sse { Balancing::Sticky } else { Balancing::RoundRobin };
        for number in 0..senders + holders {
            let is_sender = number < senders;
            let role = if is_sender { "sender" } else { "holder" };
            let name = format!("{transport:?}-{role}-{number}").to_lowercase();
            let relay = Relay::balancing(hub_ports.clone(), balancing).await;
            let sleeps = transport == Transport::Proxy && number >= senders + holders - SLEEPERS;
            let (sends_jobs, process) = (agents.is_empty(), Process::default());
            agents.push(Agent { name, transport, is_sender, sleeps, sends_jobs, relay, process });
            // The next agent starts on the next replica.
            hub_ports.rotate_left(1);
        }
    }
    agents
}

impl Agent {
    /// The holders of each transport have a skill of their own. Routing prefers an agent that can
    /// be woken, so with one skill for all, the workers would get every task.
    pub(crate) fn skill(&self) -> &'static str {
        if self.is_sender {
            return "send";
        }
        match self.transport {
            Transport::Socket => "socket",
            Transport::Sse => "sse",
            Transport::Mcp => "mcp",
            Transport::Proxy if self.sleeps => "sleeper",
            Transport::Proxy => "proxy",
            Transport::Service => "service",
            Transport::Worker => "worker",
        }
    }

    pub(crate) fn makes_its_own_calls(&self) -> bool {
        matches!(self.transport, Transport::Worker | Transport::Service)
    }

    /// Only such an agent has its news until it acknowledges them, and may call what is no tool.
    pub(crate) fn has_own_link(&self) -> bool {
        matches!(self.transport, Transport::Socket | Transport::Sse)
    }

    /// A WebSocket costs the least for each task, so its agents work as fast as they can. The
    /// other agents take their time, so that a fault finds them in the middle of a task.
    pub(crate) fn is_quick(&self) -> bool {
        self.transport == Transport::Socket
    }
}
