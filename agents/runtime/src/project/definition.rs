//! Skills, subagents and commands, each of which is a named piece of prose.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use anyhow::{Context, bail, ensure};
use bridge_providers::claude::names::{ARGUMENTS_PLACEHOLDER, GENERAL_SUBAGENT, GUARD_EVENTS};
use regex::Regex;
use serde::Serialize;

use super::front_matter::{self, FrontMatter, List};
use crate::{permissions::Mode, tool_table};

/// Only the fields that the catalogue of skills shows to the model are serialized.
#[derive(Serialize)]
pub(crate) struct Definition {
    pub(crate) name: String,
    pub(crate) description: String,
    tags: Vec<String>,
    #[serde(skip)]
    pub(crate) body: String,
    #[serde(skip)]
    pub(crate) model: Option<String>,
    /// `None` gives a subagent all of its parent's tools.
    #[serde(skip)]
    pub(crate) tools: Option<Vec<String>>,
    #[serde(skip)]
    pub(crate) disallowed_tools: Vec<String>,
    #[serde(skip)]
    pub(crate) mode: Mode,
    #[serde(skip)]
    pub(crate) max_rounds: Option<usize>,
    #[serde(skip)]
    pub(crate) is_for_model: bool,
    #[serde(skip)]
    pub(crate) is_for_user: bool,
    /// A skill's folder, from the project's root.
    #[serde(skip)]
    pub(crate) dir: PathBuf,
}

/// Finds a definition by name, in any case. `kind` is the word for it in the error.
pub(crate) fn find<'a>(
    all: impl IntoIterator<Item = &'a Definition> + Clone,
    kind: &str,
    name: &str,
) -> anyhow::Result<&'a Definition> {
    all.clone().into_iter().find(|it| it.name.eq_ignore_ascii_case(name)).with_context(|| {
        let names: Vec<_> = all.into_iter().map(|it| &it.name).collect();
        format!("there is no {kind} {name}; the project has {names:?}")
    })
}

impl Definition {
    pub(super) fn skill(path: &Path, project: &Path) -> anyhow::Result<Self> {
        let dir = path.parent().unwrap_or(path);
        let mut skill = Self::read(path, dir)?;
        if skill.description.is_empty() {
            skill.description = skill.body.split("\n\n").next().unwrap_or_default().into();
        }
        ensure!(!skill.description.is_empty(), "it has neither a description nor a body");
        Ok(Self { dir: dir.strip_prefix(project)?.into(), ..skill })
    }

    pub(super) fn subagent(path: &Path) -> anyhow::Result<Self> {
        let subagent = Self::read(path, path)?;
        ensure!(!subagent.description.is_empty(), "its front matter has no description");
        Ok(subagent)
    }

    pub(super) fn command(path: &Path) -> anyhow::Result<Self> {
        Ok(Self { name: stem(path), ..Self::read(path, path)? })
    }

    /// Puts the arguments into a command's body, or after the body if that has no placeholder.
    pub(crate) fn with_arguments(&self, arguments: &str) -> String {
        if self.body.contains(ARGUMENTS_PLACEHOLDER) {
            return self.body.replace(ARGUMENTS_PLACEHOLDER, arguments);
        }
        format!("{}\n\n{arguments}", self.body).trim_end().into()
    }

    fn read(path: &Path, named_after: &Path) -> anyhow::Result<Self> {
        let (front, body) = front_matter::read(path)?;
        check_honoured(&front)?;
        let disallowed_tools = front.disallowed_tools.map(tool_names).unwrap_or_default();
        disallowed_tools.iter().try_for_each(|name| tool_table::check_name(name, false))?;
        let description = [front.description, front.when_to_use].map(Option::unwrap_or_default);
        Ok(Self {
            name: front.name.unwrap_or_else(|| stem(named_after)),
            description: description.each_ref().map(|it| it.trim()).join(" ").trim().into(),
            tags: front.tags.map(Vec::from).unwrap_or_default(),
            model: front.model,
            tools: front.tools.map(tool_names),
            disallowed_tools,
            mode: front.permission_mode.unwrap_or_default(),
            max_rounds: front.max_turns,
            is_for_model: front.disable_model_invocation.is_none_or(|it| !it.0),
            is_for_user: front.user_invocable.is_none_or(|it| it.0),
            dir: PathBuf::new(),
            body,
        })
    }
}

/// Fails if a definition is written to run under a restriction that the built-in agent lacks.
fn check_honoured(front: &FrontMatter) -> anyhow::Result<()> {
    let has_hook = |event| front.hooks.as_ref().is_some_and(|hooks| hooks.contains_key(event));
    let is_forked = front.context.as_deref() == Some("fork");
    let key = if GUARD_EVENTS.into_iter().any(has_hook) {
        "hooks"
    } else if front.isolation.is_some() {
        "isolation"
    } else if is_forked && front.agent.as_ref().is_some_and(|it| it != GENERAL_SUBAGENT) {
        "agent"
    } else {
        return Ok(());
    };
    bail!("the built-in agent cannot honour the `{key}` in its front matter")
}

/// Drops the patterns: `Bash(git:*)` means the whole tool, and the rules say what the tool may run.
fn tool_names(list: List) -> Vec<String> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([^\s,()]+)(?:\([^)]*\))?").expect("a valid pattern"));
    NAME.captures_iter(&Vec::from(list).join(",")).map(|found| found[1].into()).collect()
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}
