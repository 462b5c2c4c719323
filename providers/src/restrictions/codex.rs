//! Codex's permission profile, from whichever of its two syntaxes the settings use.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{PathRule, PathRules, Place};
use crate::{
    Provider,
    json::{items, members, text},
    settings::{config_dir, read_toml},
};

pub(crate) const READ_ONLY: &str = ":read-only";
pub(crate) const WORKSPACE: &str = ":workspace";
const WORKSPACE_ROOTS: &str = ":workspace_roots";
const TEMPORARY: [(&str, &str); 2] =
    [(":tmpdir", "exclude_tmpdir_env_var"), (":slash_tmp", "exclude_slash_tmp")];
/// A longer chain of `extends` is a circle.
const PARENTS: usize = 32;

/// A profile with its parents merged in. It extends a built-in one, or none.
pub(crate) struct Profile(pub(crate) Value);

pub(crate) fn users_file() -> Result<PathBuf> {
    Ok(config_dir(Provider::Codex)?.join("config.toml"))
}

impl Profile {
    /// The user's, or with `project` the one that holds there if Codex trusts it.
    pub(crate) fn load(project: Option<&Place>) -> Result<Self> {
        let folders = project.map(Place::folders).unwrap_or_default();
        let of_project = folders.iter().map(|dir| dir.join(".codex/config.toml"));
        let (mut config, mut name) = (json!({}), None);
        for file in ["/etc/codex/config.toml".into(), users_file()?].into_iter().chain(of_project) {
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

    /// Each as its path, its subpath and its access.
    pub(crate) fn entries(&self) -> Vec<(String, String, String)> {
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

    pub(crate) fn set(&mut self, path: &str, subpath: &str, access: &str) {
        let entry = if subpath == "." { json!(access) } else { json!({subpath: access}) };
        merge(&mut self.0, &json!({"filesystem": {path: entry}}));
    }

    pub(crate) fn may_write_in(&self, dir: &Path) -> bool {
        self.entries().iter().any(|(path, _, access)| {
            access == "write"
                && base_of(path, dir).is_some_and(|it| it.starts_with(dir) || dir.starts_with(it))
        })
    }
}

pub(super) fn read_rules(place: &Place) -> Result<Vec<PathRules>> {
    // A project's profile can add to what the user's forbids, and cannot lift any of it.
    let list = |project| {
        let mut rules = Vec::new();
        for (path, subpath, access) in Profile::load(project)?.entries() {
            let Some(base) = base_of(&path, &place.dir) else { continue };
            let (base, pattern) = match path.starts_with(':') {
                true => (base, subpath),
                false => ("/".into(), format!("{}/{subpath}", base.display())),
            };
            rules.push(PathRule::anchored(&base, &pattern, access == "deny")?);
        }
        // The most specific path decides, and a glob that denies beats them all.
        rules.sort_by_key(|it| {
            (it.forbids && it.pattern.is_some(), it.base.components().count(), it.forbids)
        });
        Ok(PathRules { source: "Codex's permission profile".into(), rules })
    };
    [None, Some(place)].into_iter().map(list).collect()
}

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

fn flatten(profiles: &Value, name: &str) -> Result<Value> {
    let (mut chain, mut next) = (Vec::new(), Some(name));
    while let Some(name) = next.filter(|name| !name.starts_with(':')) {
        ensure!(chain.len() < PARENTS, "Codex's permission profile {name:?} extends itself");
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
