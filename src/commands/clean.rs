//! `agent-bridge clean`

use anyhow::Result;
use bridge_client::Rest;
use bridge_protocol::ErrorKind;
use bridge_workspace::{Repository, TaskBranch};
use serde_json::json;

use crate::{
    console_args::ConsoleArgs,
    landing::current_repository,
    settings::Settings,
    terminal::{plain, say},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Say what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    console: ConsoleArgs,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> Result<()> {
    let (console, repository) = (args.console.open(settings)?, current_repository().await?);
    let branches = repository.task_branches().await?;
    if branches.is_empty() {
        eprintln!("This repository has no branch of a task.");
    }
    for branch in &branches {
        let kept_for = match is_safe(&console.hub, &repository, branch).await? {
            true => repository
                .remove_task(branch, args.dry_run)
                .await
                .err()
                .map(|error| format!("{error:#}")),
            false => Some("its work is neither merged nor on the hub".into()),
        };
        let line = match &kept_for {
            Some(reason) => format!("Kept {}: {reason}", branch.branch),
            None if args.dry_run => format!("Would remove {}", branch.branch),
            None => format!("Removed {}", branch.branch),
        };
        console
            .show(&json!({"branch": branch.branch, "kept_for": kept_for}), || say(plain(&line)))?;
    }
    Ok(())
}

/// Whether the branch is merged, or is the change of its task or of a follow-up.
async fn is_safe(hub: &Rest, repository: &Repository, branch: &TaskBranch) -> Result<bool> {
    if repository.has_merged(&branch.tip).await? {
        return Ok(true);
    }
    let mut next = Some(branch.task);
    while let Some(id) = next {
        let task = match hub.task(id).await {
            Err(error) if matches!(error.kind, ErrorKind::TaskNotFound | ErrorKind::Forbidden) => {
                break;
            }
            detail => detail?.task,
        };
        if task
            .change
            .is_some_and(|it| it.head == branch.tip && (it.bundle.is_some() || it.is_empty()))
        {
            return Ok(true);
        }
        next = task.followed_by;
    }
    Ok(false)
}
