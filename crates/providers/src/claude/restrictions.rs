//! Claude Code's `deny` and `ask` rules.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::settings::{PROJECT_FOLDER, config_dir};
use crate::{
    json::items,
    restrictions::{PathRule, PathRules, ReadRules, WorkDir},
    settings::{home_dir, read_json},
};

/// The folder of the settings that an administrator imposes.
const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};

/// The permissions in one settings file.
pub(super) struct Settings {
    pub(super) file: PathBuf,
    /// Where a rule's path starts if it begins with one slash.
    pub(super) anchor: PathBuf,
    pub(super) permissions: Value,
}

impl Settings {
    pub(super) fn of_user() -> Result<Self> {
        let dir = config_dir()?;
        Self::read(dir.join("settings.json"), &dir)
    }

    /// `folders` are the names under which a project keeps settings. Later files take precedence.
    pub(super) fn of_project(work_dir: &WorkDir, folders: &[&str]) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for dir in work_dir.folders() {
            for folder in folders {
                for name in ["settings.json", "settings.local.json"] {
                    all.push(Self::read(dir.join(folder).join(name), dir)?);
                }
            }
        }
        Ok(all)
    }

    pub(super) fn rules(&self, list: &str) -> impl Iterator<Item = &str> {
        items(&self.permissions[list]).filter_map(Value::as_str)
    }

    fn read(file: PathBuf, anchor: &Path) -> Result<Self> {
        let permissions = read_json(&file)?["permissions"].clone();
        Ok(Self { file, anchor: anchor.into(), permissions })
    }
}

pub(super) fn read_rules(work_dir: &WorkDir) -> Result<ReadRules> {
    load(work_dir, &[PROJECT_FOLDER])
}

/// The built-in agent obeys Claude Code's rules, and rules of the same format in a folder of its own.
pub(crate) fn built_in_agents_read_rules(work_dir: &WorkDir) -> Result<ReadRules> {
    load(work_dir, &[PROJECT_FOLDER, ".agent-bridge"])
}

fn load(work_dir: &WorkDir, folders: &[&str]) -> Result<ReadRules> {
    let managed = Settings::read(Path::new(MANAGED).join("managed-settings.json"), &work_dir.root)?;
    let mut sources = vec![managed, Settings::of_user()?];
    sources.extend(Settings::of_project(work_dir, folders)?);

    let mut all = ReadRules::default();
    for settings in sources {
        let source = settings.file.display().to_string();
        // Our tools cannot ask, so a file that needs a person's consent is forbidden too.
        for list in ["deny", "ask"] {
            let paths = settings.rules(list).filter_map(path_to_read);
            let rules =
                paths.map(|path| rule(path, &settings.anchor, work_dir)).collect::<Result<_>>();
            let rules = rules.with_context(|| format!("cannot use the rules in {source}"))?;
            all.add(PathRules { source: source.clone(), rules });
        }
    }
    Ok(all)
}

/// The path in a rule on reading. A rule without a path covers every file.
fn path_to_read(rule: &str) -> Option<&str> {
    let (tool, path) = rule.trim().split_once('(').unwrap_or((rule.trim(), "//)"));
    path.strip_suffix(')').filter(|_| ["Read", "read_file"].contains(&tool))
}

fn rule(path: &str, anchor: &Path, work_dir: &WorkDir) -> Result<PathRule> {
    if let Some(absolute) = path.strip_prefix("//") {
        return PathRule::anchored("/".as_ref(), absolute, true);
    }
    if let Some(in_home) = path.strip_prefix("~/") {
        return PathRule::anchored(&home_dir()?, in_home, true);
    }
    if path.starts_with('/') {
        return PathRule::anchored(anchor, path, true);
    }
    if path.starts_with("../") {
        return PathRule::anchored(&work_dir.dir, path, true);
    }
    // A relative rule holds at any depth, because the conversation can change its directory.
    let (path, forbids) = path.strip_prefix('!').map_or((path, true), |allowed| (allowed, false));
    PathRule::new(&work_dir.root, &format!("**/{}", path.trim_start_matches("./")), forbids)
}
