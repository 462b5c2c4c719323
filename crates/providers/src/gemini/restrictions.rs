//! Gemini CLI's ignore file, and its policies on reading.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use regex::Regex;
use serde_json::{Value, json};

use super::settings::{config_dir, read_user_settings};
use crate::{
    json::{items, text},
    restrictions::{PathRule, PathRules, ReadRules, Restriction, WorkDir},
    settings::{read_text, read_toml},
};

const ADMIN_POLICIES: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/GeminiCli/policies"
} else if cfg!(windows) {
    r"C:\ProgramData\gemini-cli\policies"
} else {
    "/etc/gemini-cli/policies"
};

/// The rules on `read_file`, of which the last that matches decides.
struct Policies {
    dir: PathBuf,
    rules: Vec<Policy>,
}

struct Policy {
    source: String,
    arguments: Regex,
    forbids: bool,
    /// The policy's tier, and its priority within that tier.
    rank: (usize, i64),
}

/// The files and folders of policies that `settings` name, or else the usual folder.
pub(super) fn policy_paths(settings: &Value) -> Result<Vec<PathBuf>> {
    let expand = |path: &str| match path.strip_prefix("~/").zip(env::home_dir()) {
        Some((inner, home)) => home.join(inner),
        None => path.into(),
    };
    let named: Vec<_> = items(&settings["policyPaths"]).map(text).map(expand).collect();
    Ok(if named.is_empty() { vec![config_dir()?.join("policies")] } else { named })
}

pub(super) fn read_rules(work_dir: &WorkDir) -> Result<ReadRules> {
    let mut all = ReadRules::default();
    for dir in work_dir.folders() {
        all.add(ignore_file(dir)?);
    }
    all.add(Policies::load(work_dir)?);
    Ok(all)
}

fn ignore_file(dir: &Path) -> Result<PathRules> {
    let file = dir.join(".geminiignore");
    let content = read_text(&file)?;
    let rule = |line: &str| match line.strip_prefix('!') {
        Some(allowed) => PathRule::new(dir, allowed, false),
        None => PathRule::new(dir, line, true),
    };
    let rules = content.lines().map(str::trim).filter(|line| !line.is_empty()).map(rule);
    let source = file.display().to_string();
    let rules = rules.collect::<Result<_>>().with_context(|| format!("cannot use {source}"))?;
    Ok(PathRules { source, rules })
}

impl Policies {
    fn load(work_dir: &WorkDir) -> Result<Self> {
        let tiers = [policy_paths(&read_user_settings()?)?, vec![ADMIN_POLICIES.into()]];
        let mut rules = Vec::new();
        for (tier, paths) in tiers.iter().enumerate() {
            for file in paths.iter().flat_map(|path| policy_files(&work_dir.dir.join(path))) {
                let source = file.display().to_string();
                for rule in items(&read_toml(&file)?["rule"]).filter(|it| is_about_reading(it)) {
                    let arguments = Regex::new(text(&rule["argsPattern"]))
                        .with_context(|| format!("cannot use an argsPattern in {source}"))?;
                    let rank = (tier, rule["priority"].as_i64().unwrap_or_default());
                    let forbids = rule["decision"] != "allow";
                    rules.push(Policy { source: source.clone(), arguments, forbids, rank });
                }
            }
        }
        rules.sort_by_key(|rule| (rule.rank, rule.forbids));
        Ok(Self { dir: work_dir.dir.clone(), rules })
    }
}

impl Restriction for Policies {
    /// A policy sees a path as the model wrote it, which may be absolute or relative.
    fn forbidding(&self, path: &Path) -> Option<&str> {
        [path, path.strip_prefix(&self.dir).unwrap_or(path)].into_iter().find_map(|path| {
            let path = json!(path.to_string_lossy());
            let forms = ["", "\0"].map(|mark| format!("{{{mark}\"file_path\":{path}{mark}}}"));
            let applies = |rule: &&Policy| forms.iter().any(|form| rule.arguments.is_match(form));
            self.rules.iter().rfind(applies).filter(|rule| rule.forbids).map(|rule| &*rule.source)
        })
    }
}

fn policy_files(path: &Path) -> Vec<PathBuf> {
    let inside = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_policy = |file: &PathBuf| file.extension().is_some_and(|it| it == "toml");
    inside.chain([path.into()]).filter(is_policy).collect()
}

/// A rule that forbids in any mode counts. A rule that allows counts only if it does so in all modes.
fn is_about_reading(rule: &Value) -> bool {
    let mut tools = items(&rule["toolName"]).chain([&rule["toolName"]]).map(text);
    let is_for_others =
        ["mcpName", "subagent", "toolAnnotations"].iter().any(|it| rule.get(it).is_some());
    tools.any(|tool| ["read_file", "*"].contains(&tool))
        && !is_for_others
        && (rule["decision"] != "allow" || rule.get("modes").is_none())
}
