//! The hub as it is measured: with full sync, as always, and with tokens on.

use bridge_test_support::{Hub, Machine, client::Endpoint};

use crate::process::Process;

pub(crate) struct GuardedHub {
    pub(crate) hub: Hub,
    /// The hub's endpoint with an agent's token.
    pub(crate) as_agent: Endpoint,
}

impl GuardedHub {
    pub(crate) async fn start() -> Self {
        Self::on(Machine::new()).await
    }

    pub(crate) async fn on(machine: Machine) -> Self {
        // One token stands for a whole team here. The quotas are raised and not lifted, so they are still checked.
        let machine = (machine.with_env("BRIDGE_TASKS_PER_MINUTE", 0))
            .with_env("BRIDGE_QUOTA_TASKS", 1_000_000)
            .with_env("BRIDGE_QUOTA_AGENTS", 1_000_000)
            .with_env("BRIDGE_QUOTA_CONNECTIONS", 1_000_000);
        let mut hub = Hub::on(machine.with_env("BRIDGE_REQUIRE_TOKEN", true)).await;
        // Replicas share their tokens, so the names must differ.
        hub.token = Some(hub.machine.token(&format!("admin-{}", hub.port), "operator").await);
        let token = hub.machine.token(&format!("agents-{}", hub.port), "agent").await;
        Self { as_agent: Endpoint::new(hub.port).with_token(Some(token)), hub }
    }

    pub(crate) fn process(&self) -> Process {
        Process::of(self.hub.process.as_ref().unwrap())
    }

    /// The hub's endpoint with a new token, which is made with these flags.
    pub(crate) async fn as_new(&self, name: &str, flags: &[&str]) -> Endpoint {
        Endpoint::new(self.hub.port)
            .with_token(Some(self.hub.machine.token_with(name, flags).await))
    }

    pub(crate) fn as_operator(&self) -> Endpoint {
        Endpoint::new(self.hub.port).with_token(self.hub.token.clone())
    }
}
