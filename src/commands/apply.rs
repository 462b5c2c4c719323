//! `agent-bridge apply`

use anyhow::Context;

use crate::{console_args::Target, landing, settings::Settings};

pub(crate) async fn run(target: Target, settings: &Settings) -> anyhow::Result<()> {
    let console = target.console.open(settings)?;
    let landing = landing::fetch(&console, target.id).await?;
    let (id, applied) = (landing.task.id, landing.repository.apply(&landing.stack).await);
    let words =
        match applied.with_context(|| format!("cannot apply {id}, and nothing was changed"))? {
            0 => format!("Your working tree has all of {id} already."),
            1 => format!("Applied {id} to 1 file. Nothing is staged or committed."),
            count => format!("Applied {id} to {count} files. Nothing is staged or committed."),
        };
    landing::finish(&console, landing, None, &words).await
}
