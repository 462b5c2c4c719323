//! `agent-bridge setup`

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use bridge_providers::{Capability, Provider, settings::Edit};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::terminal::confirm;

#[derive(clap::Args, Default)]
pub(crate) struct Args {
    /// claude, codex or gemini [default: all that are installed]
    #[arg(value_name = "CLI", value_parser = |name: &str| Capability::Setup.parse_provider(name))]
    providers: Vec<Provider>,
    /// Let a person on the hub answer the permission dialogs of a Claude Code or Codex that holds a task
    #[arg(long)]
    remote_approvals: bool,
    /// Turn that off again
    #[arg(long, conflicts_with = "remote_approvals")]
    no_remote_approvals: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Show the change, and make none
    #[arg(long)]
    dry_run: bool,
    /// Undo it
    #[arg(long)]
    remove: bool,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<()> {
    let is_removal = args.remove;
    if carry_out(args).await? && !is_removal {
        println!(
            "Next, with the hub running, open a CLI in each of two repositories, and ask one to \
             hand the other a task. If something is off, run:\n  agent-bridge doctor"
        );
    }
    Ok(())
}

/// Sets up all the CLIs that are installed.
pub(super) async fn connect_all(yes: bool) -> anyhow::Result<()> {
    carry_out(Args { yes, ..Args::default() }).await.map(drop)
}

pub(super) async fn disconnect_all() -> anyhow::Result<()> {
    carry_out(Args { yes: true, remove: true, ..Args::default() }).await.map(drop)
}

/// Returns whether anything was changed.
async fn carry_out(args: Args) -> anyhow::Result<bool> {
    let proxy = (!args.remove).then(proxy_path).transpose()?;
    let providers = args.providers()?;

    // A CLI that is too old, or whose settings do not parse, does not keep the others from being set up.
    let mut edits = Vec::new();
    let mut planned = Vec::new();
    for &provider in &providers {
        match plan(provider, proxy.as_deref(), args.remote_approvals()).await {
            Ok(plan) => {
                let verdict = if plan.is_empty() { "nothing to change" } else { "to change" };
                println!("{provider}: {verdict}");
                plan.iter().for_each(show);
                edits.extend(plan);
                planned.push(provider);
            }
            Err(error) => eprintln!("{provider}: {error:#}"),
        }
    }
    if !edits.is_empty() && !args.remove {
        // By now the start of the change has left the screen.
        println!(
            "In short: the MCP server agent-bridge, leave to use its tools unasked, and hooks that \
             tell it when a conversation is idle. `agent-bridge setup --remove` undoes it."
        );
        if args.remote_approvals {
            println!(
                "While a conversation holds a task, its dialogs also show on that task, and you or an \
                 operator can answer them there."
            );
        }
    }
    if !edits.is_empty() && !args.dry_run {
        ensure!(
            args.yes || confirm("Make these changes?")?,
            "nothing was changed; --yes makes the changes without asking"
        );
        edits.iter().try_for_each(Edit::apply)?;
        if args.remove {
            println!("Done. Conversations that you start from now on are not on the hub.");
        } else {
            print_advice(&planned);
        }
    }
    ensure!(planned.len() == providers.len(), "not every CLI could be set up");
    Ok(!edits.is_empty() && !args.dry_run)
}

impl Args {
    /// `None` leaves it as it is.
    fn remote_approvals(&self) -> Option<bool> {
        (self.remote_approvals || self.no_remote_approvals).then_some(self.remote_approvals)
    }

    /// The CLIs that the user named. Without any, setup takes those that are installed, and removal
    /// takes all.
    fn providers(&self) -> anyhow::Result<Vec<Provider>> {
        if !self.providers.is_empty() {
            return Ok(self.providers.clone());
        }
        if self.remove {
            return Ok(Capability::Setup.providers().collect());
        }
        let installed = installed();
        ensure!(
            !installed.is_empty(),
            "none of {} is on your PATH; install one first",
            Capability::Setup.list_programs("`")
        );
        Ok(installed)
    }
}

/// Without a `proxy` this plans a removal, for which the CLI need not be installed.
async fn plan(
    provider: Provider,
    proxy: Option<&Path>,
    remote_approvals: Option<bool>,
) -> anyhow::Result<Vec<Edit>> {
    if proxy.is_some() {
        provider.check_version().await?;
    }
    provider.plan_setup(proxy, remote_approvals)
}

fn print_advice(providers: &[Provider]) {
    println!("Done. Conversations that you start from now on are agents on the hub.");
    for advice in providers.iter().filter_map(|provider| provider.advice_after_setup()) {
        println!("{advice}");
    }
}

/// The CLIs on the PATH that can be set up.
pub(super) fn installed() -> Vec<Provider> {
    Capability::Setup
        .providers()
        .filter(|provider| which::which(provider.program()).is_ok())
        .collect()
}

/// The proxy's absolute path. Settings name the proxy so, because an editor that starts a CLI may have
/// another PATH than this shell.
pub(super) fn proxy_path() -> anyhow::Result<PathBuf> {
    let beside = env::current_exe()?
        .with_file_name(format!("agent-bridge-proxy{}", env::consts::EXE_SUFFIX));
    (which::which(beside).or_else(|_| which::which("agent-bridge-proxy")))
        .context("agent-bridge-proxy is neither beside this program nor on your PATH; install the two together")
}

/// Prints only the lines that change, because the lines around them may hold secrets.
fn show(Edit { path, before, after }: &Edit) {
    println!("  {}", path.display());
    let [before, after] =
        [before, after].map(|text| one_value_per_line(text.as_deref().unwrap_or_default()));
    let diff = TextDiff::from_lines(&before, &after);
    for change in diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal) {
        println!("    {} {}", change.tag(), change.value().trim_end());
    }
}

/// Gives each JSON value a line of its own, without the comma that it gets from a new neighbour.
fn one_value_per_line(text: &str) -> String {
    let json = serde_json::from_str::<Value>(text).map(|json| format!("{json:#}"));
    let lines = json.as_deref().unwrap_or(text).lines();
    lines.flat_map(|line| [line.trim_end_matches(','), "\n"]).collect()
}
