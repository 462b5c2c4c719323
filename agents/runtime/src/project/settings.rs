//! Reads a settings file. A key that only Claude Code understands is ignored, unless the key
//! restricts.

use std::path::Path;

use anyhow::{bail, ensure};
use bridge_providers::claude::names::tool;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::{Project, hook_settings::Hooks, server_lists::ServerLists};
use crate::{
    permissions::{Mode, Purpose, Rule},
    spelling,
};

/// The keys that restrict, whose misspelling must not go unnoticed.
const RESTRICTING_KEYS: [&str; 9] = [
    "permissions",
    "denied_tools",
    "hooks",
    "disableAllHooks",
    "disabledMcpjsonServers",
    "deniedMcpServers",
    "allowedMcpServers",
    "sandbox",
    "skillOverrides",
];

/// Where a settings file comes from, which decides how much of the file counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// The user's own settings for Claude Code, outside the project. Only their rules that deny or ask
    /// count, and the servers and skills that they turn off.
    User,
    /// A settings folder beside the project's chosen one. It can restrict and have hooks, but not
    /// allow.
    OtherFolder,
    ProjectFolder,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Settings {
    #[serde(rename = "allowed_tools")]
    allowed_tools: Vec<String>,
    #[serde(rename = "denied_tools", alias = "disallowedTools")]
    denied_tools: Vec<String>,
    permissions: Permissions,
    #[serde(rename = "allow_private_addresses")]
    allow_private_addresses: Option<bool>,
    hooks: Hooks,
    disable_all_hooks: Option<bool>,
    sandbox: Sandbox,
    skill_overrides: IndexMap<String, String>,
    #[serde(flatten)]
    servers: ServerLists,
    #[serde(flatten)]
    others: IndexMap<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Permissions {
    allow: Vec<String>,
    ask: Vec<String>,
    deny: Vec<String>,
    default_mode: Option<Mode>,
    #[serde(flatten)]
    others: IndexMap<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Sandbox {
    enabled: Option<bool>,
    allow_unsandboxed_commands: Option<bool>,
    fail_if_unavailable: Option<bool>,
}

/// The restrictions that can be imposed only after all the files are read.
#[derive(Default)]
pub(super) struct Restrictions {
    disables_hooks: bool,
    sandbox: Sandbox,
    skill_overrides: IndexMap<String, String>,
    servers: Vec<ServerLists>,
}

impl Settings {
    /// Lists add up. Of a single value, the file that is applied last wins.
    pub(super) fn apply(
        self,
        path: &Path,
        source: Source,
        project: &mut Project,
        restrictions: &mut Restrictions,
    ) -> anyhow::Result<()> {
        self.check_keys()?;
        let Permissions { allow, ask, deny, default_mode, .. } = self.permissions;
        let guard = |text: &String| Rule::parse(text, Purpose::Guard, &project.dir);
        for text in deny.iter().chain(&self.denied_tools) {
            project.rules.deny.push(guard(text)?);
        }
        for text in &ask {
            project.rules.ask.push(guard(text)?);
        }
        restrictions.servers.push(self.servers);
        restrictions.skill_overrides.extend(self.skill_overrides);
        if source == Source::User {
            return Ok(());
        }

        project.mode = default_mode.unwrap_or(project.mode);
        restrictions.disables_hooks = self.disable_all_hooks.unwrap_or(restrictions.disables_hooks);
        restrictions.sandbox.update(self.sandbox);
        self.hooks.add_to(project, path)?;
        if source == Source::OtherFolder {
            return Ok(());
        }

        for text in allow.iter().chain(&self.allowed_tools) {
            // A broken allow rule is no error, because without the rule the agent only asks more
            // often.
            match Rule::parse(text, Purpose::Allow, &project.dir) {
                Ok(rule) => project.rules.allow.push(rule),
                Err(error) => {
                    project.warnings.push(format!("Skipped in {}: {error:#}", path.display()))
                }
            }
        }
        project.allows_private_addresses =
            self.allow_private_addresses.unwrap_or(project.allows_private_addresses);
        Ok(())
    }

    fn check_keys(&self) -> anyhow::Result<()> {
        for key in self.others.keys() {
            spelling::check(key, RESTRICTING_KEYS)?;
            if matches!(&*key.to_lowercase(), "deny" | "ask" | "defaultmode") {
                bail!("`{key}` belongs within `permissions`");
            }
        }
        for (key, value) in &self.permissions.others {
            spelling::check(key, ["allow", "ask", "deny", "defaultMode"])?;
            ensure!(
                !value.is_array() || key == "additionalDirectories",
                "`permissions.{key}` is unknown; the lists of rules are `allow`, `ask` and `deny`"
            );
        }
        Ok(())
    }
}

impl Sandbox {
    fn update(&mut self, newer: Self) {
        self.enabled = newer.enabled.or(self.enabled);
        self.allow_unsandboxed_commands =
            newer.allow_unsandboxed_commands.or(self.allow_unsandboxed_commands);
        self.fail_if_unavailable = newer.fail_if_unavailable.or(self.fail_if_unavailable);
    }

    /// The built-in agent has no sandbox. So if the settings want one, every command asks first, or
    /// is denied if the settings insist.
    fn impose(self, project: &mut Project) -> anyhow::Result<()> {
        if self.enabled != Some(true) {
            return Ok(());
        }
        let mut rule = Rule::parse(tool::BASH[0], Purpose::Guard, &project.dir)?;
        rule.text = "`sandbox` (the built-in agent has none to run commands in)".into();
        if self.allow_unsandboxed_commands == Some(false) || self.fail_if_unavailable == Some(true)
        {
            project.rules.deny.push(rule);
            return Ok(());
        }
        project.rules.ask.push(rule);
        let warning = "The settings want a `sandbox`, which the built-in agent lacks, \
                       so every command asks first.";
        project.warnings.push(warning.into());
        Ok(())
    }
}

impl Restrictions {
    pub(super) fn impose(self, project: &mut Project) -> anyhow::Result<()> {
        if self.disables_hooks {
            project.hooks.clear();
        }
        project.servers.retain(|name, entry| self.servers.iter().all(|it| it.allow(name, entry)));
        for skill in project.skills.iter_mut().chain(&mut project.commands) {
            let setting = self.skill_overrides.get(&skill.name).map(String::as_str);
            skill.is_for_model &= !matches!(setting, Some("off" | "user-invocable-only"));
            skill.is_for_user &= setting != Some("off");
        }

        self.sandbox.impose(project)
    }
}
