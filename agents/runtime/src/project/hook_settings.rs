//! `hooks` in `settings.json`.

use std::path::Path;

use anyhow::{Context, ensure};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::Project;
use crate::{
    hooks::{Hook, Moment, Program},
    permissions::{Purpose, Rule},
    spelling,
};

/// Events at which a hook of Claude Code's can stop the work, and which never happen here.
const MISSING_GUARDS: [&str; 2] = ["PostToolBatch", "UserPromptExpansion"];

#[derive(Default, Deserialize)]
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
        for (event, groups) in self.0 {
            let Ok(moment) = serde_json::from_value::<Moment>(event.as_str().into()) else {
                spelling::check(&event, ["PreToolUse", "PermissionRequest", "UserPromptSubmit"])?;
                ensure!(
                    groups.is_empty() || !project.is_trusted || !MISSING_GUARDS.contains(&&*event),
                    "its {event} hooks may be guards, and the built-in agent cannot run them"
                );
                continue;
            };
            for Group { matcher, hooks, others } in groups {
                others.keys().try_for_each(|key| spelling::check(key, ["matcher"]))?;
                for handler in hooks {
                    let hook = handler.hook(moment, matcher.as_deref(), path, &project.dir)?;
                    match &hook.program {
                        Program::Unsupported(kind) if !moment.is_guard() => {
                            project.warnings.push(format!(
                                "Skipped a {event} hook of {}: {kind} hooks are not run.",
                                path.display()
                            ))
                        }
                        _ if project.hooks.iter().any(|it| it.is_same_as(&hook)) => {}
                        _ => project.hooks.push(hook),
                    }
                }
            }
        }
        Ok(())
    }
}

impl Handler {
    fn hook(
        self,
        moment: Moment,
        matcher: Option<&str>,
        path: &Path,
        project: &Path,
    ) -> anyhow::Result<Hook> {
        self.others.keys().try_for_each(|key| spelling::check(key, ["args", "if", "command"]))?;
        let program = match self.r#type.filter(|kind| kind != "command") {
            Some(kind) => Program::Unsupported(kind),
            None => {
                let command =
                    self.command.with_context(|| format!("a {moment:?} hook has no command"))?;
                match (self.args, self.shell.filter(|shell| shell != "bash")) {
                    (Some(args), _) => Program::Exec(command, args),
                    (None, Some(shell)) => Program::Unsupported(shell),
                    (None, None) => Program::Shell(command),
                }
            }
        };
        let mut hook = Hook::new(moment, matcher, program, self.timeout, path.into())?;
        hook.filter = self.r#if.map(|it| Rule::parse(&it, Purpose::Filter, project)).transpose()?;
        hook.has_say = !self.r#async && !self.async_rewake;
        Ok(hook)
    }
}
