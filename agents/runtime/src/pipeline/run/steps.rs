//! Carries out each kind of step.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use bridge_llm::Message;
use bridge_protocol::limits;
use bridge_providers::claude::names::MCP_FILE;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::Run;
use crate::{
    conversation::{Conversation, Opening},
    mcp::{Servers, tool_name},
    pipeline::{
        file::{AgentStep, CommandStep, McpStep, Step},
        templates::{render, render_within},
    },
    project::{Project, definition},
};

const DEFAULT_COMMAND_TIMEOUT: Duration = Duration::from_secs(600);

impl Run<'_> {
    /// Returns the step's output, which the caller will store under `key`.
    pub(super) async fn run_step(&mut self, step: &Step, key: &str) -> anyhow::Result<String> {
        match step {
            Step::Agent(step) => Box::pin(self.run_agent(step)).await,
            Step::Command(step) => self.run_command(step, key).await,
            Step::Mcp(step) => self.run_mcp_tool(step).await,
            Step::Task(step) => self.run_task(step).await,
        }
    }

    /// Checks what the pipeline's file alone cannot show to be there: the model, a subagent or a
    /// server.
    pub(super) fn check_requirements(&self, step: &Step) -> anyhow::Result<()> {
        match step {
            Step::Agent(step) => {
                self.config.model()?;
                let project = self.project()?;
                if let Some(name) = &step.agent {
                    definition::find(&project.subagents, "subagent", name)?;
                }
                Ok(())
            }
            Step::Mcp(step) => self.server_entry(&step.server).map(drop),
            Step::Command(_) | Step::Task(_) => Ok(()),
        }
    }

    /// Each attempt has a conversation of its own, in which a resumed run goes on.
    async fn run_agent(&self, AgentStep { prompt, agent }: &AgentStep) -> anyhow::Result<String> {
        let opening = Opening {
            id: self.progress.attempt.clone(),
            parent: self.owner.cloned(),
            role: agent.clone(),
            ..Opening::default()
        };
        let mut conversation = Conversation::open(&self.config, opening)?;
        let answer = self.answer_in(&mut conversation, prompt).await;
        conversation.close().await;
        answer
    }

    async fn answer_in(
        &self,
        conversation: &mut Conversation,
        prompt: &str,
    ) -> anyhow::Result<String> {
        let _turn = conversation.history.begin_turn().await?;
        let prompt = match conversation.history.messages.last() {
            None => self.render(prompt)?,
            Some(Message::Assistant { content, tool_calls, .. }) if tool_calls.is_empty() => {
                return Ok(content.clone());
            }
            Some(Message::User { .. } | Message::Assistant { .. } | Message::Tool { .. }) => {
                "You were interrupted. Go on, and give your answer to the request above.".into()
            }
        };
        conversation.respond_to(prompt, self.user).await
    }

    async fn run_command(&mut self, step: &CommandStep, key: &str) -> anyhow::Result<String> {
        let program = &step.command[0];
        let mut command = self.config.secrets.command(program);
        for argument in &step.command[1..] {
            command.arg(self.render(argument)?);
        }
        command.current_dir(self.root.path());
        let stdin = self.render(&step.stdin)?;

        let timeout = step.timeout.unwrap_or(DEFAULT_COMMAND_TIMEOUT);
        let run = bridge_process::output(command, &stdin, limits::TEXT_BYTES);
        let Ok(outcome) = tokio::time::timeout(timeout, run).await else {
            bail!("{program} timed out after {}", humantime::format_duration(timeout));
        };
        let (finished, stdout) = outcome.with_context(|| format!("cannot run {program}"))?;
        let status = finished.status;
        let stderr = self.config.secrets.redact(finished.stderr);
        ensure!(status.success() || step.allow_failure, "{program} ended with {status}. {stderr}");
        self.progress.values.insert(format!("{key}_status"), status.code().into());
        Ok(stdout)
    }

    async fn run_mcp_tool(
        &self,
        McpStep { server, tool, arguments }: &McpStep,
    ) -> anyhow::Result<String> {
        let entries = IndexMap::from([(server.clone(), self.server_entry(server)?)]);
        let (servers, failures) =
            Servers::connect(&entries, None, &self.root, &self.config.secrets).await;
        ensure!(failures.is_empty(), failures.concat());
        let arguments = render_within(&json!(arguments), &self.progress.values)?;
        Ok(servers.call(&tool_name(server, tool), serde_json::from_value(arguments)?).await?.text)
    }

    fn project(&self) -> anyhow::Result<Project> {
        Project::load(self.root.path(), &self.config)
    }

    fn server_entry(&self, name: &str) -> anyhow::Result<Value> {
        let mut project = self.project()?;
        let missing = || {
            format!("there is no MCP server {name} in {MCP_FILE}. {}", project.warnings.join(" "))
        };
        project.servers.swap_remove(name).with_context(missing)
    }

    fn render(&self, template: &str) -> anyhow::Result<String> {
        render(template, &self.progress.values)
    }
}
