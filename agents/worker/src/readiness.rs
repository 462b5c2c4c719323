//! Finding what would fail every task, before any is taken.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use bridge_providers::headless::{Limits, Permissions};
use bridge_workspace::Repository;

use crate::{Config, Engine, Isolation, confinement};

/// The checks that are too slow to repeat, and then the others. Returns the repository, if tasks get
/// worktrees.
pub(crate) async fn check_at_start(config: &Config) -> Result<Option<Repository>> {
    for reviewer in &config.reviewers {
        if let Engine::Cli { provider, .. } = reviewer {
            let limits = Limits {
                permissions: Permissions::Read,
                ..confinement::of_run(config, &config.dir).await?
            };
            provider.check_headless(&limits).await?;
        }
    }
    for engine in &config.engines {
        if let Engine::Cli { provider, .. } = engine {
            provider.check_headless(&confinement::of_run(config, &config.dir).await?).await?;
        }
        if config.budget_usd.or(config.daily_budget_usd).is_some() && !engine.reports_cost() {
            tracing::warn!(
                "{} is not known to report its cost, so a budget cannot hold unless it does",
                engine.title()
            );
        }
    }
    let repository = match config.isolation {
        Isolation::InPlace => None,
        Isolation::AsNeeded => match Repository::open(&config.dir).await {
            Ok(repository) if repository.head().await.is_ok() => Some(repository),
            Ok(_) | Err(_) => None,
        },
        Isolation::Worktree => {
            Some(Repository::open(&config.dir).await.with_context(|| no_repository(config))?)
        }
    };
    check(config, repository.as_ref()).await?;
    Ok(repository)
}

/// The checks before each task.
pub(crate) async fn check(config: &Config, repository: Option<&Repository>) -> Result<()> {
    ensure!(config.dir.is_dir(), "its folder {} is not there", config.dir.display());
    if let Some(repository) = repository {
        repository.head().await.with_context(|| no_repository(config))?;
    }
    if let Some(wrapper) = config.steps.wrap.first() {
        locate(wrapper.as_ref(), &config.dir)?;
    }
    for engine in &config.engines {
        check_programs(engine, config, repository).await?;
    }
    Ok(())
}

async fn check_programs(
    engine: &Engine,
    config: &Config,
    repository: Option<&Repository>,
) -> Result<()> {
    if let Some(proxy) = engine.proxy() {
        locate(proxy.as_ref(), &config.dir)?;
    }
    match engine {
        Engine::Cli { provider, .. } => locate(provider.program().as_ref(), &config.dir).map(drop),
        Engine::Acp { program, .. } => locate(program, &config.dir).map(drop),
        Engine::Builtin { .. } => Ok(()),
        Engine::Command { program, arguments } => {
            let found = locate(program, &config.dir)?;
            let Some(repository) = repository else { return Ok(()) };
            let is_from_path = Path::new(program).components().count() == 1;
            let files =
                arguments.iter().map(Path::new).filter(|it| it.is_absolute() && it.is_file());
            for file in files.chain((!is_from_path).then_some(&*found)) {
                require_a_copy(repository, file).await?;
            }
            Ok(())
        }
    }
}

/// A script often finds its project by its own path, so the user's copy must not run. What git
/// ignores, such as a virtual environment, is a tool and no part of the project.
async fn require_a_copy(repository: &Repository, file: &Path) -> Result<()> {
    ensure!(
        !repository.is_uncommitted(file).await? || repository.is_ignored(file).await?,
        "{} is not committed, so a task's worktree has no copy of it; commit it, or move it out of the repository",
        file.display()
    );
    Ok(())
}

/// Where a program is: on `PATH`, or from here, or in `dir`.
pub(crate) fn locate(program: &OsStr, dir: &Path) -> Result<PathBuf> {
    let found = which::which(program).or_else(|_| which::which_in(program, None::<&str>, dir));
    found.ok().with_context(|| {
        format!(
            "cannot run `{}`: there is no such program, on your PATH or in {}",
            program.display(),
            dir.display()
        )
    })
}

fn no_repository(config: &Config) -> String {
    format!(
        "a worktree needs a git repository with a commit, and {} is none (--in-place works without)",
        config.dir.display()
    )
}
