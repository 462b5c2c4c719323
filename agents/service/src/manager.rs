//! Having the system start the service at each login, and again after a crash.

mod launchd;
mod systemd;
mod task_scheduler;

use std::{
    fmt, fs,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use etcetera::{BaseStrategy, base_strategy::Xdg};
use tokio::process::Command;

use crate::home::{self, Home};

const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
pub enum Manager {
    Systemd,
    Launchd,
    TaskScheduler,
}

/// The command that is the service.
pub struct Invocation {
    pub program: String,
    pub arguments: Vec<String>,
}

impl Manager {
    /// `None` where this user has no service manager, as in a container.
    pub async fn detect() -> Option<Self> {
        if cfg!(windows) {
            Some(Self::TaskScheduler)
        } else if cfg!(target_os = "macos") {
            launchd::is_there().await.then_some(Self::Launchd)
        } else {
            systemd::is_there().await.then_some(Self::Systemd)
        }
    }

    /// Installs the service, in place of any earlier one, and starts it.
    pub async fn start(self, home: &Home, service: &Invocation) -> Result<()> {
        let file = self.file(home)?;
        let definition = match self {
            Self::Systemd => systemd::unit(service).into_bytes(),
            Self::Launchd => launchd::agent(service).into_bytes(),
            Self::TaskScheduler => task_scheduler::task(service)?,
        };
        fs::create_dir_all(file.parent().unwrap_or(&file))
            .and_then(|()| fs::write(&file, definition))
            .with_context(|| format!("cannot write {}", file.display()))?;
        match self {
            Self::Systemd => systemd::start(&file).await,
            Self::Launchd => launchd::start(&file).await,
            Self::TaskScheduler => task_scheduler::start(&file).await,
        }
    }

    /// Stops the service, and keeps the next login from starting it.
    pub async fn stop(self, home: &Home) -> Result<()> {
        if !self.file(home)?.exists() {
            return Ok(());
        }
        match self {
            Self::Systemd => systemd::stop().await,
            Self::Launchd => launchd::stop().await,
            Self::TaskScheduler => task_scheduler::stop().await,
        }
    }

    /// Uninstalls a service that was stopped. Returns the file that it removed, if there was one.
    pub async fn remove(self, home: &Home) -> Result<Option<PathBuf>> {
        let Some(file) = Some(self.file(home)?).filter(|it| it.exists()) else { return Ok(None) };
        home::remove(&file)?;
        match self {
            Self::Systemd => systemd::reload().await?,
            Self::Launchd => {}
            Self::TaskScheduler => task_scheduler::delete().await?,
        }
        Ok(Some(file))
    }

    /// What a machine at which nobody logs in still needs, if anything.
    pub fn advice(self) -> Option<&'static str> {
        match self {
            Self::Systemd => (!systemd::lingers()).then_some(
                "It runs only while you are logged in. On a server, keep it running with:\n  loginctl enable-linger",
            ),
            Self::Launchd | Self::TaskScheduler => Some("After a reboot it starts when you log in."),
        }
    }

    fn file(self, home: &Home) -> Result<PathBuf> {
        let dirs = Xdg::new().context("there is no home directory")?;
        Ok(match self {
            Self::Systemd => dirs.config_dir().join("systemd/user").join(systemd::UNIT),
            Self::Launchd => {
                dirs.home_dir().join(format!("Library/LaunchAgents/{}.plist", launchd::LABEL))
            }
            Self::TaskScheduler => home.dir().join("task.xml"),
        })
    }
}

impl fmt::Display for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Systemd => "a systemd user unit",
            Self::Launchd => "a launchd agent",
            Self::TaskScheduler => "a logon task",
        })
    }
}

impl Invocation {
    /// Starts the service with no manager. It outlives this process and its terminal, and not the machine.
    pub fn detach(&self, home: &Home) -> Result<()> {
        let mut command = std::process::Command::new(&self.program);
        command.args(&self.arguments).current_dir(&home.data_dir);
        bridge_process::start_daemon(&mut command, Stdio::null())
            .context("cannot start the service")?;
        Ok(())
    }
}

/// Runs one of the system's commands, and returns its stdout.
async fn run(program: &str, arguments: &[&str]) -> Result<String> {
    let line = format!("{program} {}", arguments.join(" "));
    let mut command = Command::new(program);
    let output =
        bridge_process::capture_within(COMMAND_TIMEOUT, command.args(arguments), &[]).await;
    let output = output.with_context(|| format!("cannot run `{line}`"))?;
    ensure!(
        output.status.success(),
        "`{line}` failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

fn as_text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not valid Unicode", path.display()))
}
