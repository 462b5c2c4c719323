//! `agent-bridge purge`

use bridge_protocol::TaskId;

use crate::{
    console_args::ConsoleArgs,
    settings::Settings,
    terminal::{plain, say},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The task's id, as `agent-bridge tasks` shows it
    #[arg(value_parser = crate::values::task_id)]
    id: TaskId,
    #[command(flatten)]
    console: ConsoleArgs,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let console = args.console.open(settings)?;
    let purged = console.hub.purge(args.id).await?;
    purged.notice.iter().for_each(|notice| eprintln!("{}", plain(notice)));
    console.show(&purged, || {
        say(format!(
            "Purged {}. Backups, and agents that have read it, still have their copies.",
            args.id
        ))
    })
}
