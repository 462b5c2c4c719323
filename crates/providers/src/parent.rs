//! The process that started this one. For a proxy or a hook, that is the CLI.

use std::{fs, path::Path, time::Duration};

use tokio::process::Command;

const PS_TIMEOUT: Duration = Duration::from_secs(5);
/// A script's path follows its interpreter and the interpreter's options, within this many words.
const PROGRAM_WORDS: usize = 4;

/// How the parent was started. Most CLIs show only by this whether they will exit after one prompt.
#[derive(Default)]
pub struct ParentProcess {
    command_line: Vec<String>,
    pub(crate) has_terminal: bool,
}

/// The CLI's id, which is the same for its hooks and its MCP servers.
#[cfg(unix)]
pub fn id() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

/// The same on Windows. That has no `exec`, so shells and npm's shims stay between the CLI and what it starts.
#[cfg(windows)]
pub fn id() -> Option<u32> {
    use sysinfo::{ProcessRefreshKind, RefreshKind, System};

    const SHELLS: [&str; 5] = ["bash.exe", "cmd.exe", "powershell.exe", "pwsh.exe", "sh.exe"];
    /// An id is used again once its process has ended, so a chain of parents can run in a circle.
    const DEEPEST: usize = 8;
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_processes(ProcessRefreshKind::nothing()),
    )
    .ok()?;
    let own = system.process(sysinfo::get_current_pid().ok()?);
    let ancestors = std::iter::successors(own, |process| system.process(process.parent()?));
    let is_shell =
        |name: &std::ffi::OsStr| SHELLS.iter().any(|shell| name.eq_ignore_ascii_case(shell));
    Some(ancestors.skip(1).take(DEEPEST).find(|process| !is_shell(process.name()))?.pid().as_u32())
}

impl ParentProcess {
    pub async fn inspect() -> Self {
        let Some(pid) = id() else { return Self::default() };
        let (command_line, has_terminal) = tokio::join!(command_line(pid), has_terminal(pid));
        Self { command_line, has_terminal }
    }

    pub(crate) fn runs(&self, program: &str) -> bool {
        self.arguments_of(program).is_some()
    }

    /// Whether the parent is `program`, and was given one of these flags or subcommands.
    pub(crate) fn runs_with(&self, program: &str, wanted: &[&str]) -> bool {
        let arguments = self.arguments_of(program).unwrap_or_default();
        let mut names = arguments.iter().filter_map(|word| word.split('=').next());
        names.any(|name| wanted.contains(&name))
    }

    fn arguments_of(&self, program: &str) -> Option<&[String]> {
        let is_program =
            |word: &String| Path::new(word).file_stem().is_some_and(|it| it == program);
        let position = self.command_line.iter().take(PROGRAM_WORDS).position(is_program)?;
        Some(&self.command_line[position + 1..])
    }
}

#[cfg(windows)]
async fn command_line(pid: u32) -> Vec<String> {
    use sysinfo::{Pid, ProcessRefreshKind, RefreshKind, System, UpdateKind};

    let processes = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
    let system = System::new_with_specifics(RefreshKind::nothing().with_processes(processes));
    let words = system.ok().and_then(|it| Some(it.process(Pid::from_u32(pid))?.cmd().to_vec()));
    words.into_iter().flatten().map(|word| word.to_string_lossy().into()).collect()
}

#[cfg(unix)]
async fn command_line(pid: u32) -> Vec<String> {
    match fs::read(format!("/proc/{pid}/cmdline")) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).split('\0').map(str::to_owned).collect(),
        Err(_) => ps(pid, "args=").await.split_whitespace().map(str::to_owned).collect(),
    }
}

async fn has_terminal(pid: u32) -> bool {
    let streams = [0, 1].map(|stream| fs::read_link(format!("/proc/{pid}/fd/{stream}")));
    let [Ok(input), Ok(output)] = streams else {
        return !ps(pid, "tty=").await.trim_start().starts_with('?');
    };
    let is_terminal = |device: &Path| {
        ["/dev/pts/", "/dev/tty"].iter().any(|name| device.to_string_lossy().starts_with(name))
    };
    is_terminal(&input) && is_terminal(&output)
}

/// Asks `ps`, for a system without `/proc`. The answer is empty if `ps` cannot tell either.
async fn ps(pid: u32, column: &str) -> String {
    let mut command = Command::new("ps");
    command.args(["-ww", "-o", column, "-p", &pid.to_string()]);
    match bridge_process::capture_within(PS_TIMEOUT, &mut command, &[]).await {
        Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
        Err(error) => {
            tracing::debug!("cannot run ps: {error}");
            String::new()
        }
    }
}
