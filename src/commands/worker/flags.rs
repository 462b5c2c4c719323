//! Refuses a flag of `worker` that would have no effect.

use anyhow::{Result, ensure};
use bridge_worker::Isolation;
use clap::{ArgMatches, Args, Command, FromArgMatches, parser::ValueSource};

use super::Doer;
use crate::model_args::ModelArgs;

/// Of the built-in agent's flags, those that an agent CLI takes too.
const FOR_ANY_AGENT: [&str; 2] = ["model", "trust"];

/// The flags on the command line itself. A variable or a saved setting may be meant for another
/// command, so it is never refused.
pub(super) struct TypedFlags(ArgMatches);

impl TypedFlags {
    pub(super) fn has(&self, id: &str) -> bool {
        self.0.value_source(id) == Some(ValueSource::CommandLine)
    }

    pub(super) fn value(&self, id: &str) -> Option<String> {
        self.0.get_one(id).cloned().filter(|_| self.has(id))
    }

    /// `doer` is `None` for a command.
    pub(super) fn refuse_unused(&self, doer: Option<Doer>, isolation: Isolation) -> Result<()> {
        for flag in ModelArgs::augment_args(Command::new("worker")).get_arguments() {
            let id = flag.get_id().as_str();
            let (is_used, needed) = match FOR_ANY_AGENT.contains(&id) {
                true => (doer.is_some(), "--provider"),
                false => (matches!(doer, Some(Doer::Builtin)), "--provider builtin"),
            };
            let name = flag.get_long().unwrap_or(id);
            ensure!(is_used || !self.has(id), "--{name} has no effect without `{needed}`");
        }
        ensure!(
            doer.is_some() || !self.has("permissions"),
            "--permissions cannot confine a command, which runs with all your rights; drop it, or use `--provider`"
        );
        ensure!(
            isolation == Isolation::Worktree || !self.has("keep"),
            "--keep has no effect, as this worker makes no worktrees; drop it, or pass --worktree"
        );
        Ok(())
    }
}

impl FromArgMatches for TypedFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0 = matches.clone();
        Ok(())
    }
}

impl Args for TypedFlags {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
