//! Pipelines: steps that a file joins into a graph. They run one at a time, and a run can be
//! resumed.

mod check;
mod conditions;
mod file;
mod journal;
mod mermaid;
mod run;
mod templates;
mod yaml;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, bail, ensure};
use bridge_client::Endpoint;
use bridge_llm::Message;

use self::{file::File, run::Run, templates::Values};
use crate::{
    config::Config,
    conversation::Conversation,
    disk::{list_dir, read_text},
    project,
    session::SessionId,
    trust::Trust,
    turn::Turn,
};

/// A pipeline that has passed its checks.
pub struct Pipeline {
    path: PathBuf,
    file: File,
}

/// What a run starts from. Starting again from the same input and values resumes an unfinished run.
#[derive(Default)]
pub struct Start {
    pub input: String,
    /// Values for the file's `inputs`.
    pub values: Vec<(String, String)>,
    /// Starts over, even if a run is unfinished.
    pub is_fresh: bool,
}

impl Pipeline {
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let load = || {
            let file = serde_json::from_value(yaml::read(&read_text(path)?)?)?;
            check::check(&file)?;
            anyhow::Ok(Self { path: bridge_disk::canonical(path)?, file })
        };
        load().with_context(|| format!("cannot use the pipeline {}", path.display()))
    }

    pub fn node_count(&self) -> usize {
        self.file.nodes.len()
    }

    pub fn mermaid(&self) -> String {
        mermaid::flowchart(&self.file)
    }

    /// Runs the pipeline in `config`'s project. Its tasks go to `hub`.
    pub fn run(self, start: Start, config: Arc<Config>, hub: Endpoint) -> Turn<'static> {
        Turn::new(config.answer_timeout, async move |user| {
            Run::open(&self, start, None, config, hub, &user)?.finish().await
        })
    }

    /// Loads a pipeline from the project's `pipelines` folder. The project must be trusted.
    pub fn named(name: &str, config: &Config) -> anyhow::Result<Self> {
        let Some(dir) = &config.project_dir else {
            bail!("pipelines need a project; start the runtime with --dir");
        };
        ensure!(
            Trust::of(dir, &config.data_dir).is_given()?,
            "the project is not trusted; start the runtime with --trust"
        );
        let folder = project::folder(dir).join("pipelines");
        let has_name = |path: &PathBuf| path.file_stem().is_some_and(|stem| stem == name);
        let Some(path) = list_dir(&folder).into_iter().find(has_name) else {
            bail!("there is no pipeline {name} in {}", folder.display());
        };
        Self::load(&path)
    }

    /// Runs the pipeline as a turn of a conversation, whose history keeps the input and the result.
    pub(crate) async fn run_in<'a>(
        self,
        conversation: &'a mut Conversation,
        id: &'a SessionId,
        start: Start,
        hub: Endpoint,
    ) -> anyhow::Result<Turn<'a>> {
        let config = conversation.context.config.clone();
        let recorder = conversation.begin_turn(&start.input, true).await?;
        let history = &mut conversation.history;
        let turn = Turn::new(config.answer_timeout, async move |user| {
            history.push(Message::user(config.secrets.redact(start.input.clone()))).await?;
            let result = Run::open(&self, start, Some(id), config, hub, &user)?.finish().await?;
            history.push(Message::assistant(&result)).await?;
            Ok(result)
        });
        Ok(turn.observed_by(recorder))
    }

    /// The file's `inputs`, overridden by what the run is started with.
    fn initial_values(&self, Start { input, values, .. }: Start) -> anyhow::Result<Values> {
        let mut all = self.file.inputs.clone();
        for (name, text) in values {
            let Some(value) = all.get_mut(&name) else {
                let known: Vec<_> = self.file.inputs.keys().map(String::as_str).collect();
                let known = if known.is_empty() { "none".into() } else { known.join(", ") };
                bail!("there is no input {name}; the pipeline has {known}");
            };
            // An input whose default is a number or a list stays one, but 3.10 does not become 3.1.
            *value = match serde_json::from_str(&text) {
                Ok(parsed) if !value.is_string() => yaml::input(parsed, &text),
                Ok(_) | Err(_) => text.into(),
            };
        }
        if !input.is_empty() || !all.contains_key("input") {
            all.insert("input".into(), input.into());
        }
        Ok(all)
    }
}
