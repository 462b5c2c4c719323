//! A project's setup for the agent, read from the agent's own folder or from Claude Code's.

pub(crate) mod definition;
mod front_matter;
mod hook_files;
mod hook_settings;
mod server_lists;
mod settings;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use bridge_disk::{ConfineError, confine, real_path};
use bridge_providers::claude::names::{
    COMMANDS_FOLDER, MCP_FILE, REPOSITORY_SETTINGS, SETTINGS_FILES, SKILL_FILE, SKILLS_FOLDER,
    SUBAGENTS_FOLDER,
};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use self::{
    definition::Definition,
    settings::{Restrictions, Settings, Source},
};
use crate::{
    config::{Config, PROJECT_FOLDERS},
    disk::{list_dir, read_json},
    hooks::{Hook, Program},
    permissions::{Mode, Policy, Rules},
    root::Root,
    trust::Trust,
};

#[derive(Default)]
pub(crate) struct Project {
    dir: PathBuf,
    /// The folder with the project's skills, subagents and commands. It need not exist.
    pub(crate) folder: PathBuf,
    pub(crate) rules: Rules,
    pub(crate) mode: Mode,
    pub(crate) allows_private_addresses: bool,
    skills: Vec<Definition>,
    pub(crate) subagents: Vec<Definition>,
    commands: Vec<Definition>,
    pub(crate) hooks: Vec<Hook>,
    /// The entries of the MCP file. Each is parsed only when its server is started, so that a
    /// broken entry does not take the others with it.
    pub(crate) servers: IndexMap<String, Value>,
    /// What was skipped, and why.
    pub(crate) warnings: Vec<String>,
    is_trusted: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct McpFile {
    mcp_servers: IndexMap<String, Value>,
}

/// Names, for a person, what the project in `dir` has that is not used until they trust the
/// project.
pub fn features_awaiting_trust(dir: &Path, data_dir: &Path) -> anyhow::Result<Option<String>> {
    let is_trusted = Trust::of(dir, data_dir).is_given()?;
    let project = Project::read(dir, false, None)?;
    Ok(if is_trusted { None } else { project.features_needing_trust() })
}

/// The first of the [`PROJECT_FOLDERS`] that the project has, or else the preferred one.
pub(crate) fn folder(project: &Path) -> PathBuf {
    let found =
        PROJECT_FOLDERS.iter().map(|name| project.join(name)).find(|folder| folder.is_dir());
    found.unwrap_or_else(|| project.join(PROJECT_FOLDERS[0]))
}

impl Project {
    /// Leaves out what can run commands, unless the user trusts the project.
    pub(crate) fn load(dir: &Path, config: &Config) -> anyhow::Result<Self> {
        let is_trusted = Trust::of(dir, &config.data_dir).is_given()?;
        let mut project = Self::read(dir, is_trusted, config.claude_settings.as_deref())?;
        if !is_trusted {
            project.disable_features_needing_trust();
        }
        Ok(project)
    }

    /// The commands and skills that a person can call as `/name`.
    pub(crate) fn slash_commands(&self) -> impl Iterator<Item = &Definition> {
        self.commands.iter().chain(&self.skills).filter(|it| it.is_for_user)
    }

    /// The skills that the model is told of, and may load.
    pub(crate) fn offered_skills(&self) -> Vec<&Definition> {
        self.skills.iter().filter(|skill| skill.is_for_model).collect()
    }

    /// The policy for calls in `root`, which may be a checkout of the project.
    pub(crate) fn policy<'a>(&'a self, root: &'a Root) -> Policy<'a> {
        let of_hooks = self.hooks.iter().flat_map(|hook| hook.program.words());
        let of_servers = self.servers.values().flat_map(server_lists::command_line);
        Policy {
            rules: &self.rules,
            root,
            configured_commands: of_hooks.chain(of_servers).collect(),
        }
    }

    fn read(dir: &Path, is_trusted: bool, user_settings: Option<&Path>) -> anyhow::Result<Self> {
        let mut project =
            Self { dir: dir.into(), folder: folder(dir), is_trusted, ..Self::default() };
        let mut restrictions = Restrictions::default();
        for (path, source) in project.settings_files(user_settings) {
            read_json::<Settings>(&path)
                .and_then(|settings| settings.apply(&path, source, &mut project, &mut restrictions))
                .with_context(|| format!("cannot use {}", path.display()))?;
        }
        // The rules must be known by now, because they say which files may be read.
        project.read_definitions();
        restrictions.impose(&mut project)?;
        Ok(project)
    }

