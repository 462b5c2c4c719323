//! A project's worker: `worker --recipe` in its folder, with the flags that `project add` was given.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bridge_protocol::limits;
use bridge_providers::Capability;
use bridge_proxy::discovery;
use bridge_service::{Home, Project};
use bridge_worker::{Config, Proposal, Recipe, RecipeFile};
use bridge_workspace::checkout;
use clap::parser::ValueSource;

use super::Args;
use crate::{hub_args::HubArgs, settings::Settings};

/// These flags say nothing about the project, or have done their work when it is added.
const NOT_KEPT: [&str; 5] = ["data-dir", "dir", "recipe", "trust", "yes"];

impl Args {
    pub(crate) fn hub(&self) -> &HubArgs {
        &self.hub
    }

    pub(crate) fn is_approved_unasked(&self) -> bool {
        self.yes
    }

    /// A folder of a monorepo is a project of its own, under that folder's name. A project that is added again
    /// with no flags keeps those that it has.
    pub(crate) async fn to_project(&self, dir: Option<PathBuf>) -> Result<Project> {
        for (id, instead) in
            [("url", "`agent-bridge join` chooses the hub"), ("max_tasks", "use `worker`")]
        {
            ensure!(
                !self.explicit.has(id),
                "a project takes no --{}; {instead}",
                id.replace('_', "-")
            );
        }
        let dir = dir.or(self.dir.clone()).unwrap_or(".".into());
        let dir = bridge_disk::canonical(&dir)
            .with_context(|| format!("cannot work in {}", dir.display()))?;
        let is_top = bridge_disk::canonical(checkout::root(&dir).await)? == dir;
        let name = match &self.agent.project {
            Some(name) => Some(name.clone()),
            None if is_top => checkout::project_name(&dir).await,
            None => {
                dir.file_name().and_then(|it| bridge_protocol::Name::nearest(&it.to_string_lossy()))
            }
        };
        let name =
            name.context("the folder's name is no project's; give one with --project")?.to_string();

        let mut flags =
            self.explicit.flags::<Self>(&[ValueSource::CommandLine, ValueSource::EnvVariable])?;
        let is_of_agent = |name: &str| ["name", "project", "skill", "allow-from"].contains(&name);
        flags.retain(|name, _| {
            !NOT_KEPT.contains(&&**name)
                && (is_of_agent(name) || self.explicit.has(&name.replace('-', "_")))
        });
        let earlier = self.hub.home()?.projects().into_iter().find(|it| it.dir == dir);
        if let Some(earlier) = earlier.filter(|_| flags.is_empty() && self.command.is_empty()) {
            return Ok(Project::new(earlier.name, dir, earlier.arguments));
        }
        if !is_top {
            flags.insert("project".into(), vec![format!("--project={name}")]);
        }
        let mut arguments: Vec<_> = flags.into_values().flatten().chain(["--".into()]).collect();
        for word in &self.command {
            arguments.push(word.to_str().context("the command is not valid Unicode")?.into());
        }
        Ok(Project::new(name, dir, arguments))
    }

    /// The recipe to propose for a folder that has none. It agrees with these flags.
    pub(crate) async fn proposal(&self, dir: &Path) -> Result<String> {
        let mut proposal = match self.in_place {
            true => Proposal::default(),
            false => Proposal::for_folder(dir, &bridge_disk::canonical(checkout::root(dir).await)?),
        };
        proposal.setup = self.setup.clone().or(proposal.setup);
        proposal.check = self.check.clone().or(proposal.check);
        proposal.providers = self.provider.iter().map(|kind| kind.name().into()).collect();
        if self.provider.is_empty() && self.command.is_empty() {
            let programs = Capability::Headless.providers().map(|it| it.program());
            proposal
                .providers
                .extend(programs.filter(|it| which::which(it).is_ok()).map(Into::into));
            ensure!(
                !proposal.providers.is_empty(),
                "none of {} is on your PATH; install one, or give `--provider builtin` or `-- COMMAND`",
                Capability::Headless.list_programs("`")
            );
        }
        if proposal.providers.is_empty() {
            proposal.allow.clear();
        }
        Ok(proposal.to_toml())
    }

    pub(crate) fn give_trust(&self, dir: &Path) -> Result<()> {
        if self.explicit.has("trust") {
            bridge_runtime::Trust::of(dir, &self.hub.data_dir()?).give()?;
        }
        Ok(())
    }
}

/// The worker's settings, with the recipe that is in force.
pub(crate) async fn configure(project: Project, home: Home, settings: Settings) -> Result<Config> {
    let recipe = RecipeFile::of(&project.dir, &home.data_dir).in_force()?;
    let recipe = recipe
        .context("its recipe is not approved; run `agent-bridge project add` in its folder")?;
    configure_with(&project, recipe, &home, &settings).await
}

pub(crate) async fn configure_with(
    project: &Project,
    recipe: Recipe,
    home: &Home,
    settings: &Settings,
) -> Result<Config> {
    let ours = ["--recipe".into(), format!("--data-dir={}", home.data_dir.display())];
    let mut args: Args = settings.parse_words(ours.into_iter().chain(project.arguments.clone()))?;
    args.fill_in(recipe)?;
    let runs_an_agent = !args.provider.is_empty();
    let mut config = super::configure(args, project.dir.clone(), settings).await?;
    if config.skills.is_empty() && runs_an_agent {
        let top = checkout::root(&project.dir).await;
        let found = [&project.dir, &top].into_iter().flat_map(|dir| discovery::skills(dir));
        config.skills = found.take(limits::PAGE).collect();
    }
    Ok(config)
}
