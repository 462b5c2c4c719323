//! Refuses a flag of `worker` that would have no effect.

use anyhow::{Result, ensure};
use bridge_worker::Isolation;
use clap::{Args, Command};

use super::engines::AgentKind;
use crate::{model_args::ModelArgs, settings::Given};

/// The flags of the built-in agent that an agent CLI takes too.
const FOR_ANY_AGENT: [&str; 2] = ["model", "trust"];
/// The worker's own flags that a command has no use for.
const FOR_LIVE_AGENTS: [&str; 5] =
    ["allow", "approvals", "approval-wait", "budget", "daily-budget"];

impl Given {
    /// A variable or a saved setting may be meant for another command, so it is never refused. `agents` is
    /// empty for a worker that runs a command.
    pub(super) fn refuse_unused(&self, agents: &[AgentKind], isolation: Isolation) -> Result<()> {
        for flag in ModelArgs::augment_args(Command::new("worker")).get_arguments() {
            let id = flag.get_id().as_str();
            let (is_used, needed) = if FOR_ANY_AGENT.contains(&id) {
                (!agents.is_empty(), "--provider")
            } else {
                (agents.contains(&AgentKind::Builtin), "--provider builtin")
            };
            let name = flag.get_long().unwrap_or(id);
            ensure!(is_used || !self.has(id), "--{name} has no effect without `{needed}`");
        }
        for name in FOR_LIVE_AGENTS {
            let is_given = self.has(&name.replace('-', "_"));
            ensure!(!agents.is_empty() || !is_given, "--{name} has no effect without `--provider`");
        }
        ensure!(
            !agents.is_empty() || !self.has("permissions"),
            "--permissions cannot confine a command, which runs with all your rights; drop it, or use `--provider`"
        );
        for name in ["keep", "land"] {
            ensure!(
                isolation != Isolation::InPlace || !self.has(name),
                "--{name} has no effect, as this worker makes no worktrees; drop it, or pass --worktree"
            );
        }
        Ok(())
    }
}