    /// The files to apply, from the weakest to the strongest.
    fn settings_files(&self, user_settings: Option<&Path>) -> Vec<(PathBuf, Source)> {
        let mut files = Vec::new();
        if let Some(path) = user_settings {
            files.push((path.into(), Source::User));
        }
        if let Some(repository) = self.dir.ancestors().find(|dir| dir.join(".git").exists())
            && repository != self.dir
        {
            files.push((repository.join(REPOSITORY_SETTINGS), Source::User));
        }
        for name in PROJECT_FOLDERS.iter().rev() {
            let folder = self.dir.join(name);
            let source =
                if folder == self.folder { Source::ProjectFolder } else { Source::OtherFolder };
            files.extend(SETTINGS_FILES.map(|name| (folder.join(name), source)));
        }
        files
    }

    /// Reads the skills, subagents, commands, hook files and MCP servers.
    fn read_definitions(&mut self) {
        let (dir, folder) = (self.dir.clone(), self.folder.clone());
        let in_subfolders = |name, file: &'static str| {
            list_dir(&folder.join(name)).into_iter().map(move |subfolder| subfolder.join(file))
        };
        self.skills = self.read_each(in_subfolders(SKILLS_FOLDER, SKILL_FILE), |path| {
            Definition::skill(path, &dir)
        });
        self.subagents =
            self.read_each(markdown_files(&folder.join(SUBAGENTS_FOLDER)), Definition::subagent);
        self.commands =
            self.read_each(markdown_files(&folder.join(COMMANDS_FOLDER)), Definition::command);
        let hooks = self.read_each(in_subfolders("hooks", "HOOK.md"), hook_files::read);
        self.hooks.extend(hooks.into_iter().flatten());
        let mcp_files = self.read_each([dir.join(MCP_FILE)], read_json::<McpFile>);
        self.servers = mcp_files.into_iter().flat_map(|file| file.mcp_servers).collect();
    }

    /// Reads each of the files that exists, and adds a warning for each that cannot be used.
    fn read_each<T>(
        &mut self,
        paths: impl IntoIterator<Item = PathBuf>,
        read: impl Fn(&Path) -> anyhow::Result<T>,
    ) -> Vec<T> {
        let mut items = Vec::new();
        for path in paths.into_iter().filter(|path| path.is_file()) {
            match self.check_links(&path).and_then(|()| read(&path)) {
                Ok(item) => items.push(item),
                Err(error) => self.warnings.push(format!("Skipped {}: {error:#}", path.display())),
            }
        }
        items
    }

    /// Fails if a symlink on the way to `path` would show the model a file that it may not read.
    fn check_links(&self, path: &Path) -> anyhow::Result<()> {
        let real = match confine(&self.dir, path) {
            Ok(real) => real,
            Err(ConfineError::Outside(_)) if self.is_trusted => return Ok(()),
            Err(ConfineError::Outside(_)) => {
                bail!("it links to outside the project, which needs --trust")
            }
            Err(ConfineError::Io(error)) => return Err(error.into()),
        };
        let real = real.strip_prefix(real_path(&self.dir)?)?;
        let is_linked = path.strip_prefix(&self.dir) != Ok(real);
        ensure!(
            !is_linked || !self.rules.withholds(real),
            "it links to {}, which is not read unasked",
            real.display()
        );
        Ok(())
    }

    fn disable_features_needing_trust(&mut self) {
        let Some(features) = self.features_needing_trust() else { return };
        self.warnings.push(format!(
            "This project is not trusted, so its {features} are not used, and a call that a hook \
             guards asks first. Pass --trust once to use them."
        ));
        // A guard that may not run cannot say no, so the person is asked in its place.
        self.hooks.retain(Hook::guards_calls);
        for hook in &mut self.hooks {
            hook.program = Program::Ask;
        }
        self.servers.clear();
        self.rules.allow.clear();
        self.allows_private_addresses = false;
    }

    /// Names what the project has that needs trust, as in "hooks and MCP servers".
    fn features_needing_trust(&self) -> Option<String> {
        let mut names = Vec::new();
        if !self.hooks.is_empty() {
            names.push("hooks");
        }
        if !self.servers.is_empty() {
            names.push("MCP servers");
        }
        if self.allows_private_addresses || !self.rules.allow.is_empty() {
            names.push("allow rules");
        }
        let last = names.pop()?;
        Some(if names.is_empty() {
            last.into()
        } else {
            format!("{} and {last}", names.join(", "))
        })
    }
}

/// The Markdown files in a directory, and in the directories directly within it.
fn markdown_files(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    list_dir(dir)
        .into_iter()
        .flat_map(|path| if path.is_dir() { list_dir(&path) } else { vec![path] })
        .filter(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md")))
}
