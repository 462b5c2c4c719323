//! `agent-bridge open`

use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use bridge_protocol::TaskId;
use bridge_providers::Provider;
use bridge_worker::PastRun;

use crate::hub_args::HubArgs;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The task's id, as `agent-bridge tasks` shows it
    #[arg(value_parser = crate::values::task_id)]
    id: TaskId,
    #[command(flatten)]
    hub: HubArgs,
}

pub(crate) fn run(Args { id, hub }: Args) -> Result<ExitCode> {
    let data_dir = hub.data_dir()?;
    let run = PastRun::find(&data_dir, id)
        .with_context(|| format!("no worker on this machine has done {id} in the last week"))?;
    ensure!(
        !run.is_open,
        "{id} is still its worker's; `logs {id} --follow` shows it, and `note` steers it"
    );
    let dir = run.dir.with_context(|| format!("{id} ended before a run had started"))?;
    ensure!(dir.is_dir(), "its worktree {} has been removed", dir.display());
    let Some((provider, conversation)) = run.provider.zip(run.conversation) else {
        bail!("{id} has no conversation; its files are in {}", dir.display());
    };
    let mut command = match Provider::named(&provider) {
        Some(provider) => provider.open_conversation(&conversation)?,
        None if provider == "builtin" => {
            let mut chat = Command::new(std::env::current_exe()?);
            chat.args(["chat", "--dir", ".", "--session", &conversation, "--data-dir"])
                .arg(std::path::absolute(data_dir)?);
            chat
        }
        None => bail!(
            "its agent's conversation is {conversation}, in {}; open it with that agent",
            dir.display()
        ),
    };
    let status = bridge_process::run_in_terminal(command.current_dir(&dir).env("PWD", &dir));
    let status = status.with_context(|| format!("cannot run `{provider}`"))?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
