//! Holds `claude -p` to a run's limits. Left alone, it trusts every folder.

use anyhow::Result;
use serde_json::json;

use super::{Limits, as_pattern};
use crate::restrictions::claude::Settings;

/// Claude Code runs these unasked, and checks only the paths that are spelt out.
const READERS: [&str; 36] = [
    "awk", "base64", "cat", "cmp", "column", "comm", "cp", "cut", "diff", "egrep", "expand",
    "fgrep", "fmt", "fold", "git diff", "grep", "head", "hexdump", "join", "jq", "mv", "nl", "od",
    "paste", "pr", "rev", "sed", "sort", "strings", "tac", "tail", "tr", "tsort", "unexpand",
    "uniq", "xxd",
];
/// These read whole folders.
const SEARCHES: [&str; 12] = [
    "rg *",
    "git grep *",
    "git diff *--no-index*",
    "diff *",
    "cp *-*r*",
    "cp *-*R*",
    "grep *-*r*",
    "grep *-*R*",
    "egrep *-*r*",
    "egrep *-*R*",
    "fgrep *-*r*",
    "fgrep *-*R*",
];
/// It loads that file only together with the project's settings.
const READ_INSTRUCTIONS: &str = "If the project has a CLAUDE.md, read it before you start.";

pub(super) fn arguments(limits: &Limits) -> Result<Vec<String>> {
    let (of_user, of_project) =
        (Settings::of_user()?, Settings::of_project(&limits.checkout, &[".claude"])?);
    let has_mode = |it: &&Settings| it.permissions["defaultMode"].is_string();
    if let Some(settings) = [&of_user].into_iter().chain(&of_project).rfind(has_mode) {
        let setting = format!("The defaultMode in {}", settings.file.display());
        limits.require_leave_to_edit(settings.permissions["defaultMode"] != "plan", &setting)?;
    }

    // The run may not load the project's settings, or may be in a worktree that lacks some.
    let carried = |list| -> Vec<_> {
        let rules = of_project.iter().flat_map(|it| it.rules(list).map(move |rule| (it, rule)));
        rules.map(|(settings, rule)| anchored(rule, settings, limits)).collect()
    };
    let mut deny = carried("deny");
    for path in limits.hidden.iter().map(|path| as_pattern(path)) {
        deny.push(format!("Read(/{path})"));
    }
    let mut arguments = Vec::new();
    if limits.hidden_at_site().next().is_some() {
        deny.extend(SEARCHES.map(|command| format!("Bash({command})")));
        for wildcard in [r"\*", "?", "["] {
            deny.extend(READERS.map(|command| format!("Bash({command} *{wildcard}*)")));
        }
        // These two leave out what may not be read. A path that is named makes them available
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

/// A path with one slash in front starts where its settings are, which a flag's settings are not.
fn anchored(rule: &str, settings: &Settings, limits: &Limits) -> String {
    match rule.split_once("(/") {
        Some((tool @ ("Read" | "Edit" | "Write"), path)) if !path.starts_with('/') => {
            let anchor = limits.checkout.counterpart(&settings.anchor, &limits.site.root);
            format!("{tool}(/{}/{path}", as_pattern(&anchor))
        }
        _ => rule.into(),
    }
}
