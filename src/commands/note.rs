//! `agent-bridge note`

use anyhow::anyhow;
use bridge_protocol::{TaskId, params::Update};

use crate::{
    console_args::ConsoleArgs,
    settings::Settings,
    terminal::{plain, say},
    values::text_or_stdin,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The task's id, as `agent-bridge tasks` shows it
    #[arg(value_parser = crate::values::task_id)]
    id: TaskId,
    /// The note, or - to read it from stdin. It answers no question: `answer` does that
    text: String,
    #[command(flatten)]
    console: ConsoleArgs,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let console = args.console.open(settings)?;
    let note = text_or_stdin(args.text)?.parse().map_err(|error| anyhow!("the note {error}"))?;
    let update = Update { note: Some(note), only_note: Some(true), ..Update::of(args.id) };
    let reply = console.hub.update(update).await?;
    reply.notice.iter().for_each(|notice| eprintln!("{}", plain(notice)));
    console.show(&reply, || say(format!("Noted. {} is {}.", args.id, reply.value.status)))
}
