//! `agent-bridge watch`

use std::time::Duration;

use bridge_client::Watched;
use bridge_protocol::ErrorKind;
use futures_util::StreamExt;

use crate::{
    console_args::ConsoleArgs,
    settings::Settings,
    terminal::{plain, say, status_of, styled},
};

const RETRY_DELAY: Duration = Duration::from_secs(1);

pub(crate) async fn run(args: ConsoleArgs, settings: &Settings) -> anyhow::Result<()> {
    let console = args.open(settings)?;
    let mut changes = console.hub.watch().await?;
    loop {
        while let Some(change) = changes.next().await {
            console.show(&change, || match Watched::of(&change) {
                Some(subject) => {
                    say(format!("{}  {}", chrono::Utc::now().format("%T"), describe(&subject)))
                }
                None => Ok(()),
            })?;
        }
        eprintln!("The hub is away. Reconnecting…");
        changes = loop {
            tokio::time::sleep(RETRY_DELAY).await;
            match console.hub.watch().await {
                Err(error) if error.kind == ErrorKind::Unavailable => {}
                connected => break connected?,
            }
        };
    }
}

fn describe(subject: &Watched) -> String {
    match subject {
        Watched::Task(task) => {
            let (from, to) = (&task.from_name, task.to_name.as_deref().unwrap_or("(unrouted)"));
            let words = format!("{from} → {to} ({}): {}", task.delivery, task.title);
            format!("{}  {}  {}", task.id, styled(&status_of(task)), plain(&words))
        }
        Watched::Agent(agent) => {
            let attention = agent.attention.as_deref().unwrap_or_default();
            let words = format!("{} {attention}", agent.address());
            format!("{}  {}  {}", agent.id, styled(agent.status.as_str()), plain(words.trim_end()))
        }
        Watched::Snapshot { stats, .. } => {
            let open = stats.pending_tasks + stats.in_progress_tasks + stats.input_required_tasks;
            format!("Watching. Agents online: {}. Open tasks: {open}.", stats.online_agents)
        }
    }
}
