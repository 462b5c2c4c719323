//! The words that the agent puts to a model, and the libraries that replace them.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use minijinja::{Environment, UndefinedBehavior, value::Serde};
use serde_json::{Value, json};

use crate::{
    Config,
    cut::clip,
    permissions::Rules,
    project::{entries, json_file},
    root::{Root, walk},
    text,
    tools::BUILT_IN,
};

const TEMPLATES: [(&str, &str); 5] = [
    ("system.md", include_str!("../prompts/system.md")),
    ("user.md", include_str!("../prompts/user.md")),
    ("compacted.md", include_str!("../prompts/compacted.md")),
    ("skills.md", include_str!("../prompts/skills.md")),
    ("command.md", include_str!("../prompts/command.md")),
];
const TREE_ENTRIES: usize = 60;
const GUIDE_BYTES: usize = 40_000;

pub(crate) struct Prompts {
    templates: Environment<'static>,
    library: PathBuf,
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
                    || anyhow::Ok(templates.add_template_owned(name.clone(), text::read(&path)?)?);
                add().with_context(|| format!("cannot use {}", path.display()))?;
            }
        }
        Ok(Self { templates, library })
    }

    pub(crate) fn render(&self, name: &str, values: Value) -> anyhow::Result<String> {
        let rendered = self.templates.get_template(name).and_then(|it| it.render(Serde(values)));
        rendered.with_context(|| format!("cannot use {}", self.library.join(name).display()))
    }

    pub(crate) fn describe(&self, tool: &str, description: &str) -> anyhow::Result<String> {
        let name = format!("tools/{tool}.md");
        match self.templates.get_template(&name) {
            Ok(_) => self.render(&name, json!({"description": description})),
            Err(_) => Ok(description.into()),
        }
    }
}

/// The working directory, the top of its tree, and the project's own guide for agents.
pub(crate) fn surroundings(root: &Root, rules: &Rules) -> String {
    let tree = |depth| -> Vec<_> {
        walk(root.path(), Some(depth))
            .take(TREE_ENTRIES + 1)
            .map(|entry| root.name_of(&entry))
            .collect()
    };
    let mut tree = Some(tree(2)).filter(|it| it.len() <= TREE_ENTRIES).unwrap_or_else(|| tree(1));
    if let Some(one_too_many) = tree.get_mut(TREE_ENTRIES) {
        *one_too_many = "…".into();
    }
    let (dir, os) = (root.path().display(), std::env::consts::OS);
    let files = if tree.is_empty() {
        "It is empty.".into()
    } else {
        format!("It holds:\n{}", tree.join("\n"))
    };
    let guide = ["AGENTS.md", "CLAUDE.md"].iter().find_map(|name| {
        let path = root.resolve(name).ok().filter(|it| !rules.withholds(root.relative(it)))?;
        let guide = text::read(&path).ok()?;
        Some(format!("\n\nFollow the project's {name}:\n\n{}", clip(guide.trim(), GUIDE_BYTES)))
    });
    format!("The project's directory is {dir}, on {os}. {files}{}", guide.unwrap_or_default())
}

fn find_library(id: &str, places: [&Path; 2]) -> anyhow::Result<PathBuf> {
    let (places, mut seen) = (places.map(|place| place.join("prompt_libs")), Vec::new());
    for dir in places.iter().flat_map(|place| entries(place)) {
        let manifest = dir.join("manifest.json");
        match json_file::<Value>(&manifest) {
            Ok(it) if it["lib_id"] == id => return Ok(dir),
            Ok(it) => seen.extend(it["lib_id"].as_str().map(str::to_owned)),
            Err(error) => seen.push(format!("a broken {} ({error})", manifest.display())),
        }
    }
    let [first, second] = places.each_ref().map(|place| place.display());
    bail!("there is no prompt library {id} in {first} or {second}; found: [{}]", seen.join(", "))
}
