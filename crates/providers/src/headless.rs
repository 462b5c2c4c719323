//! Starting a CLI without a terminal, held to the limits of a worker's run.

mod wide_reads;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use semver::Version;
use tokio::process::Command;

pub(crate) use self::wide_reads::wide_reads;
use crate::{
    driver::{Session, Tally},
    restrictions::WorkDir,
};

/// A CLI that a worker can run.
pub(crate) trait Headless: Sync {
    /// The oldest version that can be driven, if that is newer than the one in the CLI's row.
    fn oldest_version(&self) -> Option<Version> {
        None
    }

    /// Whether the CLI says what a run costs, without which no budget holds.
    fn reports_cost(&self) -> bool {
        false
    }

    /// The word that comes before a conversation's id, to open it in the CLI's own terminal.
    fn resume_flag(&self) -> &'static str {
        "--resume"
    }

    /// The words after the program's name with which a user signs in. With none, the CLI asks as it starts.
    fn sign_in_arguments(&self) -> &'static [&'static str] {
        &[]
    }

    /// How to ask whether the CLI is signed in, if it can tell with its present settings.
    fn sign_in_probe(&self) -> Option<SignInProbe> {
        None
    }

    /// Fails if the settings of the user or of the project rule out a run with these limits.
    fn check(&self, limits: &Limits) -> Result<()>;

    /// Gives `command` the arguments and variables of the run, and returns the protocol to speak with
    /// it. The permission mode is always set, because several CLIs never ask by default.
    fn prepare(&self, command: &mut Command, launch: &Launch) -> Result<Session>;
}

/// A command of the CLI that contacts nobody.
pub(crate) struct SignInProbe {
    pub(crate) arguments: [&'static str; 2],
    pub(crate) says_signed_out: fn(&std::process::Output) -> bool,
}

/// What a worker's model may do unasked. Neither value skips a permission check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive, parse_err_ty = String, parse_err_fn = unknown_permissions)]
pub enum Permissions {
    Read,
    Edit,
}

/// What a run may do, and where. The user's own settings can only narrow it.
#[derive(Clone)]
pub struct Limits {
    pub permissions: Permissions,
    /// Whether the project's hooks, MCP servers and allow rules apply. Its restrictions always do.
    pub is_trusted: bool,
    /// The user's checkout, which has the settings that git ignores.
    pub checkout: WorkDir,
    /// Where the run works: the checkout itself, or a worktree of it.
    pub work_dir: WorkDir,
    /// The files and folders that the model may not read.
    pub hidden: Vec<PathBuf>,
}

pub struct Launch<'a> {
    pub limits: Limits,
    /// The MCP server for this run.
    pub proxy: &'a Path,
    /// The variables by which that server finds its worker. They are in the CLI's environment too.
    pub proxy_variables: Vec<(&'static str, String)>,
    pub model: Option<&'a str>,
    /// The conversation to resume.
    pub conversation: Option<&'a str>,
    /// What the task has used before this run.
    pub tally: Tally,
    /// What is left of the task's budget.
    pub budget_usd: Option<f64>,
    /// A scratch file for settings that the CLI takes only from a file. Its name ends in `.toml`.
    pub policy_file: &'a Path,
}

impl Launch<'_> {
    /// The flag and its value are one word, so that a sender's model cannot pass for a flag.
    pub(crate) fn model_argument(&self) -> Option<String> {
        self.model.map(|name| format!("--model={name}"))
    }
}

impl Limits {
    pub(crate) fn may_edit(&self) -> bool {
        self.permissions == Permissions::Edit
    }

    /// The hidden paths that a search of the run's own folder would meet.
    pub(crate) fn hidden_in_work_dir(&self) -> impl Iterator<Item = &PathBuf> {
        self.hidden.iter().filter(|path| path.starts_with(&self.work_dir.root))
    }

    /// Fails if the project is not trusted and has any of these files, which `cli` would load.
    pub(crate) fn require_trust_for(&self, cli: &str, names: &[&str]) -> Result<()> {
        let home = std::env::home_dir();
        let folders =
            self.work_dir.folders().into_iter().filter(|dir| Some(*dir) != home.as_deref());
        let mut paths = folders.flat_map(|dir| names.iter().map(|name| dir.join(name)));
        if let Some(path) = paths.find(|path| !self.is_trusted && path.exists()) {
            bail!(
                "{} can run commands as you, and {cli} cannot be kept from loading it; if you trust the project, pass --trust",
                path.display()
            );
        }
        Ok(())
    }

    /// Fails if the run may edit, and the user's `setting` does not allow that.
    pub(crate) fn check_edits(&self, setting: &str, allows_edits: bool) -> Result<()> {
        ensure!(
            allows_edits || !self.may_edit(),
            "{setting} allows no edits, and a worker never has more than your own settings give; \
             change that, or drop `--permissions edit`"
        );
        Ok(())
    }
}

/// A pattern that matches `path`. The CLIs escape differently, so a wildcard stands for each
/// character that would need it.
pub(crate) fn as_pattern(path: &Path) -> String {
    path.to_string_lossy().replace(['[', ']', '{', '}', '(', ')', '?', '\u{fffd}'], "*")
}

fn unknown_permissions(_: &str) -> String {
    "the permissions are read and edit".into()
}
