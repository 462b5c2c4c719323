//! Codex's permission profile, from whichever of its two syntaxes the settings use.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::settings::config_file;
use crate::{
    json::{items, members, text},
    restrictions::{PathRule, PathRules, ReadRules, WorkDir},
    settings::read_toml,
};

pub(super) const READ_ONLY: &str = ":read-only";
pub(super) const WORKSPACE: &str = ":workspace";
const WORKSPACE_ROOTS: &str = ":workspace_roots";
/// The temporary folders, each with the older syntax's option that makes it read-only.
const TEMPORARY: [(&str, &str); 2] =
    [(":tmpdir", "exclude_tmpdir_env_var"), (":slash_tmp", "exclude_slash_tmp")];
/// A longer chain of `extends` is a circle.
const MAX_PARENTS: usize = 32;

/// A profile with its parents merged in. It extends a built-in profile, or none.
pub(super) struct Profile(pub(super) Value);

impl Profile {
    /// Loads the user's profile, or the profile that holds in `project` if Codex trusts that project.
    pub(super) fn load(project: Option<&WorkDir>) -> Result<Self> {
        let folders = project.map(WorkDir::folders).unwrap_or_default();
        let of_project = folders.iter().map(|dir| dir.join(".codex/config.toml"));
        let (mut config, mut name) = (json!({}), None);
        for file in ["/etc/codex/config.toml".into(), config_file()?].into_iter().chain(of_project)
        {
            let layer = read_toml(&file)?;
            if let Some(chosen) = layer["default_permissions"].as_str() {
                name = Some(chosen.to_owned());
            } else if layer.get("sandbox_mode").is_some() {
                name = None;
            }
            merge(&mut config, &layer);
        }
        let mut profile = match name {
            Some(name) => flatten(&config["permissions"], &name)?,
            None => from_sandbox_mode(&config),
        };
        if profile["extends"] == WORKSPACE {
            let mut granted = json!({"filesystem": {WORKSPACE_ROOTS: {".": "write"}}});
            for (path, _) in TEMPORARY {
                granted["filesystem"][path] = "write".into();
            }
            merge(&mut granted, &profile);
            profile = granted;
        }
        Ok(Self(profile))
    }

    /// The path, the subpath and the access of each entry on the file system.
    pub(super) fn entries(&self) -> Vec<(String, String, String)> {
        let mut entries = Vec::new();
        for (path, value) in members(&self.0["filesystem"]) {
            let own = value.as_str().map(|access| (".", access));
            let nested = members(value).map(|(subpath, access)| (&**subpath, text(access)));
            for (subpath, access) in own.into_iter().chain(nested) {
                let access = if access == "none" { "deny" } else { access };
                entries.push((path.clone(), subpath.into(), access.into()));
            }
        }
        entries
    }

    pub(super) fn set(&mut self, path: &str, subpath: &str, access: &str) {
        let entry = if subpath == "." { json!(access) } else { json!({subpath: access}) };
        merge(&mut self.0, &json!({"filesystem": {path: entry}}));
    }

    pub(super) fn may_write_in(&self, dir: &Path) -> bool {
        self.entries().iter().any(|(path, _, access)| {
            access == "write"
                && base_of(path, dir).is_some_and(|it| it.starts_with(dir) || dir.starts_with(it))
        })
    }
}

pub(super) fn read_rules(work_dir: &WorkDir) -> Result<ReadRules> {
    let mut all = ReadRules::default();
    // A project's profile can add to what the user's forbids, and cannot lift any of it.
    for project in [None, Some(work_dir)] {
        all.add(path_rules(&Profile::load(project)?, &work_dir.dir)?);
    }
    Ok(all)
}

fn path_rules(profile: &Profile, dir: &Path) -> Result<PathRules> {
    let mut rules = Vec::new();
    for (path, subpath, access) in profile.entries() {
        let Some(base) = base_of(&path, dir) else { continue };
        let forbids = access == "deny";
        rules.push(if path.starts_with(':') {
            PathRule::anchored(&base, &subpath, forbids)?
        } else {
            PathRule::anchored("/".as_ref(), &format!("{}/{subpath}", base.display()), forbids)?
        });
    }
    // The most specific path decides, and a glob that denies beats them all.
    rules.sort_by_key(|it| {
        (it.forbids && it.pattern.is_some(), it.base.components().count(), it.forbids)
    });
    Ok(PathRules { source: "Codex's permission profile".into(), rules })
}

/// The folder that a profile's `path` stands for when Codex works in `dir`.
fn base_of(path: &str, dir: &Path) -> Option<PathBuf> {
    match path {
        WORKSPACE_ROOTS | ":project_roots" => Some(dir.into()),
        ":root" => Some("/".into()),
        _ if path.starts_with(':') => None,
        _ => match path.strip_prefix('~') {
            Some(in_home) => Some(env::home_dir()?.join(in_home.trim_start_matches('/'))),
            None => Some(path.into()),
        },
    }
}

/// Merges the profile `name` with the profiles that it extends.
fn flatten(profiles: &Value, name: &str) -> Result<Value> {
    let (mut chain, mut next) = (Vec::new(), Some(name));
    while let Some(name) = next.filter(|name| !name.starts_with(':')) {
        ensure!(chain.len() < MAX_PARENTS, "Codex's permission profile {name:?} extends itself");
        let profile = (profiles.get(name).filter(|it| it.is_object())).with_context(|| {
            format!("Codex's settings name the permission profile {name:?}, and do not define it")
        })?;
        chain.push(profile);
        next = profile["extends"].as_str();
    }
    let mut flat = json!({});
    chain.iter().rev().for_each(|profile| merge(&mut flat, profile));
    // An unattended run always has a sandbox.
    flat["extends"] = json!(next.map(|base| if base == READ_ONLY { READ_ONLY } else { WORKSPACE }));
    Ok(flat)
}

/// Translates the older syntax.
fn from_sandbox_mode(config: &Value) -> Value {
    if config["sandbox_mode"] == "read-only" {
        return json!({"extends": READ_ONLY});
    }
    let options = &config["sandbox_workspace_write"];
    let network = json!({"enabled": options["network_access"] == true});
    let mut profile = json!({"extends": WORKSPACE, "network": network});
    for root in items(&options["writable_roots"]) {
        profile["filesystem"][text(root)] = "write".into();
    }
    for (path, _) in TEMPORARY.iter().filter(|(_, exclusion)| options[exclusion] == true) {
        profile["filesystem"][path] = "read".into();
    }
    profile
}

/// A path's access is short for a table with the subpath `.`, so the two forms merge.
fn merge(base: &mut Value, layer: &Value) {
    match (&mut *base, layer) {
        (Value::Object(base), Value::Object(layer)) => {
            for (name, value) in layer {
                merge(base.entry(name).or_insert(Value::Null), value);
            }
        }
        (Value::Object(base), Value::String(_)) => _ = base.insert(".".into(), layer.clone()),
        (Value::String(access), Value::Object(_)) => {
            *base = json!({".": access});
            merge(base, layer);
        }
        _ => *base = layer.clone(),
    }
}
