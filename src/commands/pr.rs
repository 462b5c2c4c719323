//! `agent-bridge pr`

use anyhow::{Result, ensure};

use crate::{
    console_args::Target,
    landing,
    settings::Settings,
    terminal::{confirm, prose},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
    /// Do not ask before pushing the work of your own that the task was built on
    #[arg(long, short)]
    yes: bool,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> Result<()> {
    let console = args.target.console.open(settings)?;
    let landing = landing::fetch(&console, args.target.id).await?;
    let consent = |work: &str| {
        eprintln!("It was built on this work, which would be pushed too:\n{}", prose(work));
        ensure!(
            args.yes || confirm("Push that?")?,
            "nothing was pushed; --yes pushes it without asking"
        );
        Ok(())
    };
    let url = landing.open_pull_request(None, consent).await?;
    landing::finish(&console, landing, Some(&url), &url).await
}
