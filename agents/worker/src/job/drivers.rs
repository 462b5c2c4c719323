//! Starting the driver that suits a job's engine.

use std::path::Path;

use anyhow::{Context, Result};
use bridge_process::{Child, Pipes};
use bridge_protocol::Task;
use bridge_providers::{
    OUTPUT_DIR, Provider, SERVER_NAME, WORKER_URL,
    driver::{Session, Tally},
    headless::{Launch, Limits, Permissions},
};
use bridge_runtime::{Conversation, Opening, SessionId};
use tokio::process::Command;

use super::{Job, site::Site};
use crate::{
    Engine, confinement,
    driver::{Driver, drive_builtin, drive_cli, drive_command},
    journal::STDOUT,
    readiness::locate,
    worker::Worker,
};

/// Who a run is: the task's own agent, or its reviewer.
#[derive(Clone, Copy)]
pub(super) struct Role<'a> {
    pub(super) engine: &'a Engine,
    pub(super) permissions: Permissions,
    pub(super) model: Option<&'a str>,
    /// The conversation to resume.
    pub(super) conversation: Option<&'a str>,
    pub(super) tally: Tally,
}

impl Job {
    pub(super) async fn start_driver(
        &self,
        role: Role<'_>,
        task: &Task,
        site: &Site,
    ) -> Result<Driver> {
        let Worker { config, journal, .. } = &*self.worker;
        let Role { engine, permissions, model, conversation, tally } = role;
        let (title, is_resumed) = (engine.title(), conversation.is_some());
        let policy_file = journal.path(self.id, "toml");
        let launch = async |provider: Option<Provider>, proxy| -> Result<Launch> {
            let limits = Limits { permissions, ..confinement::of_run(config, &site.dir).await? };
            let variable =
                |name| Some((name, site.environment.get(name)?.to_string_lossy().into_owned()));
            let spent = tally.spent.cost_usd.unwrap_or(0.0);
            Ok(Launch {
                limits: confinement::hide_secrets(limits, provider, &config.data_dir).await?,
                proxy,
                proxy_variables: [WORKER_URL, OUTPUT_DIR]
                    .into_iter()
                    .filter_map(variable)
                    .collect(),
                model,
                conversation,
                tally,
                budget_usd: self.budget_for(task).map(|budget| budget - spent),
                policy_file: &policy_file,
            })
        };
        match engine {
            Engine::Cli { provider, proxy } => {
                let prepared = provider.prepare_run(&launch(Some(*provider), proxy).await?)?;
                self.start_cli(prepared, site, title, is_resumed).await
            }
            Engine::Acp { program, arguments, proxy } => {
                let mut command = Command::new(locate(program, &config.dir)?);
                command.args(arguments);
                let prepared =
                    bridge_providers::prepare_acp_run(command, &launch(None, proxy).await?);
                self.start_cli(prepared, site, title, is_resumed).await
            }
            Engine::Builtin { config, proxy } => {
                let opening = self.opening(proxy, role, site);
                let (id, conversation) =
                    (opening.id.to_string(), Conversation::open(config, opening)?);
                Ok(Driver::start(|port| drive_builtin(id, conversation, tally, port)))
            }
            Engine::Command { program, arguments } => {
                let command = site.command(locate(program, &config.dir)?, arguments);
                let (child, stdout) =
                    (self.spawn(command, site, &title).await?, journal.path(self.id, STDOUT));
                Ok(Driver::start(|port| drive_command(title, child, stdout, port)))
            }
        }
    }

    async fn start_cli(
        &self,
        (command, session): (Command, Session),
        site: &Site,
        title: String,
        is_resumed: bool,
    ) -> Result<Driver> {
        let child = self.spawn(command, site, &title).await?;
        Ok(Driver::start(|port| drive_cli(title, child, session, is_resumed, port)))
    }

    /// The built-in agent's conversation. `proxy` is the MCP server through which it sees its task.
    fn opening(&self, proxy: &Path, role: Role, site: &Site) -> Opening {
        let resumed = role.conversation.and_then(|id| id.parse().ok());
        Opening {
            id: resumed.unwrap_or_else(|| SessionId::random(&format!("task-{}", self.id))),
            checkout: Some(site.dir.clone()),
            environment: site.environment.clone(),
            own_server: Some((SERVER_NAME.into(), Command::new(proxy))),
            model: role.model.map(Into::into),
            ..Opening::default()
        }
    }

    pub(super) async fn spawn(
        &self,
        command: Command,
        site: &Site,
        title: &str,
    ) -> Result<(Child, Pipes)> {
        let git_dir = self.worker.repository.as_ref().map_or(&*site.dir, |it| it.common_dir());
        let top = site.worktree.as_ref().map_or(&*site.dir, |it| it.path());
        let mut command = self.worker.config.steps.wrapped(command, git_dir, top);
        site.environment.apply(command.current_dir(&site.dir));
        bridge_process::spawn(&mut command).await.with_context(|| format!("cannot run {title}"))
    }
}
