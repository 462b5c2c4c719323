//! `agent-bridge followup`

use std::process::ExitCode;

use anyhow::{Context, anyhow};
use bridge_protocol::params::Delegate;

use crate::{console_args::Target, sending, settings::Settings, values::text_or_stdin};

/// A title becomes a commit's subject.
const TITLE_CHARS: usize = 72;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
    /// What is to change, or - to read it from stdin
    text: String,
    /// Show its progress, and print its result
    #[arg(long)]
    wait: bool,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<ExitCode> {
    let (console, text) = (args.target.console.open(settings)?, text_or_stdin(args.text)?);
    let first_line = text.trim().lines().next().context("say what is to change")?;
    let title = bridge_text::shorten(first_line, TITLE_CHARS).replace(char::is_control, " ");
    let params = Delegate {
        description: Some(text.parse().map_err(|error| anyhow!("the text {error}"))?),
        follows: Some(args.target.id),
        ..Delegate::titled(title.parse()?)
    };
    sending::report(&console, &[sending::send(&console.hub, params).await?], args.wait).await
}
