//! All that an agent and its subagents share: the directory, the project's setup and its servers.

use std::{path::Path, pin::pin, sync::Arc, time::Duration};

use bridge_llm::Tokens;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::{
    Config, Opening,
    history::History,
    hooks::{self, Moment, Verdict},
    mcp::Servers,
    permissions::Action,
    project::Project,
    prompts::{self, Prompts},
    root::Root,
    tools,
    turn::Line,
};

/// How long the servers may take to start before the person is told why nothing happens.
const QUIET_START: Duration = Duration::from_secs(2);

pub(crate) struct Workplace {
    pub(crate) config: Arc<Config>,
    pub(crate) root: Root,
    pub(crate) project: Project,
    pub(crate) prompts: Prompts,
    /// The end of the system prompt. It is made once, so that the vendor's cache stays warm.
    pub(crate) surroundings: String,
    pub(crate) servers: Servers,
    pub(crate) tokens: Mutex<Tokens>,
    /// What every hook is told.
    session: Value,
    own_server: Option<(String, Command)>,
    is_prepared: bool,
}

impl Workplace {
    pub(crate) fn new(
        config: Arc<Config>,
        Opening { id, checkout, environment, own_server, .. }: Opening,
        session_dir: &Path,
        history: &History,
    ) -> anyhow::Result<Self> {
        let home = config.project_dir.clone().unwrap_or_else(|| session_dir.join("workdir"));
        let mut root = Root::new(checkout.as_ref().unwrap_or(&home), &config)?;
        root.environment = environment;
        let project = Project::load(&home, &config)?;
        let prompts = Prompts::load(&config, &project.folder)?;
        let (cwd, transcript) =
            (root.path().to_string_lossy(), history.path().map(Path::to_string_lossy));
        Ok(Self {
            session: json!({"session_id": id, "transcript_path": transcript, "cwd": cwd}),
            surroundings: config.secrets.redact(prompts::surroundings(&root, &project.rules)),
            servers: Servers::default(),
            tokens: Mutex::default(),
            is_prepared: false,
            config,
            root,
            project,
            prompts,
            own_server,
        })
    }

    /// Connects the servers, and tells of all that was skipped. It does so once.
    pub(crate) async fn prepare(&mut self, line: &Line) {
        if self.is_prepared {
            return;
        }
        let Self { project, config, root, own_server, .. } = self;
        let (servers, failures) = {
            let mut connecting = pin!(Servers::connect(
                &project.servers,
                own_server.as_mut(),
                root,
                &config.secrets
            ));
            match tokio::time::timeout(QUIET_START, &mut connecting).await {
                Ok(connected) => connected,
                Err(_) => {
                    line.notice("Waiting for the MCP servers to start.").await;
                    connecting.await
                }
            }
        };
        (self.servers, self.is_prepared) = (servers, true);
        for warning in self.project.warnings.iter().chain(&failures) {
            line.notice(warning).await;
        }
    }

    /// Runs the hooks of a moment. `subject` is what their matchers are tried on.
    pub(crate) async fn hook(
        &self,
        moment: Moment,
        subject: &str,
        fields: Value,
        line: &Line,
    ) -> Verdict {
        self.hook_for_call(moment, subject, None, fields, line).await
    }

    /// The same for a tool call. `action` is what a hook's `if` is tried on.
    pub(crate) async fn hook_for_call(
        &self,
        moment: Moment,
        tool: &str,
        action: Option<&Action<'_>>,
        fields: Value,
        line: &Line,
    ) -> Verdict {
        let verdict = self.run_hooks(moment, &tools::names_of(tool), action, fields).await;
        for complaint in &verdict.complaints {
            line.notice(complaint).await;
        }
        verdict
    }

    pub(crate) async fn run_hooks(
        &self,
        moment: Moment,
        subjects: &[&str],
        action: Option<&Action<'_>>,
        mut input: Value,
    ) -> Verdict {
        for (name, value) in self.session.as_object().into_iter().flatten() {
            input[name] = value.clone();
        }
        let hooks = self.project.hooks.iter().filter(|hook| hook.applies(moment, subjects, action));
        hooks::run(hooks.collect(), moment, input, self).await
    }
}
