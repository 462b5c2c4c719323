//! The prompts that the agent sends to a model, and the libraries that replace them.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use bridge_providers::claude::names as claude;
use bridge_text::Excerpt;
use minijinja::{Environment, UndefinedBehavior, value::Serde};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    config::Config,
    disk::{list_dir, read_json, read_text},
    permissions::Rules,
    root::{Root, walk},
    tool_table::BUILT_IN,
};

const TEMPLATES: [(&str, &str); 5] = [
    ("system.md", include_str!("../prompts/system.md")),
    ("user.md", include_str!("../prompts/user.md")),
    ("compacted.md", include_str!("../prompts/compacted.md")),
    ("skills.md", include_str!("../prompts/skills.md")),
    ("command.md", include_str!("../prompts/command.md")),
];
/// A project's instructions for agents. The first of these files that can be read is used.
const GUIDES: [&str; 2] = ["AGENTS.md", claude::GUIDE_FILE];
const MAX_TREE_ENTRIES: usize = 60;
const MAX_GUIDE_BYTES: usize = 40_000;

pub(crate) struct Prompts {
    templates: Environment<'static>,
    /// The folder of the prompt library in use, for errors to name. It is empty if there is none.
    library: PathBuf,
}

#[derive(Default, Deserialize)]
struct Manifest {
    lib_id: Option<String>,
}

impl Prompts {
    pub(crate) fn load(config: &Config, project_folder: &Path) -> anyhow::Result<Self> {
        let mut templates = Environment::new();
        templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        TEMPLATES.iter().try_for_each(|(name, source)| templates.add_template(name, source))?;
        let Some(id) = &config.prompt_lib else {
            return Ok(Self { templates, library: PathBuf::new() });
        };

        let library = find_library(id, [project_folder, &config.data_dir])?;
        let tools = BUILT_IN.iter().map(|tool| format!("tools/{}.md", tool.name));
        for name in TEMPLATES.iter().map(|(name, _)| name.to_string()).chain(tools) {
            let path = library.join(&name);
            if path.exists() {
                let mut add =
                    || anyhow::Ok(templates.add_template_owned(name.clone(), read_text(&path)?)?);
                add().with_context(|| format!("cannot use {}", path.display()))?;
            }
        }
        Ok(Self { templates, library })
    }

    pub(crate) fn render(&self, name: &str, values: Value) -> anyhow::Result<String> {
        let rendered = self.templates.get_template(name).and_then(|it| it.render(Serde(values)));
        rendered.with_context(|| format!("cannot use {}", self.library.join(name).display()))
    }

    /// A tool's description as the library rewrites it, or else as it is.
    pub(crate) fn describe_tool(&self, tool: &str, description: &str) -> anyhow::Result<String> {
        let name = format!("tools/{tool}.md");
        match self.templates.get_template(&name) {
            Ok(_) => self.render(&name, json!({"description": description})),
            Err(_) => Ok(description.into()),
        }
    }
}

/// The directory's path and the project's guide. They are a part of the system prompt, which must be
/// the same when a conversation is resumed: a change spoils the vendor's cache, and voids its signatures.
pub(crate) fn describe_directory(root: &Root, rules: &Rules) -> String {
    let (dir, os) = (root.path().display(), std::env::consts::OS);
    let guide = GUIDES.iter().find_map(|name| guide(name, root, rules)).unwrap_or_default();
    format!("The project's directory is {dir}, on {os}.{guide}")
}

/// The top of the directory's tree. That changes as the agent works, so it goes with the first message.
pub(crate) fn describe_files(root: &Root) -> String {
    match &*tree(root).join("\n") {
        "" => "The project's directory is empty.".into(),
        tree => format!("The project's directory holds:\n{tree}"),
    }
}

/// Two levels of the tree if they fit, and else as much of the first level as fits.
fn tree(root: &Root) -> Vec<String> {
    let list = |depth| -> Vec<_> {
        let entries = walk(root.path(), Some(depth)).take(MAX_TREE_ENTRIES + 1);
        entries.map(|entry| root.name_of(&entry)).collect()
    };
    let mut tree = list(2);
    if tree.len() > MAX_TREE_ENTRIES {
        tree = list(1);
    }
    if let Some(one_too_many) = tree.get_mut(MAX_TREE_ENTRIES) {
        *one_too_many = "…".into();
    }
    tree
}

fn guide(name: &str, root: &Root, rules: &Rules) -> Option<String> {
    let path = root.resolve(name).ok()?;
    if rules.withholds(root.relative(&path)) {
        return None;
    }
    let text = Excerpt::of(read_text(&path).ok()?.trim(), MAX_GUIDE_BYTES);
    Some(format!("\n\nFollow the project's {name}:\n\n{text}"))
}

fn find_library(id: &str, parents: [&Path; 2]) -> anyhow::Result<PathBuf> {
    let folders = parents.map(|parent| parent.join("prompt_libs"));
    let mut seen = Vec::new();
    for dir in folders.iter().flat_map(|folder| list_dir(folder)) {
        let path = dir.join("manifest.json");
        match read_json::<Manifest>(&path) {
            Ok(manifest) if manifest.lib_id.as_deref() == Some(id) => return Ok(dir),
            Ok(manifest) => seen.extend(manifest.lib_id),
            Err(error) => seen.push(format!("a broken {} ({error})", path.display())),
        }
    }
    let [first, second] = folders.each_ref().map(|folder| folder.display());
    bail!("there is no prompt library {id} in {first} or {second}; found: [{}]", seen.join(", "))
}
