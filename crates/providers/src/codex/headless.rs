//! Runs `codex app-server`, and holds it to a run's limits. Its `--sandbox` would replace the user's
//! permission profile, so the run gets a narrowed copy of that profile instead.

use std::{collections::BTreeSet, env, path::PathBuf};

use anyhow::Result;
use serde_json::{Map, Value, json};
use tokio::process::Command;

use super::{
    Codex,
    app_server::AppServer,
    restrictions::{Profile, READ_ONLY, WORKSPACE},
    settings::config_file,
};
use crate::{
    SERVER_NAME,
    driver::Session,
    headless::{Headless, Launch, Limits, SignInProbe, as_pattern},
    json::text,
    settings::{read_toml, toml},
};

const PROFILE: &str = "agent-bridge-worker";
/// Codex loads AGENTS.md only in a project that it trusts.
const READ_INSTRUCTIONS: &str = "If the project has an AGENTS.md, read it before you start.";

impl Headless for Codex {
    fn resume_flag(&self) -> &'static str {
        "resume"
    }

    fn sign_in_arguments(&self) -> &'static [&'static str] {
        &["login"]
    }

    /// Codex also says "Not logged in" where it has a key in a variable, or another vendor's model.
    fn sign_in_probe(&self) -> Option<SignInProbe> {
        let config = read_toml(&config_file().ok()?).ok()?;
        let has_key =
            ["CODEX_API_KEY", "OPENAI_API_KEY"].iter().any(|it| env::var_os(it).is_some());
        let needs_login =
            !has_key && config["model_provider"].is_null() && config["profile"].is_null();
        needs_login.then_some(SignInProbe {
            arguments: ["login", "status"],
            says_signed_out: |output| {
                String::from_utf8_lossy(&output.stderr).contains("Not logged in")
            },
        })
    }

    fn check(&self, limits: &Limits) -> Result<()> {
        limit_arguments(limits).map(drop)
    }

    fn prepare(&self, command: &mut Command, launch: &Launch) -> Result<Session> {
        // A server that is given to a thread is lost when the thread is resumed, so it is given to the process.
        let server = json!({
            "command": launch.proxy.to_string_lossy(),
            "env_vars": launch.proxy_variables.iter().map(|(name, _)| *name).collect::<Value>(),
            "default_tools_approval_mode": "approve",
        });
        command
            .args([
                "app-server",
                "-c",
                &format!("mcp_servers.{SERVER_NAME}={}", toml::inline(&server)),
            ])
            .args(limit_arguments(&launch.limits)?);
        let thread = json!({
            "cwd": launch.limits.work_dir.dir.to_string_lossy(),
            "model": launch.model,
            "permissions": PROFILE,
            "approvalPolicy": approval_policy(&launch.limits)?,
            // Otherwise the user's settings may have a model answer in a person's place.
            "approvalsReviewer": "user",
        });
        Ok(Session::new(AppServer::new(thread, launch)))
    }
}

/// `on-request` is Codex's usual policy. The stricter `untrusted` asks before nearly every command,
/// and holds if the user has chosen it.
fn approval_policy(limits: &Limits) -> Result<&'static str> {
    let config = read_toml(&config_file()?)?;
    let is_strict = config["approval_policy"] == "untrusted" || is_distrusted(&config, limits);
    Ok(if is_strict { "untrusted" } else { "on-request" })
}

/// Whether the user has told Codex not to trust the project.
fn is_distrusted(config: &Value, limits: &Limits) -> bool {
    folders(limits).iter().any(|dir| config["projects"][dir]["trust_level"] == "untrusted")
}

fn folders(limits: &Limits) -> Vec<String> {
    let folders = [limits.checkout.folders(), limits.work_dir.folders()].concat();
    folders.iter().map(|dir| dir.to_string_lossy().into_owned()).collect()
}

fn limit_arguments(limits: &Limits) -> Result<Vec<String>> {
    let mut overrides = vec![
        ("default_permissions".into(), json!(PROFILE)),
        (format!("permissions.{PROFILE}"), profile(limits)?.0),
        // A login shell may set the PATH anew, and the run would lose the `git` that guards the user's checkout.
        ("allow_login_shell".into(), json!(false)),
    ];
    let config = read_toml(&config_file()?)?;
    // Stating the level either way also keeps Codex from writing one into the user's settings.
    let level =
        if limits.is_trusted && !is_distrusted(&config, limits) { "trusted" } else { "untrusted" };
    let levels = folders(limits).into_iter().map(|dir| (dir, json!({"trust_level": level})));
    overrides.push(("projects".into(), levels.collect::<Map<_, _>>().into()));
    if !limits.is_trusted {
        let instructions =
            format!("{}\n{READ_INSTRUCTIONS}", text(&config["developer_instructions"]));
        overrides.push(("developer_instructions".into(), json!(instructions.trim())));
    }
    let flag =
        |(key, value): (String, Value)| ["-c".into(), format!("{key}={}", toml::inline(&value))];
    Ok(overrides.into_iter().flat_map(flag).collect())
}

fn profile(limits: &Limits) -> Result<Profile> {
    let (of_user, of_project) = (Profile::load(None)?, Profile::load(Some(&limits.checkout))?);
    let mut denials = of_project.entries();
    denials.retain(|(.., access)| access == "deny");
    let may_write = |profile: &Profile| profile.may_write_in(&limits.checkout.dir);
    let allows_edits = may_write(&of_project) && (limits.is_trusted || may_write(&of_user));
    limits.check_edits("Codex's sandbox_mode or permission profile", allows_edits)?;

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
        limits.hidden.iter().filter_map(|path| bridge_disk::canonical(path).ok()).collect();
    for path in real.iter().filter(|path| !path.ancestors().skip(1).any(|it| real.contains(it))) {
        profile.set(&as_pattern(path), ".", "deny");
    }
    Ok(profile)
}
