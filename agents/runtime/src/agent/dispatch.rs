//! Hands a permitted call to the tool that carries it out.

use anyhow::Context;

use super::Agent;
use crate::{
    context::AgentContext,
    project::definition,
    tools::{Call, FileTools, Output, command, web},
    turn::request_id,
};

impl Agent<'_> {
    pub(super) async fn dispatch(&self, call: Call) -> anyhow::Result<Output> {
        let AgentContext { root, project, servers, config, .. } = self.context;
        let text = match call {
            Call::ReadFile { path, offset, limit } => {
                return self.with_files(move |files| files.read(&path, offset, limit)).await;
            }
            Call::ListDir { path } => self.with_files(move |files| files.list(&path)).await,
            Call::Glob { pattern, path } => {
                self.with_files(move |files| files.glob(&path, &pattern)).await
            }
            Call::Grep { pattern, path, glob } => {
                self.with_files(move |files| files.grep(&path, &pattern, glob.as_deref())).await
            }
            Call::WriteFile { path, content } => {
                self.with_files(move |files| files.write(&path, &content)).await
            }
            Call::ReplaceInFile { path, old_text, new_text } => {
                self.with_files(move |files| files.replace(&path, &old_text, &new_text)).await
            }
            Call::ExecuteCommand { command, timeout_seconds } => {
                command::execute(&command, timeout_seconds, root, &config.secrets).await
            }
            Call::WebFetch { url } => web::fetch(url, project.allows_private_addresses).await,
            Call::LoadSkill { name } => self.load_skill(&name),
            Call::Agent { prompt, name } => self.delegate(name.as_deref(), prompt).await,
            Call::AskUser { question } => {
                let answer = self.user.ask(request_id(), question).await;
                answer.context("the user gave no answer; use your judgement")
            }
            // The list is kept nowhere but in the history, where the model reads it.
            Call::Todo { items } => Ok(items.iter().map(|item| format!("- {item}\n")).collect()),
            Call::Mcp { tool, arguments } => return servers.call(&tool, arguments).await,
        };
        text.map(Output::from)
    }

    /// Runs a file tool on a thread where it may block.
    async fn with_files<T: Send + 'static>(
        &self,
        tool: impl FnOnce(&FileTools) -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        let files = FileTools {
            root: self.context.root.clone(),
            rules: self.context.project.rules.clone(),
            secrets: self.context.config.secrets.clone(),
        };
        tokio::task::spawn_blocking(move || tool(&files)).await?
    }

    fn load_skill(&self, name: &str) -> anyhow::Result<String> {
        let skill = definition::find(self.context.project.offered_skills(), "skill", name)?;
        self.disallow_tools_of(skill);
        Ok(format!("{}\n\n(This skill's other files are in {}.)", skill.body, skill.dir.display()))
    }
}
