//! Claude Code's `deny` and `ask` rules.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::Value;

use super::{PathRule, PathRules, Place};
use crate::{
    Provider,
    json::items,
    settings::{config_dir, read_json},
};

const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};

pub(crate) struct Settings {
    pub(crate) file: PathBuf,
    /// Where a rule's path starts if it begins with one slash.
    pub(crate) anchor: PathBuf,
    pub(crate) permissions: Value,
}

impl Settings {
    pub(crate) fn of_user() -> Result<Self> {
        let dir = config_dir(Provider::Claude)?;
        Self::read(dir.join("settings.json"), &dir)
    }

    /// `folders` are the names under which a project keeps settings. Later ones take precedence.
    pub(crate) fn of_project(place: &Place, folders: &[&str]) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for dir in place.folders() {
            for folder in folders {
                for name in ["settings.json", "settings.local.json"] {
                    all.push(Self::read(dir.join(folder).join(name), dir)?);
                }
            }
        }
        Ok(all)
    }

    pub(crate) fn rules(&self, list: &str) -> impl Iterator<Item = &str> {
        items(&self.permissions[list]).filter_map(Value::as_str)
    }

    fn read(file: PathBuf, anchor: &Path) -> Result<Self> {
        let permissions = read_json(&file)?["permissions"].clone();
        Ok(Self { file, anchor: anchor.into(), permissions })
    }
}

/// Our tools cannot ask, so a file that needs a person's consent is forbidden too.
pub(super) fn read_rules(place: &Place, folders: &[&str]) -> Result<Vec<PathRules>> {
    let managed = Settings::read(Path::new(MANAGED).join("managed-settings.json"), &place.root)?;
    let mut lists = Vec::new();
    for settings in
        [managed, Settings::of_user()?].into_iter().chain(Settings::of_project(place, folders)?)
    {
        let source = settings.file.display().to_string();
        for list in ["deny", "ask"] {
            let paths = settings.rules(list).filter_map(path_to_read);
            let rules =
                paths.map(|path| rule(path, &settings.anchor, place)).collect::<Result<_>>();
            let rules = rules.with_context(|| format!("cannot use the rules in {source}"))?;
            lists.push(PathRules { source: source.clone(), rules });
        }
    }
    Ok(lists)
}

fn path_to_read(rule: &str) -> Option<&str> {
    let (tool, path) = rule.trim().split_once('(').unwrap_or((rule.trim(), "//)"));
    path.strip_suffix(')').filter(|_| ["Read", "read_file"].contains(&tool))
}

fn rule(path: &str, anchor: &Path, place: &Place) -> Result<PathRule> {
    if let Some(absolute) = path.strip_prefix("//") {
        return PathRule::anchored("/".as_ref(), absolute, true);
    }
    if let Some(in_home) = path.strip_prefix("~/") {
        let home = env::home_dir().context("there is no home directory")?;
        return PathRule::anchored(&home, in_home, true);
    }
    if path.starts_with('/') {
        return PathRule::anchored(anchor, path, true);
    }
    if path.starts_with("../") {
        return PathRule::anchored(&place.dir, path, true);
    }
    // It holds at any depth, because the conversation can change its directory.
    let (path, forbids) = path.strip_prefix('!').map_or((path, true), |allowed| (allowed, false));
    PathRule::new(&place.root, &format!("**/{}", path.trim_start_matches("./")), forbids)
}
