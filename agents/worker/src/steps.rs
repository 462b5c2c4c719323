//! The owner's commands around a run: a setup before it, and a check after it.

use std::path::Path;

use tokio::process::Command;

#[derive(Clone, Default)]
pub struct Steps {
    /// Lines for the shell.
    pub setup: Option<String>,
    pub check: Option<String>,
    /// How often a failed check or a review's objections go back to the agent.
    pub fix_rounds: u32,
    /// The words that come before the setup, the run and the check.
    pub wrap: Vec<String>,
}

impl Steps {
    /// A sandbox needs to be told where the work is, so `{worktree}` and `{git_dir}` stand for those.
    pub(crate) fn wrapped(&self, command: Command, git_dir: &Path, worktree: &Path) -> Command {
        let fill = |word: &String| {
            word.replace("{worktree}", &worktree.to_string_lossy())
                .replace("{git_dir}", &git_dir.to_string_lossy())
        };
        let Some((program, arguments)) = self.wrap.split_first() else { return command };
        let (inner, mut wrapped) = (command.as_std(), bridge_process::program(fill(program)));
        wrapped.args(arguments.iter().map(fill)).arg(inner.get_program()).args(inner.get_args());
        for (name, value) in inner.get_envs() {
            match value {
                Some(value) => wrapped.env(name, value),
                None => wrapped.env_remove(name),
            };
        }
        wrapped
    }
}

pub(crate) fn shell(line: &str) -> Command {
    bridge_process::shell_line("sh", line)
}
