//! Runs `claude -p`, and holds it to a run's limits. Left alone, it would trust every folder.

use std::path::Path;

use anyhow::Result;
use semver::Version;
use serde_json::{Value, json};
use tokio::process::Command;

use super::{
    Claude,
    restrictions::Settings,
    settings::{PROJECT_FOLDER, our_tools},
    stream::Stream,
};
use crate::{
    SERVER_NAME,
    driver::Session,
    headless::{Headless, Launch, Limits, SignInProbe, as_pattern, wide_reads},
};

/// Claude Code loads CLAUDE.md only together with the project's settings.
const READ_INSTRUCTIONS: &str = "If the project has a CLAUDE.md, read it before you start.";

impl Headless for Claude {
    /// An older one ignores `client_composed`.
    fn oldest_version(&self) -> Option<Version> {
        Some(Version::new(2, 1, 248))
    }

    fn reports_cost(&self) -> bool {
        true
    }

    fn sign_in_arguments(&self) -> &'static [&'static str] {
        &["auth", "login"]
    }

    fn sign_in_probe(&self) -> Option<SignInProbe> {
        Some(SignInProbe {
            arguments: ["auth", "status"],
            says_signed_out: |output| {
                serde_json::from_slice::<Value>(&output.stdout)
                    .is_ok_and(|it| it["loggedIn"] == false)
            },
        })
    }

    fn check(&self, limits: &Limits) -> Result<()> {
        limit_arguments(limits).map(drop)
    }

    fn prepare(&self, command: &mut Command, launch: &Launch) -> Result<Session> {
        let mode = if launch.limits.may_edit() { "acceptEdits" } else { "manual" };
        let proxy = launch.proxy.to_string_lossy();
        let servers = json!({"mcpServers": {SERVER_NAME: {"command": proxy}}});
        command
            .args([
                "-p",
                "--input-format",
                "stream-json",
                "--output-format",
                "stream-json",
                "--verbose",
            ])
            .args(launch.model_argument())
            .args(["--permission-mode", mode, "--permission-prompt-tool", "stdio"])
            .args(["--allowedTools", &our_tools()])
            .args(["--mcp-config", &servers.to_string()])
            .args(limit_arguments(&launch.limits)?)
            // Claude Code counts this for each process, so it gets only what is left.
            .args(launch.budget_usd.map(|dollars| format!("--max-budget-usd={dollars}")))
            .args(launch.conversation.iter().flat_map(|id| ["--resume", id]));
        Ok(Session::new(Stream::new(launch.tally)))
    }
}

fn limit_arguments(limits: &Limits) -> Result<Vec<String>> {
    let of_user = Settings::of_user()?;
    let of_project = Settings::of_project(&limits.checkout, &[PROJECT_FOLDER])?;
    let has_mode = |it: &&Settings| it.permissions["defaultMode"].is_string();
    if let Some(settings) = [&of_user].into_iter().chain(&of_project).rfind(has_mode) {
        let setting = format!("The defaultMode in {}", settings.file.display());
        limits.check_edits(&setting, settings.permissions["defaultMode"] != "plan")?;
    }

    // The run may not load the project's settings, or may be in a worktree that lacks some.
    let carried = |list| -> Vec<_> {
        let rules = of_project.iter().flat_map(|it| it.rules(list).map(move |rule| (it, rule)));
        rules.map(|(settings, rule)| anchored(rule, settings, limits)).collect()
    };
    let mut deny = carried("deny");
    deny.extend(limits.hidden.iter().map(|path| format!("Read({})", absolute_pattern(path))));
    let mut arguments = Vec::new();
    if limits.hidden_in_work_dir().next().is_some() {
        deny.extend(wide_reads().map(|command| format!("Bash({command})")));
        // Grep and Glob leave out what may not be read. Naming a path makes them available
        // without allowing a search anywhere else.
        arguments.extend(["--allowedTools", "Grep(./**)", "Glob(./**)"].map(String::from));
    }
    let settings = json!({"permissions": {"deny": deny, "ask": carried("ask")}});
    arguments.extend(["--settings".into(), settings.to_string()]);
    if !limits.is_trusted {
        let flags = ["--setting-sources", "user", "--append-system-prompt", READ_INSTRUCTIONS];
        arguments.extend(flags.map(String::from));
    }
    Ok(arguments)
}

/// A rule's absolute path begins with two slashes. On Windows `C:\Users` is written `//c/Users`.
fn absolute_pattern(path: &Path) -> String {
    let pattern = as_pattern(path);
    match pattern.split_once(r":\").filter(|_| cfg!(windows)) {
        Some((drive, rest)) => format!("//{}/{}", drive.to_lowercase(), rest.replace('\\', "/")),
        None => format!("/{pattern}"),
    }
}

/// Makes a rule's path absolute if it begins with one slash. Such a path starts where its settings file
/// is, and settings that are passed in a flag have no file.
fn anchored(rule: &str, settings: &Settings, limits: &Limits) -> String {
    match rule.split_once("(/") {
        Some((tool @ ("Read" | "Edit" | "Write"), path)) if !path.starts_with('/') => {
            let anchor = limits.checkout.counterpart(&settings.anchor, &limits.work_dir.root);
            format!("{tool}({}/{path}", absolute_pattern(&anchor))
        }
        _ => rule.into(),
    }
}
