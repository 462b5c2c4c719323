//! What a project says to the agent, in its own folder or in Claude Code's.

pub(crate) mod definition;
mod front_matter;
mod hook_files;
mod hook_settings;
mod server_lists;
mod settings;
pub(crate) mod trust;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow};
use indexmap::IndexMap;
use serde_json::Value;

use self::{
    definition::Definition,
    settings::{Limits, Settings, Source},
    trust::Trust,
};
use crate::{
    Config,
    hooks::Hook,
    permissions::{Mode, Rules},
    text,
};

pub(crate) const FOLDERS: [&str; 3] = [".agent-bridge", ".ccserver", ".claude"];

#[derive(Default)]
pub(crate) struct Project {
    pub(crate) dir: PathBuf,
    /// It need not exist.
    pub(crate) folder: PathBuf,
    pub(crate) rules: Rules,
    pub(crate) mode: Mode,
    pub(crate) allows_private_addresses: bool,
    pub(crate) skills: Vec<Definition>,
    pub(crate) subagents: Vec<Definition>,
    pub(crate) commands: Vec<Definition>,
    pub(crate) hooks: Vec<Hook>,
    /// The entries of `.mcp.json`.
    pub(crate) servers: IndexMap<String, Value>,
    /// What was skipped, and why.
    pub(crate) warnings: Vec<String>,
    is_trusted: bool,
}

impl Project {
    /// Without what needs trust, unless the user has given it.
    pub(crate) fn load(dir: &Path, config: &Config) -> anyhow::Result<Self> {
        let is_trusted = Trust::of(dir, &config.data_dir).is_given()?;
        let mut project = Self::read_with(dir, is_trusted, config.claude_settings.as_deref())?;
        if let Some(powers) = project.powers().filter(|_| !is_trusted) {
            project.warnings.push(format!(
                "This project is not trusted, so its {powers} are not used, and a call that a hook guards asks first. Pass --trust once to use them."
            ));
            // A guard that may not run cannot say no, so the person is asked in its place.
            project.hooks.retain_mut(Hook::ask_instead);
            project.servers.clear();
            project.rules.allow.clear();
            project.allows_private_addresses = false;
        }
        Ok(project)
    }

    fn read(dir: &Path, is_trusted: bool) -> anyhow::Result<Self> {
        Self::read_with(dir, is_trusted, None)
    }

    fn read_with(
        dir: &Path,
        is_trusted: bool,
        user_settings: Option<&Path>,
    ) -> anyhow::Result<Self> {
        let folder = folder(dir);
        let mut project =
            Self { dir: dir.into(), folder: folder.clone(), is_trusted, ..Self::default() };

        let mut files: Vec<_> =
            user_settings.map(|it| (it.into(), Source::User)).into_iter().collect();
        // Claude Code keeps the local file at the top of the repository, wherever it is started.
        let top = dir.ancestors().find(|it| it.join(".git").exists()).filter(|top| *top != dir);
        files.extend(top.map(|top| (top.join(".claude/settings.local.json"), Source::User)));
        for place in FOLDERS.iter().rev().map(|name| dir.join(name)) {
            let source = if place == folder { Source::ProjectFolder } else { Source::OtherFolder };
            files.extend(
                ["settings.json", "settings.local.json"].map(|it| (place.join(it), source)),
            );
        }
        let mut limits = Limits::default();
        for (path, source) in files {
            let applied = json_file(&path)
                .and_then(|it: Settings| it.apply(&path, source, &mut project, &mut limits));
            applied.with_context(|| format!("cannot use {}", path.display()))?;
        }
        let within = |name| entries(&folder.join(name));
        let skills = within("skills").into_iter().map(|dir| dir.join("SKILL.md"));
        project.skills = project.gather(skills, |path| Definition::skill(path, dir));
        project.subagents = project.gather(markdown(&folder.join("agents")), Definition::subagent);
        project.commands = project.gather(markdown(&folder.join("commands")), Definition::command);
        let hook_files = within("hooks").into_iter().map(|dir| dir.join("HOOK.md"));
        let hooks = project.gather(hook_files, hook_files::read);
        project.hooks.extend(hooks.into_iter().flatten());
        let servers = project.gather([dir.join(".mcp.json")], json_file::<McpFile>);
        project.servers = servers.into_iter().flat_map(|file| file.mcp_servers).collect();
        limits.impose(&mut project)?;
        Ok(project)
    }

