//! `agent-bridge agents`

use bridge_protocol::{Agent, AgentStatus};
use serde_json::json;

use crate::{
    console_args::ConsoleArgs,
    settings::Settings,
    terminal::{ago, owner_of, say, table},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only those of this project
    #[arg(long)]
    project: Option<String>,
    /// Only those with this skill
    #[arg(long)]
    skill: Option<String>,
    /// ONLINE, BUSY, IDLE or OFFLINE
    #[arg(long)]
    status: Option<AgentStatus>,
    #[command(flatten)]
    console: ConsoleArgs,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let console = args.console.open(settings)?;
    let filter = [
        ("project", args.project),
        ("skill", args.skill),
        ("status", args.status.map(|it| it.to_string())),
    ];
    let agents = console.hub.agents(&filter).await?;
    console.show(&json!({"agents": agents, "count": agents.len()}), || {
        if agents.is_empty() && filter.iter().any(|(_, value)| value.is_some()) {
            return say("No agent matches. `agent-bridge agents` lists them all.");
        }
        if agents.is_empty() {
            return say("No agents. `agent-bridge setup` connects the agent CLIs of a machine.");
        }
        let heading =
            ["ID", "AGENT", "STATUS", "OWNER", "MACHINE", "WAKE", "TASK", "SEEN", "SKILLS", "NOTE"];
        table(&heading, agents.iter().map(row))
    })
}

fn row(agent: &Agent) -> Vec<String> {
    let or_dash = |text: Option<String>| text.unwrap_or("-".into());
    vec![
        agent.id.to_string(),
        agent.address(),
        agent.status.to_string(),
        owner_of(agent),
        agent.machine.clone().unwrap_or(agent.ip.clone()),
        or_dash(agent.wake.clone()),
        or_dash(agent.current_task.map(|id| id.to_string())),
        ago(agent.last_heartbeat),
        agent.capabilities.skills.join(","),
        agent.attention.clone().or(agent.pause(chrono::Utc::now())).unwrap_or_default(),
    ]
}
