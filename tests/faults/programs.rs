//! Starting the binaries under test, and keeping what they log.

use std::{
    fmt::Display,
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use bridge_protocol::TaskId;
use bridge_test_support::Machine;
use tokio::process::Command;

use crate::{agents::Agent, plan::Store};

/// A worker's command. It records that it ran, takes long enough for a fault to interrupt it, and
/// answers with the task's description.
const WORK: &str = r#"echo "$BRIDGE_TASK_ID" >>"$RUNS"; sleep 0.6; cat"#;

pub(crate) struct Programs {
    /// This directory stays after the run, so that a failure can be looked into.
    pub(crate) logs: PathBuf,
    /// The machine on which the proxies and workers run.
    machine: Machine,
}

impl Programs {
    pub(crate) fn new(store: Store) -> Self {
        let name = format!("faults-{store:?}").to_lowercase();
        let logs = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        if logs.exists() {
            fs::remove_dir_all(&logs).unwrap();
        }
        fs::create_dir_all(&logs).unwrap();
        Self { logs, machine: Self::with_chosen_binaries(Machine::new()) }
    }

    pub(crate) fn hub(&self, machine: &Machine, number: usize) -> Command {
        // A limit on file size must make the hub's writes fail, not kill it, and must spare its log.
        let script = r#"trap '' XFSZ; exec agent-bridge serve 2> >(cat >>"$LOG")"#;
        let mut command = Self::with_chosen_binaries(machine.clone()).command("bash");
        command.args(["-c", script]).env("LOG", self.logs.join(format!("hub-{number}.log")));
        command
    }

    /// The proxy gets a Claude Code session id, so it comes back from a kill as the same agent.
    pub(crate) fn proxy(&self, agent: &Agent, token: &str) -> Command {
        let mut command = self.agent_command("agent-bridge-proxy", agent, token);
        command.env("CLAUDE_CODE_SESSION_ID", &agent.name);
        match agent.sleeps {
            true => command
                .env("CLAUDE_CODE_MESSAGING_SOCKET", self.inbox_of(agent))
                .env("BRIDGE_WAKES_PER_HOUR", "1000000"),
            false => command.env("BRIDGE_WAKE", "off"),
        };
        command
    }

    pub(crate) fn folder_of(&self, agent: &Agent) -> PathBuf {
        self.machine.path(&agent.name)
    }

    /// The socket at which a sleeper is woken.
    pub(crate) fn inbox_of(&self, agent: &Agent) -> PathBuf {
        self.machine.path(&format!("{}.sock", agent.name))
    }

    pub(crate) fn worker(&self, agent: &Agent, token: &str) -> Command {
        let mut command = self.agent_command("agent-bridge", agent, token);
        command.args(["worker", "--jobs", "2", "--", "sh", "-c", WORK]);
        command.env("RUNS", self.logs.join("runs"));
        command
    }

    /// Adds a line to the test's own log, whose times line up with those in the programs' logs.
    pub(crate) fn log(&self, line: impl Display) {
        writeln!(self.open_log("faults"), "{} {line}", chrono::Utc::now().format("%FT%T%.3fZ"))
            .unwrap();
    }

    /// The task of each run of a worker's command.
    pub(crate) fn runs(&self) -> Vec<TaskId> {
        let runs = fs::read_to_string(self.logs.join("runs")).unwrap_or_default();
        runs.lines().map(|id| id.parse().unwrap()).collect()
    }

    pub(crate) fn panics(&self) -> Vec<String> {
        let logs = fs::read_dir(&self.logs).unwrap().map(|entry| entry.unwrap().path());
        logs.filter(|log| fs::read_to_string(log).unwrap().contains("panicked"))
            .map(|log| format!("there is a panic in {}", log.display()))
            .collect()
    }

    /// Puts `BRIDGE_BIN_DIR`, if that is set, in place of the binaries that Cargo built.
    pub(crate) fn with_chosen_binaries(machine: Machine) -> Machine {
        let Some(dir) = std::env::var_os("BRIDGE_BIN_DIR") else { return machine };
        let dir = std::path::absolute(dir).unwrap();
        for program in ["agent-bridge", "agent-bridge-proxy"] {
            assert!(dir.join(program).is_file(), "BRIDGE_BIN_DIR has no {program}");
        }
        machine.with_first_on_path(&dir)
    }

    fn agent_command(&self, program: &str, agent: &Agent, token: &str) -> Command {
        let mut command = self.machine.in_dir(&agent.name).command(program);
        command
            .env("BRIDGE_URL", agent.relay.url())
            .env("BRIDGE_TOKEN", token)
            .env("BRIDGE_AGENT_NAME", &agent.name)
            .env("BRIDGE_SKILLS", agent.skill())
            .stderr(self.open_log(&agent.name));
        command
    }

    pub(crate) fn open_log(&self, name: &str) -> File {
        File::options()
            .create(true)
            .append(true)
            .open(self.logs.join(format!("{name}.log")))
            .unwrap()
    }
}
