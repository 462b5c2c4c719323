//! All that an agent and its subagents share: the directory, the project's setup and its MCP
//! servers.

use std::{
    path::{Path, PathBuf},
    pin::pin,
    sync::Arc,
    time::Duration,
};

use bridge_llm::Usage;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::{
    config::Config,
    hooks::{self, EndReason, HookEvent, HookOutcome, StartSource},
    mcp::Servers,
    permissions::Action,
    project::Project,
    prompts::{self, Prompts},
    root::Root,
    session::SessionId,
    tool_table,
    turn::UserChannel,
};

/// How long the MCP servers may take to start before the person is told why nothing happens.
const SLOW_START_NOTICE_DELAY: Duration = Duration::from_secs(2);

pub(crate) struct AgentContext {
    pub(crate) config: Arc<Config>,
    pub(crate) root: Root,
    pub(crate) project: Project,
    pub(crate) prompts: Prompts,
    /// The end of the system prompt. It is made only once, so that the vendor's cache stays warm.
    pub(crate) directory_prompt: String,
    pub(crate) servers: Servers,
    pub(crate) usage: Arc<Mutex<Usage>>,
    /// The name of the model to use in place of the configured one.
    pub(crate) model: Option<String>,
    session_id: SessionId,
    transcript: Option<PathBuf>,
    own_server: Option<(String, Command)>,
    is_connected: bool,
}

impl AgentContext {
    /// The agent works in `root`, which may be a checkout of the project in `project_dir`.
    pub(crate) fn new(
        config: Arc<Config>,
        root: Root,
        project_dir: &Path,
        session_id: SessionId,
        transcript: Option<PathBuf>,
        own_server: Option<(String, Command)>,
    ) -> anyhow::Result<Self> {
        let project = Project::load(project_dir, &config)?;
        Ok(Self {
            prompts: Prompts::load(&config, &project.folder)?,
            directory_prompt: config
                .secrets
                .redact(prompts::describe_directory(&root, &project.rules)),
            servers: Servers::default(),
            usage: Arc::default(),
            model: None,
            is_connected: false,
            config,
            root,
            project,
            session_id,
            transcript,
            own_server,
        })
    }

    /// Connects the MCP servers, and tells the user of all that was skipped. Later calls do
    /// nothing.
    pub(crate) async fn connect(&mut self, user: &UserChannel) {
        if self.is_connected {
            return;
        }
        let mut connecting = pin!(Servers::connect(
            &self.project.servers,
            self.own_server.as_mut(),
            &self.root,
            &self.config.secrets
        ));
        let (servers, failures) =
            match tokio::time::timeout(SLOW_START_NOTICE_DELAY, &mut connecting).await {
                Ok(connected) => connected,
                Err(_) => {
                    user.notify("Waiting for the MCP servers to start.").await;
                    connecting.await
                }
            };
        self.servers = servers;
        self.is_connected = true;
        for warning in self.project.warnings.iter().chain(&failures) {
            user.notify(warning).await;
        }
    }

    /// Restarts the MCP servers that have ended, and lists again the tools of those that changed them.
    pub(crate) async fn refresh_servers(&self, user: &UserChannel) {
        for notice in self.servers.refresh(&self.root, &self.config.secrets).await {
            user.notify(notice).await;
        }
    }

    /// The context of a history's first message.
    pub(crate) fn describe_files(&self) -> String {
        self.config.secrets.redact(prompts::describe_files(&self.root))
    }

    /// Runs the `SessionStart` hooks, and returns what they add for the model.
    pub(crate) async fn run_start_hooks(
        &self,
        source: StartSource,
        user: &UserChannel,
    ) -> Vec<String> {
        let source = source.as_ref();
        self.run_hooks(HookEvent::SessionStart, source, json!({"source": source}), user)
            .await
            .context
    }

    /// Runs the `SessionEnd` hooks. There may be no turn to show their warnings in, so those are
    /// logged.
    pub(crate) async fn run_end_hooks(&self, reason: EndReason) {
        let reason = reason.as_ref();
        let input = json!({"reason": reason});
        let outcome = self.run_matching_hooks(HookEvent::SessionEnd, &[reason], None, input).await;
        for warning in outcome.warnings {
            tracing::warn!("{warning}");
        }
    }

    /// Runs the hooks of an event whose matchers fit `subject`, and shows the user their warnings.
    pub(crate) async fn run_hooks(
        &self,
        event: HookEvent,
        subject: &str,
        input: Value,
        user: &UserChannel,
    ) -> HookOutcome {
        let outcome = self.run_matching_hooks(event, &[subject], None, input).await;
        show_warnings(&outcome, user).await;
        outcome
    }

    /// Like [`Self::run_hooks`], for an event about a tool call. A hook's `if` is tried on
    /// `action`.
    pub(crate) async fn run_tool_hooks(
        &self,
        event: HookEvent,
        tool: &str,
        action: Option<&Action<'_>>,
        input: Value,
        user: &UserChannel,
    ) -> HookOutcome {
        let outcome =
            self.run_matching_hooks(event, &tool_table::names_of(tool), action, input).await;
        show_warnings(&outcome, user).await;
        outcome
    }

    async fn run_matching_hooks(
        &self,
        event: HookEvent,
        subjects: &[&str],
        action: Option<&Action<'_>>,
        mut input: Value,
    ) -> HookOutcome {
        input["session_id"] = json!(self.session_id);
        input["transcript_path"] = json!(self.transcript.as_deref().map(Path::to_string_lossy));
        input["cwd"] = json!(self.root.path().to_string_lossy());
        input["hook_event_name"] = event.as_ref().into();
        let hooks: Vec<_> = self
            .project
            .hooks
            .iter()
            .filter(|hook| hook.applies(event, subjects, action))
            .collect();
        hooks::run(&hooks, &input, &self.root, &self.config.secrets).await
    }
}

async fn show_warnings(outcome: &HookOutcome, user: &UserChannel) {
    for warning in &outcome.warnings {
        user.notify(warning).await;
    }
}
