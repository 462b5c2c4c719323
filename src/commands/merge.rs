//! `agent-bridge merge`

use std::path::Path;

use anyhow::{Result, ensure};
use bridge_process::Environment;
use bridge_worker::{Checker, MergeOptions, RecipeFile, Steps};
use bridge_workspace::Repository;

use crate::{
    console_args::Target,
    landing,
    settings::{Settings, variables},
    terminal::{confirm, prose},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
    /// Make one commit of it
    #[arg(long)]
    squash: bool,
    /// Run no check, and land even a change whose check failed
    #[arg(long)]
    no_check: bool,
    /// Do not ask before committing the uncommitted work that the task was sent with
    #[arg(long, short)]
    yes: bool,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> Result<()> {
    let (data_dir, console) =
        (args.target.console.data_dir()?, args.target.console.open(settings)?);
    let landing = landing::fetch(&console, args.target.id).await?;
    let checker = match args.no_check {
        true => None,
        false => approved_check(&landing.repository, &data_dir).await?,
    };
    let consent = |edits: &str| {
        eprintln!(
            "It was built on this work of yours, which is still uncommitted:\n{}",
            prose(edits)
        );
        ensure!(
            args.yes || confirm("Commit that as your own, and merge?")?,
            "--yes commits your work without asking"
        );
        Ok(())
    };
    let options = MergeOptions { squashes: args.squash, skips_check: args.no_check, checker };
    let words = landing.merge(options, consent).await?;
    landing::finish(&console, landing, None, &words).await
}

/// The check of the nearest approved recipe at or above the current folder.
async fn approved_check(repository: &Repository, data_dir: &Path) -> Result<Option<Checker>> {
    for folder in repository.prefix().ancestors() {
        let dir: std::path::PathBuf = repository.top().iter().chain(folder).collect();
        if let Some(recipe) =
            RecipeFile::of(&dir, data_dir).in_force()?.filter(|it| it.check.is_some())
        {
            let steps = Steps {
                setup: recipe.setup,
                check: recipe.check,
                wrap: recipe.wrap,
                fix_rounds: 0,
            };
            let (repository, mut environment) =
                (Repository::open(&dir).await?, Environment::default());
            variables::credentials().for_each(|name| environment.remove(name));
            let data_dir = data_dir.into();
            return Ok(Some(Checker {
                repository,
                steps,
                data_dir,
                environment,
                is_watched: true,
            }));
        }
    }
    Ok(None)
}
