//! The tool `list_remote_agents`, which answers from memory while the hub is away.

use std::time::Instant;

use bridge_client::Link;
use bridge_protocol::{
    Agent, Error, Method, limits,
    params::{ListAgents, PageSize},
    tools::{Output, Presenter},
};
use parking_lot::Mutex;
use serde_json::json;
use tokio::time::timeout;

use crate::QUICK_CALL_TIMEOUT;

/// The other live agents as the hub last listed them, and when that was.
#[derive(Default)]
pub(crate) struct AgentCache(Mutex<Option<(Instant, Vec<Agent>)>>);

impl AgentCache {
    pub(crate) async fn list(&self, link: &Link) -> Result<Output, Error> {
        let cached = self.0.lock().clone();
        let Some((listed_at, cached)) = cached else {
            return Ok(present(&self.refresh(link).await?, false));
        };
        if let Ok(Ok(agents)) = timeout(QUICK_CALL_TIMEOUT, link.try_call(live_agents())).await {
            return Ok(present(&self.store(agents, link), false));
        }
        let mut output = present(&cached, true);
        let age = listed_at.elapsed().as_secs();
        output.insert("notice", format!("The hub is away. This is how things stood {age} s ago."));
        Ok(output)
    }

    /// Asks the hub, and waits through an outage as any call does.
    pub(crate) async fn refresh(&self, link: &Link) -> Result<Vec<Agent>, Error> {
        Ok(self.store(link.call(live_agents()).await?, link))
    }

    /// Leaves out this conversation's own agent, and puts those on other machines first.
    fn store(&self, mut agents: Vec<Agent>, link: &Link) -> Vec<Agent> {
        let own = agents.iter().position(|agent| Some(agent.id) == link.agent());
        let here = own.and_then(|index| agents.remove(index).machine);
        agents.sort_by_key(|agent| agent.machine == here);
        agents.truncate(limits::DEFAULT_PAGE);
        *self.0.lock() = Some((Instant::now(), agents.clone()));
        agents
    }
}

fn present(agents: &[Agent], is_stale: bool) -> Output {
    let mut output = Presenter::of(Method::ListAgents).present(json!(agents), None);
    output.insert("stale", is_stale);
    output
}

fn live_agents() -> ListAgents {
    ListAgents { live: true, limit: PageSize::LARGEST, ..ListAgents::default() }
}
