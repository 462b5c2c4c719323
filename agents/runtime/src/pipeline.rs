//! Pipelines: steps that a file joins into a graph, run one at a time and resumable.

mod check;
mod conditions;
mod file;
mod journal;
mod run;
mod steps;
mod templates;
mod yaml;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, ensure};
use bridge_client::Endpoint;
use bridge_llm::Message;
use serde_json::{Map, Value};

use self::{
    file::{END, File},
    run::Run,
};
use crate::{Config, Conversation, SessionId, Trust, Turn, project, text};

/// One that has passed its checks.
pub struct Pipeline {
    path: PathBuf,
    file: File,
}

/// What a run starts from. The same again resumes it.
#[derive(Default)]
pub struct Start {
    pub input: String,
    /// Values for the file's `inputs`.
    pub values: Vec<(String, String)>,
    /// Forgets an unfinished run.
    pub is_fresh: bool,
}

impl Pipeline {
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let load = || {
            let file = serde_json::from_value(yaml::read(&text::read(path)?)?)?;
            check::check(&file)?;
            anyhow::Ok(Self { path: path.canonicalize()?, file })
        };
        load().with_context(|| format!("cannot use the pipeline {}", path.display()))
    }

    pub fn node_count(&self) -> usize {
        self.file.nodes.len()
    }

    pub fn mermaid(&self) -> String {
        let File { nodes, edges, .. } = &self.file;
        // Numbered, because Mermaid reserves some likely names, `end` among them.
        let id = |name: &str| {
            nodes.get_index_of(name).map_or("done((end))".into(), |at| format!("n{at}"))
        };
        let escape = |c: char| {
            if "\"#<>&|`\n".contains(c) { format!("#{};", u32::from(c)) } else { c.into() }
        };
        let mut lines = vec![format!("begin((start)) --> {}", id(self.file.start()))];
        lines.extend(
            nodes
                .iter()
                .map(|(name, node)| format!("{}[\"{name} ({})\"]", id(name), node.step.kind())),
        );
        lines.extend(edges.iter().map(|edge| {
            let label = edge
                .when
                .as_ref()
                .map(|it| format!("|\"{}\"|", it.chars().map(escape).collect::<String>()));
            format!("{} -->{} {}", id(&edge.from), label.unwrap_or_default(), id(&edge.to))
        }));
        let can_end =
            |name: &&String| edges.iter().all(|it| it.from != **name || it.when.is_some());
        lines.extend(
            nodes.keys().filter(can_end).map(|name| format!("{} --> {}", id(name), id(END))),
        );
        format!("flowchart TD\n  {}", lines.join("\n  "))
    }

    /// It works in `config`'s project, and sends its tasks to `hub`.
    pub fn run(self, start: Start, config: Arc<Config>, hub: Endpoint) -> Turn<'static> {
        Turn::new(config.answer_timeout, async move |line| {
            Run::open(&self, start, "", config, hub, &line)?.finish().await
        })
    }

    /// One of the project's own.
    pub(crate) fn named(name: &str, config: &Config) -> anyhow::Result<Self> {
        let dir = config
            .project_dir
            .as_ref()
            .context("pipelines need a project; start the runtime with --dir")?;
        ensure!(
            Trust::of(dir, &config.data_dir).is_given()?,
            "the project is not trusted; start the runtime with --trust"
        );
        let folder = project::folder(dir).join("pipelines");
        let found = project::entries(&folder)
            .into_iter()
            .find(|path| path.file_stem().is_some_and(|it| it == name));
        Self::load(
            &found
                .with_context(|| format!("there is no pipeline {name} in {}", folder.display()))?,
        )
    }

    /// As a turn of a conversation, which keeps the input and the result.
    pub(crate) fn run_in<'a>(
        self,
        conversation: &'a mut Conversation,
        id: &'a SessionId,
        start: Start,
        hub: Endpoint,
    ) -> Turn<'a> {
        let (config, history) = (conversation.place.config.clone(), &mut conversation.history);
        Turn::new(config.answer_timeout, async move |line| {
            history.close_calls()?;
            history.push(Message::user(config.secrets.redact(start.input.clone())))?;
            let result =
                Run::open(&self, start, &id.to_string(), config, hub, &line)?.finish().await?;
            history.push(Message::assistant(&result))?;
            Ok(result)
        })
    }

    fn first_values(
        &self,
        Start { input, values, .. }: Start,
    ) -> anyhow::Result<Map<String, Value>> {
        let mut all = self.file.inputs.clone();
        for (name, value) in values {
            let known: Vec<_> = self.file.inputs.keys().map(String::as_str).collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            let default = all
                .get_mut(&name)
                .with_context(|| format!("there is no input {name}; the pipeline has {known}"))?;
            // A number or a list stays one, but 3.10 does not become 3.1.
            let typed = serde_json::from_str(&value).ok().filter(|_| !default.is_string());
            let typed = typed.map(|typed| yaml::input(typed, &value));
            *default = typed.unwrap_or(value.into());
        }
        if !input.is_empty() || !all.contains_key("input") {
            all.insert("input".into(), input.into());
        }
        Ok(all)
    }
}
