//! Gemini CLI's ignore file, and its policies on reading.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use regex::Regex;
use serde_json::{Value, json};

use super::{PathRule, PathRules, Place};
use crate::{
    Provider,
    json::{items, text},
    settings::{config_dir, read, read_json, read_toml},
};

const ADMIN_POLICIES: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/GeminiCli/policies"
} else if cfg!(windows) {
    r"C:\ProgramData\gemini-cli\policies"
} else {
    "/etc/gemini-cli/policies"
};

/// The rules on `read_file`, of which the last that matches decides.
#[derive(Default)]
pub(super) struct Policies {
    dir: PathBuf,
    rules: Vec<Policy>,
}

struct Policy {
    source: String,
    arguments: Regex,
    forbids: bool,
    /// Its tier, and its priority in that.
    rank: (usize, i64),
}

pub(crate) fn users_settings() -> Result<Value> {
    read_json(&config_dir(Provider::Gemini)?.join("settings.json"))
}

/// The files and folders of policies that `settings` name, or else the usual folder.
pub(crate) fn policy_paths(settings: &Value) -> Result<Vec<PathBuf>> {
    let expand = |path: &str| match path.strip_prefix("~/").zip(env::home_dir()) {
        Some((inner, home)) => home.join(inner),
        None => path.into(),
    };
    let named: Vec<_> = items(&settings["policyPaths"]).map(text).map(expand).collect();
    Ok(if named.is_empty() { vec![config_dir(Provider::Gemini)?.join("policies")] } else { named })
}

pub(super) fn read_rules(place: &Place) -> Result<Vec<PathRules>> {
    let list = |dir: &Path| {
        let file = dir.join(".geminiignore");
        let content = read(&file)?.unwrap_or_default();
        let lines = content.trim_start_matches('\u{feff}').lines().map(str::trim);
        let rules =
            lines.filter(|line| !line.is_empty()).map(|line| match line.strip_prefix('!') {
                Some(allowed) => PathRule::new(dir, allowed, false),
                None => PathRule::new(dir, line, true),
            });
        let source = file.display().to_string();
        let rules = rules.collect::<Result<_>>().with_context(|| format!("cannot use {source}"))?;
        Ok(PathRules { source, rules })
    };
    place.folders().into_iter().map(list).collect()
}

impl Policies {
    pub(super) fn load(place: &Place) -> Result<Self> {
        let tiers = [policy_paths(&users_settings()?)?, vec![ADMIN_POLICIES.into()]];
        let mut rules = Vec::new();
        for (tier, paths) in tiers.iter().enumerate() {
            for file in paths.iter().flat_map(|path| policy_files(&place.dir.join(path))) {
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
        Ok(Self { dir: place.dir.clone(), rules })
    }

    /// A policy sees a path as the model wrote it, which may be whole or from the working folder.
    pub(super) fn forbidding(&self, path: &Path) -> Option<&str> {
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

/// A rule that forbids in any mode counts. One that allows counts only if it does so in all.
fn is_about_reading(rule: &Value) -> bool {
    let mut tools = items(&rule["toolName"]).chain([&rule["toolName"]]).map(text);
    let is_for_others =
        ["mcpName", "subagent", "toolAnnotations"].iter().any(|it| rule.get(it).is_some());
    tools.any(|tool| ["read_file", "*"].contains(&tool))
        && !is_for_others
        && (rule["decision"] != "allow" || rule.get("modes").is_none())
}
