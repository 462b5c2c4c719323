//! How each kind of step is carried out.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use bridge_client::Rest;
use bridge_llm::Message;
use bridge_protocol::{
    Call, ErrorKind, Method, Question, QuestionKind, Task, TaskId, TaskStatus, limits,
    params::Update,
};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{
    file::{AgentStep, CommandStep, McpStep, Step, TaskStep},
    run::Run,
    templates::{render, render_within},
};
use crate::{
    Conversation, Opening,
    mcp::{Servers, tool_name},
    project::{Project, definition::find},
};

const COMMAND_TIMEOUT: Duration = Duration::from_secs(600);
/// How often the hub is asked about a task.
const POLL: Duration = Duration::from_millis(250);

impl Run<'_> {
    /// Returns its output, which will go under `key`.
    pub(super) async fn carry_out(&mut self, step: &Step, key: &str) -> anyhow::Result<String> {
        match step {
            Step::Agent(step) => self.converse(step).await,
            Step::Command(step) => self.execute(step, key).await,
            Step::Mcp(step) => self.call(step).await,
            Step::Task(step) => self.delegate(step).await,
        }
    }

    pub(super) fn check_step(&self, step: &Step) -> anyhow::Result<()> {
        match step {
            Step::Agent(AgentStep { agent, .. }) => {
                self.config.model()?;
                let project = self.project()?;
                agent
                    .iter()
                    .try_for_each(|name| find(&project.subagents, "subagent", name).map(drop))
            }
            Step::Mcp(step) => self.server(&step.server).map(drop),
            Step::Command(_) | Step::Task(_) => Ok(()),
        }
    }

    async fn converse(&self, AgentStep { prompt, agent }: &AgentStep) -> anyhow::Result<String> {
        let opening = Opening {
            id: self.progress.attempt.clone(),
            role: agent.clone(),
            ..Opening::default()
        };
        let mut conversation = Conversation::open(&self.config, opening)?;
        let prompt = match conversation.history.messages.last() {
            None => self.fill(prompt)?,
            Some(Message::Assistant { content, tool_calls, .. }) if tool_calls.is_empty() => {
                return Ok(content.clone());
            }
            Some(_) => {
                "You were interrupted. Go on, and give your answer to the request above.".into()
            }
        };
        let answer = conversation.hear(prompt, self.line).await;
        conversation.close().await;
        answer
    }

    async fn execute(&mut self, step: &CommandStep, key: &str) -> anyhow::Result<String> {
        let (program, patience) = (&step.command[0], step.timeout.unwrap_or(COMMAND_TIMEOUT));
        let mut command = self.config.secrets.command(program);
        for argument in &step.command[1..] {
            command.arg(self.fill(argument)?);
        }
        command.current_dir(self.root.path());
        let stdin = self.fill(&step.stdin)?;
        let run = tokio::time::timeout(
            patience,
            bridge_process::output(command, &stdin, limits::TEXT_BYTES),
        )
        .await;
        let run = run.ok().with_context(|| {
            format!("{program} timed out after {}", humantime::format_duration(patience))
        })?;
        let (end, stdout) = run.with_context(|| format!("cannot run {program}"))?;
        let stderr = self.config.secrets.redact(end.stderr);
        ensure!(
            end.status.success() || step.allow_failure,
            "{program} ended with {}. {stderr}",
            end.status
        );
        self.progress.values.insert(format!("{key}_status"), end.status.code().into());
        Ok(stdout)
    }

    async fn call(&self, McpStep { server, tool, arguments }: &McpStep) -> anyhow::Result<String> {
        let entries = IndexMap::from([(server.clone(), self.server(server)?)]);
        let (servers, failures) =
            Servers::connect(&entries, None, &self.root, &self.config.secrets).await;
        ensure!(failures.is_empty(), failures.concat());
        let arguments =
            serde_json::from_value(render_within(&json!(arguments), &self.progress.values)?)?;
        servers.call(&tool_name(server, tool), arguments).await
    }

    async fn delegate(&mut self, step: &TaskStep) -> anyhow::Result<String> {
        let hub = Rest::new(self.hub.clone())?;
        let id = match self.progress.task {
            Some(id) => id,
            None => hub.delegate(self.delegation(step)?).await?.value.id,
        };
        self.progress.task = Some(id);
        self.journal.save(&self.progress)?;
        self.line.notice(format!("Waiting for task {id}.")).await;

        let mut known = None;
        let task = loop {
            let change = self.next_change(&hub, id, known.as_ref());
            let task = tokio::select! {
                task = change => task?,
                Err(error) = self.put_to_person(&hub, id, known.as_ref()) => return Err(error),
            };
            if task.status.has_ended() {
                break task;
            }
            known = task.question;
        };
        let result = task.result.as_deref().unwrap_or_default();
        if task.status != TaskStatus::Done {
            self.progress.leave_attempt();
            self.journal.save(&self.progress)?;
            bail!("task {id} ended as {}: {result}", task.status);
        }
        Ok(result.into())
    }

    fn delegation(&self, step: &TaskStep) -> anyhow::Result<Call> {
        let TaskStep { title, description, to_agent, to_project, skill, timeout } = step;
        let templates = json!({"title": title, "description": description, "to_agent": to_agent, "to_project": to_project, "skill": skill});
        let mut params = render_within(&templates, &self.progress.values)?;
        params["timeout_seconds"] = json!(timeout.map(|it| it.as_secs_f64()));
        params["idempotency_key"] = json!(self.progress.attempt);
        Ok(Method::Delegate.parse(params)?)
    }

    /// Waits, through any outage, until the task has ended or its question is not the `known` one.
    async fn next_change(
        &self,
        hub: &Rest,
        id: TaskId,
        known: Option<&Question>,
    ) -> anyhow::Result<Task> {
        let mut is_away = false;
        loop {
            match hub.task(id).await.map(|detail| detail.task) {
                Ok(task)
                    if task.status.has_ended()
                        || task.question.as_ref().map(|it| &it.id) != known.map(|it| &it.id) =>
                {
                    return Ok(task);
                }
                Ok(_) => is_away = false,
                Err(error) if error.kind != ErrorKind::Unavailable => return Err(error.into()),
                Err(_) if is_away => {}
                Err(error) => {
                    is_away = true;
                    self.line.notice(format!("{error} Still waiting.")).await;
                }
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn put_to_person(
        &self,
        hub: &Rest,
        id: TaskId,
        question: Option<&Question>,
    ) -> anyhow::Result<()> {
        let Some(Question { id: question_id, kind, text, .. }) = question else { return Ok(()) };
        let answer = match kind {
            QuestionKind::Question => self.line.ask(format!("Task {id} asks: {text}")).await,
            QuestionKind::Approval => None,
        };
        let Some(answer) = answer else {
            self.line.notice(format!("Task {id} waits for an answer, on the dashboard or by `agent-bridge answer`: {text}")).await;
            return Ok(());
        };
        let update = Update {
            note: Some(answer.parse()?),
            question_id: Some(question_id.clone()),
            ..Update::of(id)
        };
        match hub.update(update).await {
            // Someone else was quicker.
            Err(error) if error.kind == ErrorKind::Conflict => Ok(()),
            sent => Ok(sent.map(drop)?),
        }
    }

    fn project(&self) -> anyhow::Result<Project> {
        Project::load(self.root.path(), &self.config)
    }

    fn server(&self, name: &str) -> anyhow::Result<Value> {
        let mut project = self.project()?;
        let missing = || {
            format!("there is no MCP server {name} in .mcp.json. {}", project.warnings.join(" "))
        };
        project.servers.swap_remove(name).with_context(missing)
    }

    fn fill(&self, template: &str) -> anyhow::Result<String> {
        render(template, &self.progress.values)
    }
}
