//! What does a worker's tasks, and what reviews them.

use std::{path::Path, str::FromStr};

use anyhow::{Context, Result, ensure};
use bridge_providers::{Capability, Provider, headless::Permissions};
use bridge_worker::Engine;

use super::Args;
use crate::{commands::setup::proxy_path, model_args::ProjectArgs, settings::Settings};

/// The value of `--provider`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum AgentKind {
    Cli(Provider),
    Acp,
    Builtin,
}

impl AgentKind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Cli(provider) => provider.program(),
            Self::Acp => "acp",
            Self::Builtin => "builtin",
        }
    }
}

impl FromStr for AgentKind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        if name.trim().eq_ignore_ascii_case("builtin") {
            return Ok(Self::Builtin);
        }
        if name.trim().eq_ignore_ascii_case("acp") {
            return Ok(Self::Acp);
        }
        Capability::Headless.parse_provider(name).map(Self::Cli).map_err(|_| {
            let programs: Vec<_> =
                Capability::Headless.providers().map(Provider::program).collect();
            format!("the providers are {}, acp and builtin", programs.join(", "))
        })
    }
}

impl Args {
    pub(super) fn engines(&self, dir: &Path, settings: &Settings) -> Result<Vec<Engine>> {
        if self.provider.is_empty() {
            let (program, arguments) = self.command.split_first()
                .context("say who does the work: `--provider claude` (or another; see --help), or `-- COMMAND`")?;
            return Ok(vec![Engine::Command {
                program: program.clone(),
                arguments: arguments.into(),
            }]);
        }
        ensure!(
            self.command.is_empty() || self.provider.contains(&AgentKind::Acp),
            "--provider and a command cannot be used together, unless the command is an agent's: `--provider acp -- COMMAND`"
        );
        let firsts = self
            .provider
            .iter()
            .enumerate()
            .filter(|(index, kind)| !self.provider[..*index].contains(kind));
        firsts.map(|(_, kind)| self.engine(*kind, self.permissions, dir, settings)).collect()
    }

    /// If the reviewer is also a provider, another reviews the tasks that it does itself.
    pub(super) fn reviewers(&self, dir: &Path, settings: &Settings) -> Result<Vec<Engine>> {
        let Some(reviewer) = self.reviewer else { return Ok(Vec::new()) };
        let other = self.provider.iter().copied().find(|kind| *kind != reviewer);
        let is_also_author = self.provider.contains(&reviewer);
        ensure!(
            !is_also_author || other.is_some(),
            "the reviewer must be another provider than the one that does the work"
        );
        let kinds = [reviewer].into_iter().chain(other.filter(|_| is_also_author));
        kinds.map(|kind| self.engine(kind, Permissions::Read, dir, settings)).collect()
    }

    fn engine(
        &self,
        kind: AgentKind,
        permissions: Permissions,
        dir: &Path,
        settings: &Settings,
    ) -> Result<Engine> {
        let proxy = proxy_path()?;
        Ok(match kind {
            AgentKind::Cli(provider) => Engine::Cli { provider, proxy },
            AgentKind::Acp => {
                let command = self.command.split_first().filter(|_| self.provider.contains(&kind));
                let (program, arguments) = command.context(
                    "--provider acp needs the agent's command: `--provider acp -- COMMAND`",
                )?;
                Engine::Acp { program: program.clone(), arguments: arguments.into(), proxy }
            }
            AgentKind::Builtin => {
                ensure!(
                    self.wrap.is_none(),
                    "--wrap cannot hold the built-in agent, which runs inside the worker"
                );
                let mut model = self.model.clone();
                // `--model` is for the default provider.
                if self.provider.first() != Some(&kind) {
                    model.choice.model = settings.value("AGENT_MODEL");
                }
                let project = ProjectArgs { dir: Some(dir.into()), permissions };
                let config = model.config(project, self.hub.data_dir()?, settings)?;
                config.model()?;
                Engine::Builtin { config: config.into(), proxy }
            }
        })
    }
}
