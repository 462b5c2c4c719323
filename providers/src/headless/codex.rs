//! Holds `codex exec` to a run's limits. Its `--sandbox` would replace the user's permission
//! profile, so the run gets a narrowed copy of that profile instead.

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::{Limits, as_pattern};
use crate::{
    json::text,
    restrictions::codex::{Profile, READ_ONLY, WORKSPACE, users_file},
    settings::{inline_toml, read_toml},
};

const PROFILE: &str = "agent-bridge-worker";
/// It loads that file only in a project that it trusts.
const READ_INSTRUCTIONS: &str = "If the project has an AGENTS.md, read it before you start.";

pub(super) fn arguments(limits: &Limits) -> Result<Vec<String>> {
    let mut overrides = vec![
        ("default_permissions".into(), json!(PROFILE)),
        (format!("permissions.{PROFILE}"), profile(limits)?.0),
    ];
    let config = read_toml(&users_file()?)?;
    let folders = [limits.checkout.folders(), limits.site.folders()].concat();
    let folders: Vec<_> = folders.iter().map(|dir| dir.to_string_lossy().into_owned()).collect();
    let is_distrusted =
        folders.iter().any(|dir| config["projects"][dir]["trust_level"] == "untrusted");
    // Saying so either way also keeps Codex from writing a trust of its own into the user's settings.
    let level = if limits.is_trusted && !is_distrusted { "trusted" } else { "untrusted" };
    let levels = folders.into_iter().map(|dir| (dir, json!({"trust_level": level})));
    overrides.push(("projects".into(), levels.collect::<Map<_, _>>().into()));
    if !limits.is_trusted {
        let instructions =
            format!("{}\n{READ_INSTRUCTIONS}", text(&config["developer_instructions"]));
        overrides.push(("developer_instructions".into(), json!(instructions.trim())));
    }
    // This is its usual policy. In an untrusted project it would ask before every command instead.
    if !limits.is_trusted && !is_distrusted && config.get("approval_policy").is_none() {
        overrides.push(("approval_policy".into(), json!("on-request")));
    }
    let flag =
        |(key, value): (String, Value)| ["-c".into(), format!("{key}={}", inline_toml(&value))];
    Ok(overrides.into_iter().flat_map(flag).collect())
}

fn profile(limits: &Limits) -> Result<Profile> {
    let (of_user, of_project) = (Profile::load(None)?, Profile::load(Some(&limits.checkout))?);
    let mut denials = of_project.entries();
    denials.retain(|(.., access)| access == "deny");
    let may_write = |profile: &Profile| profile.may_write_in(&limits.checkout.dir);
    let is_given = may_write(&of_project) && (limits.is_trusted || may_write(&of_user));
    limits.require_leave_to_edit(is_given, "Codex's sandbox_mode or permission profile")?;

    let mut profile = if limits.is_trusted { of_project } else { of_user };
    if !limits.may_edit() {
        for (path, subpath, _) in profile.entries().iter().filter(|(.., it)| it == "write") {
            profile.set(path, subpath, "read");
        }
        profile.0["network"] = json!({"enabled": false});
        if profile.0["extends"] == WORKSPACE {
            profile.0["extends"] = READ_ONLY.into();
        }
    }
    for (path, subpath, access) in &denials {
        profile.set(path, subpath, access);
    }
    // The sandbox mounts over each path, which it cannot do to a link or inside another mount.
    let real: BTreeSet<PathBuf> =
        limits.hidden.iter().filter_map(|path| path.canonicalize().ok()).collect();
    for path in real.iter().filter(|path| !path.ancestors().skip(1).any(|it| real.contains(it))) {
        profile.set(&as_pattern(path), ".", "deny");
    }
    Ok(profile)
}
