//! Reads the hooks that a settings file declares.

use std::path::Path;

use anyhow::{Context, ensure};
use bridge_providers::claude::names::{GUARD_EVENTS, UNSUPPORTED_GUARD_EVENTS};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::Project;
use crate::{
    hooks::{Hook, HookEvent, Program},
    permissions::{Purpose, Rule},
    spelling,
};

#[derive(Default, Deserialize)]
/// The groups of hooks, by the name of their event.
pub(super) struct Hooks(IndexMap<String, Vec<Group>>);

#[derive(Deserialize)]
struct Group {
    matcher: Option<String>,
    hooks: Vec<Handler>,
    #[serde(flatten)]
    others: IndexMap<String, Value>,
}

#[derive(Deserialize)]
struct Handler {
    r#type: Option<String>,
    command: Option<String>,
    args: Option<Vec<String>>,
    shell: Option<String>,
    r#if: Option<String>,
    timeout: Option<f64>,
    #[serde(default)]
    r#async: bool,
    #[serde(default, rename = "asyncRewake")]
    async_rewake: bool,
    #[serde(flatten)]
    others: IndexMap<String, Value>,
}

impl Hooks {
    pub(super) fn add_to(self, project: &mut Project, path: &Path) -> anyhow::Result<()> {
        for (name, groups) in self.0 {
            let Ok(event) = serde_json::from_value::<HookEvent>(name.as_str().into()) else {
                spelling::check(&name, GUARD_EVENTS)?;
                let may_guard = !groups.is_empty() && UNSUPPORTED_GUARD_EVENTS.contains(&&*name);
                ensure!(
                    !may_guard || !project.is_trusted,
                    "its {name} hooks may be guards, and the built-in agent cannot run them"
                );
                continue;
            };
            for group in groups {
                group.add_to(project, event, path)?;
            }
        }
        Ok(())
    }
}

impl Group {
    fn add_to(self, project: &mut Project, event: HookEvent, path: &Path) -> anyhow::Result<()> {
        self.others.keys().try_for_each(|key| spelling::check(key, ["matcher"]))?;
        for handler in self.hooks {
            let hook = handler.into_hook(event, self.matcher.as_deref(), path, &project.dir)?;
            // A guard that cannot be run is kept, and then blocks all that it guards.
            if let Program::Unsupported(kind) = &hook.program
                && !event.is_guard()
            {
                let path = path.display();
                project
                    .warnings
                    .push(format!("Skipped a {event} hook of {path}: {kind} hooks are not run."));
            } else if !project.hooks.iter().any(|known| known.is_same_as(&hook)) {
                project.hooks.push(hook);
            }
        }
        Ok(())
    }
}

impl Handler {
    fn into_hook(
        self,
        event: HookEvent,
        matcher: Option<&str>,
        path: &Path,
        project: &Path,
    ) -> anyhow::Result<Hook> {
        self.others.keys().try_for_each(|key| spelling::check(key, ["args", "if", "command"]))?;
        let program = self.program().with_context(|| format!("a {event} hook has no command"))?;
        let mut hook = Hook::new(event, matcher, program, self.timeout, path.into())?;
        hook.filter = self.r#if.map(|it| Rule::parse(&it, Purpose::Filter, project)).transpose()?;
        hook.is_background = self.r#async || self.async_rewake;
        Ok(hook)
    }

    fn program(&self) -> Option<Program> {
        if let Some(kind) = self.r#type.clone().filter(|kind| kind != "command") {
            return Some(Program::Unsupported(kind));
        }
        let command = self.command.clone()?;
        if let Some(args) = self.args.clone() {
            return Some(Program::Exec(command, args));
        }
        Some(match self.shell.clone().filter(|shell| shell != "bash") {
            Some(shell) => Program::Unsupported(shell),
            None => Program::Shell(command),
        })
    }
}