    /// What a person can call as `/name`.
    pub(crate) fn slash_commands(&self) -> impl Iterator<Item = &Definition> {
        self.commands.iter().chain(&self.skills).filter(|it| it.is_for_user)
    }

    /// What the model is told of, and may load.
    pub(crate) fn offered_skills(&self) -> Vec<&Definition> {
        self.skills.iter().filter(|it| it.is_for_model).collect()
    }

    /// Whether a hook or an MCP server names this file, whose path is from the root.
    pub(crate) fn runs(&self, file: &Path) -> bool {
        let of_hooks = self.hooks.iter().flat_map(|hook| hook.program.words());
        let of_servers = self.servers.values().flat_map(server_lists::command_line);
        let mut words = of_hooks.chain(of_servers).flat_map(|text| {
            text.split([' ', '\n', '"', '\'', ';', '|', '&', '(', ')']).chain([text])
        });
        words.any(|word| Path::new(word).ends_with(file))
    }

    /// Reads those of the files that exist, and warns of those that are broken.
    fn gather<T>(
        &mut self,
        paths: impl IntoIterator<Item = PathBuf>,
        read: impl Fn(&Path) -> anyhow::Result<T>,
    ) -> Vec<T> {
        let read = |path: PathBuf| {
            let real = path.canonicalize().unwrap_or_default();
            let outcome = match real.strip_prefix(&self.dir) {
                Ok(inside)
                    if inside != path.strip_prefix(&self.dir).unwrap_or(&path)
                        && self.rules.withholds(inside) =>
                {
                    Err(anyhow!("it links to {}, which is not read unasked", inside.display()))
                }
                Err(_) if !self.is_trusted => {
                    Err(anyhow!("it links to outside the project, which needs --trust"))
                }
                _ => read(&path),
            };
            let warn = |error| self.warnings.push(format!("Skipped {}: {error:#}", path.display()));
            outcome.map_err(warn).ok()
        };
        paths.into_iter().filter(|path| path.is_file()).filter_map(read).collect()
    }

    /// What it has that needs trust, in words.
    fn powers(&self) -> Option<String> {
        let allows = self.allows_private_addresses || !self.rules.allow.is_empty();
        let powers = [
            ("hooks", !self.hooks.is_empty()),
            ("MCP servers", !self.servers.is_empty()),
            ("allow rules", allows),
        ];
        let names: Vec<_> =
            powers.into_iter().filter_map(|(name, has)| has.then_some(name)).collect();
        Some(match names.split_last()? {
            (only, []) => (*only).into(),
            (last, others) => format!("{} and {last}", others.join(", ")),
        })
    }
}

#[derive(Default, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct McpFile {
    mcp_servers: IndexMap<String, Value>,
}

pub(crate) fn folder(project: &Path) -> PathBuf {
    let found = FOLDERS.iter().map(|name| project.join(name)).find(|folder| folder.is_dir());
    found.unwrap_or_else(|| project.join(FOLDERS[0]))
}

/// A file that is missing or blank says nothing.
pub(crate) fn json_file<T: Default + serde::de::DeserializeOwned>(
    path: &Path,
) -> anyhow::Result<T> {
    match path.exists().then(|| text::read(path)).transpose()? {
        Some(text) if !text.trim().is_empty() => Ok(serde_json::from_str(&text)?),
        _ => Ok(T::default()),
    }
}

/// In order of name.
pub(crate) fn entries(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(dir).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

/// In a directory, or in those directly within it.
fn markdown(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = entries(dir)
        .into_iter()
        .flat_map(|path| if path.is_dir() { entries(&path) } else { vec![path] });
    paths.filter(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md")))
}
