//! One run of a pipeline: which step is next, and what a step's output does to the values.

mod steps;
mod task;

use std::sync::Arc;

use anyhow::{Context, ensure};
use bridge_client::Endpoint;
use serde_json::{Value, json};

use super::{
    Pipeline, Start,
    file::{END, File, Node},
    journal::{Journal, Progress},
    templates::{holds, render},
};
use crate::{config::Config, root::Root, session::SessionId, turn::UserChannel};

pub(super) struct Run<'a> {
    file: &'a File,
    /// The conversation in which the pipeline runs.
    owner: Option<&'a SessionId>,
    config: Arc<Config>,
    root: Root,
    hub: Endpoint,
    user: &'a UserChannel,
    journal: Journal,
    progress: Progress,
}

impl<'a> Run<'a> {
    /// Starts a run, or resumes an unfinished one. Runs of different `owner`s never resume each
    /// other.
    pub(super) fn open(
        pipeline: &'a Pipeline,
        start: Start,
        owner: Option<&'a SessionId>,
        config: Arc<Config>,
        hub: Endpoint,
        user: &'a UserChannel,
    ) -> anyhow::Result<Self> {
        let dir = config.project_dir.as_ref().context("a pipeline needs a project")?;
        let root = Root::new(dir, &config)?;
        let is_fresh = start.is_fresh;
        let values = pipeline.initial_values(start)?;
        // The journal's file is named after the identity, so every version must spell it the same.
        let paths = [pipeline.path.to_string_lossy(), root.path().to_string_lossy()];
        let identity =
            json!([paths, owner.map(ToString::to_string).unwrap_or_default(), values]).to_string();
        let journal = Journal::open(&config.data_dir, &identity)?;
        let saved = if is_fresh { None } else { journal.load()? };
        let progress = saved.unwrap_or_else(|| Progress::new(values));
        Ok(Self { file: &pipeline.file, owner, config, root, hub, user, journal, progress })
    }

    /// Runs the steps that are left, and returns the pipeline's result.
    pub(super) async fn finish(mut self) -> anyhow::Result<String> {
        for (name, node) in &self.file.nodes {
            self.check_requirements(&node.step).with_context(|| format!("node {name}"))?;
        }
        if let Some(last) = &self.progress.last {
            let steps = self.progress.steps;
            self.user
                .notify(format!("Resuming after step {steps}, {last}. --fresh would start over."))
                .await;
        }
        self.journal.save(&self.progress)?;
        while let Some(name) = self.next_node()? {
            let node = self.node(name)?;
            let number = self.progress.steps + 1;
            let limit = self.file.max_steps;
            ensure!(
                number <= limit,
                "the run reached its max_steps of {limit} before {name}; raise that to go on, or use --fresh"
            );
            self.user.notify(format!("Step {number}: {name} ({})", node.step)).await;
            self.run_node(name, node)
                .await
                .with_context(|| format!("step {number}, {name}, failed"))?;
        }
        let result = self.result()?;
        self.journal.delete();
        Ok(result)
    }

    async fn run_node(&mut self, name: &str, node: &Node) -> anyhow::Result<()> {
        let key = node.output_key(name);
        let text = self.run_step(&node.step, key).await?;
        let output = parse_output(node, &self.config.secrets.redact(text));
        // The attempt is over even if its output is of no use, so that a resumed run does the step
        // anew.
        self.progress.start_new_attempt();
        if let Ok(output) = &output {
            self.progress.values.insert(key.into(), output.clone());
            self.progress.last = Some(name.into());
            self.progress.steps += 1;
        }
        self.journal.save(&self.progress)?;
        output.map(drop)
    }

    /// Returns `None` at the end of the run.
    fn next_node(&self) -> anyhow::Result<Option<&'a str>> {
        let Some(last) = &self.progress.last else { return Ok(Some(self.file.start())) };
        // The file may have been edited since the run was interrupted.
        self.node(last)?;
        for edge in self.file.edges_from(last) {
            if edge.when.as_ref().map_or(Ok(true), |when| holds(when, &self.progress.values))? {
                return Ok((edge.to != END).then_some(&edge.to));
            }
        }
        Ok(None)
    }

    fn node(&self, name: &str) -> anyhow::Result<&'a Node> {
        let node = self.file.nodes.get(name);
        node.with_context(|| format!("the file no longer has the node {name}; use --fresh"))
    }

    /// The file's `result`, or else the output of the last step.
    fn result(&self) -> anyhow::Result<String> {
        if let Some(template) = &self.file.result {
            return render(template, &self.progress.values);
        }
        let last = self.progress.last.as_deref().unwrap_or_default();
        let key = self.node(last)?.output_key(last);
        let output = self.progress.values.get(key).unwrap_or(&Value::Null);
        Ok(output.as_str().map_or_else(|| output.to_string(), str::to_owned))
    }
}

fn parse_output(node: &Node, text: &str) -> anyhow::Result<Value> {
    if !node.json {
        return Ok(text.trim_end().into());
    }
    // Models like to put their JSON in a code fence.
    let unfenced = text.trim().trim_start_matches("```json").trim_matches('`');
    serde_json::from_str(unfenced).context("its output is not JSON")
}
