//! A user's machine with no service manager and no desktop, on which the service runs detached.

use std::{fs, process::Stdio};

pub(super) use serde_json::{Value, json};
use tokio::process::Child;

pub(super) use crate::{
    harness::*,
    worker::{MODEL, rig::HALT},
};

/// `up` connects every agent CLI that it finds, so it must find none of the system's.
const PROGRAMS: [&str; 18] = [
    "bash",
    "cat",
    "chmod",
    "curl",
    "env",
    "git",
    "grep",
    "jq",
    "ls",
    "mkdir",
    "mv",
    "rm",
    "sed",
    "sh",
    "sleep",
    "stat",
    "systemctl",
    "touch",
];

pub(super) struct Station {
    /// The service's hub. This never starts a process of its own.
    pub(super) hub: Hub,
    pub(super) machine: Machine,
    _service: StopsService,
}

impl Station {
    /// The empty runtime directory leads neither `systemctl` nor a notification to the system's own session.
    pub(super) fn new() -> Self {
        let machine = Machine::new().on_sqlite().with_only(&PROGRAMS);
        fs::create_dir(machine.path("run")).unwrap();
        machine.write(".gitconfig", "[user]\nname = Ann\nemail = ann@example.com\n");
        let machine = machine.with_env("XDG_RUNTIME_DIR", machine.path("run").display());
        Self {
            hub: Hub::stopped(machine.clone()),
            _service: StopsService(machine.clone()),
            machine,
        }
    }

    pub(super) async fn started(flags: &[&str]) -> Self {
        let station = Self::new();
        station.up(flags).await.unwrap();
        station
    }

    /// `script` stands in for Claude Code, and has the functions of [`MODEL`].
    pub(super) async fn with_claude(script: &str) -> Self {
        let station = Self::new();
        station.machine.install("claude", &format!("{MODEL}\n{script}"));
        station.up(&[]).await.unwrap();
        station
    }

    pub(super) async fn up(&self, flags: &[&str]) -> Result<String, String> {
        let port = self.hub.port.to_string();
        Ok(self.machine.run(&[&["up", "--yes", "--port", &port], flags].concat()).await?.0)
    }

    /// With nothing of the shell's environment.
    pub(super) async fn start_as_a_unit_would(&self) -> Child {
        let program = self.sh("command -v agent-bridge").await;
        let mut unit = self.machine.command(program.trim());
        unit.env_clear()
            .env("HOME", self.machine.path(""))
            .env("PATH", "/nowhere")
            .current_dir("/");
        let unit = unit.args(["up", "--foreground"]).stderr(Stdio::null()).spawn().unwrap();
        self.until_status("kept by the service").await;
        unit
    }

    /// Makes a repository, unless there is one, and stands in it.
    pub(super) async fn repository(&self, name: &str) -> Machine {
        let place = self.machine.in_dir(name);
        let start =
            format!("git init -qb main; echo '{name}' > README; git add .; git commit -qm first");
        place.shell(&format!("git rev-parse 2> /dev/null || {{ {start}; }}")).await;
        place
    }

    pub(super) async fn add(&self, name: &str, flags: &[&str]) -> String {
        self.repository(name)
            .await
            .run(&[&["project", "add", "--yes"], flags].concat())
            .await
            .unwrap()
            .0
    }

    pub(super) async fn run(&self, arguments: &[&str]) -> String {
        self.machine.run(arguments).await.unwrap().0
    }

    pub(super) async fn sh(&self, script: &str) -> String {
        self.machine.shell(script).await
    }

    pub(super) async fn give(&self, project: &str, description: &str) -> Value {
        self.run(&["delegate", "T", description, "--project", project, "--json"])
            .await
            .parse()
            .unwrap()
    }

    pub(super) async fn has_done(&self, project: &str, script: &str) -> Value {
        self.hub.task_reaches(&self.give(project, script).await, "status", "DONE").await
    }

    pub(super) async fn status(&self) -> Value {
        self.run(&["status", "--json"]).await.parse().unwrap()
    }

    pub(super) async fn until_status(&self, words: &str) {
        eventually(words, async || self.run(&["status"]).await.contains(words)).await;
    }

    pub(super) async fn reaches(&self, file: &str) {
        eventually(file, async || self.machine.path(file).exists()).await;
    }

    pub(super) async fn pid(&self) -> Value {
        self.status().await["service"]["pid"].take()
    }

    /// `kill -9`.
    pub(super) async fn kill(&self) {
        self.sh(&format!("kill -9 {}", self.pid().await)).await;
        self.until_status("The service is not running").await;
    }
}
