//! Ann's machine: her service, whose one project has a script in the place of Claude Code.

use std::fs;

use bridge_checker::history::{History, QUESTION};
use bridge_protocol::TaskId;
use bridge_test_support::{Machine, eventually};
use tokio::process::Command;

use crate::{agents::Agent, programs::Programs};

pub(crate) const PROJECT: &str = "shop";

/// Each run writes a file, says so, and asks to run a command. Some first ask their sender a question. The script
/// records in `~/journal` what it has done, after doing it.
const CLAUDE: &str = r#"
    [ "$1" = --version ] && exec echo 9.9.9
    [ "$1" = auth ] && exec echo '{"loggedIn": true}'
    read -r prompt; echo '{"type": "system", "subtype": "init", "session_id": "c1"}'
    task=$BRIDGE_TASK_ID; file=work-$task-$$
    call() { curl -s "$BRIDGE_WORKER_URL/rpc" -d "{\"method\": \"$1\", \"params\": {\"task_id\": \"$task\"$2}}"; }
    end_turn() { echo '{"type": "result", "session_id": "c1", "result": "Bye."}'; exit; }
    description=$(call task.get | jq -r .result.description)

    echo work > "$file" && echo "edited $task $file" >> ~/journal
    echo "{\"type\": \"assistant\", \"message\": {\"content\": [{\"type\": \"text\", \"text\": \"$file\"}]}}"
    case $description in *[05]) [ -e "asked-$task" ] || {
        touch "asked-$task"; call task.update ', "status": "INPUT_REQUIRED", "note": "QUESTION"' > /dev/null; end_turn
    } ;; esac
    echo "{\"type\": \"control_request\", \"request_id\": \"r\", \"request\": {\"subtype\": \"can_use_tool\", \"tool_name\": \"Bash\", \"input\": {\"command\": \"make\"}}}"
    while read -r answer || exit; do case $answer in *'"allow"'*) break ;; *control_*) exit ;; esac; done
    echo "allowed $task" >> ~/journal
    call task.update ", \"status\": \"DONE\", \"result\": \"$description\"" > /dev/null
    end_turn"#;

/// `up` would connect any real agent CLI that it found.
const PROGRAMS: [&str; 7] = ["bash", "curl", "env", "git", "jq", "sh", "touch"];

pub(crate) struct Service(Machine);

impl Service {
    pub(crate) async fn set_up(agent: &Agent, token: &str) -> Self {
        let machine = Machine::client_of("").with_only(&PROGRAMS).in_dir(PROJECT);
        let machine = Programs::with_chosen_binaries(machine);
        machine.install("claude", &CLAUDE.replace("QUESTION", QUESTION));
        machine.write(".gitconfig", "[user]\nname = Ann\nemail = ann@example.com\n");
        machine
            .shell(
                "git init -qb main; echo one > a; git add a; git commit -qm first; echo two >> a",
            )
            .await;
        machine.run(&["join", &agent.relay.url(), "--token", token]).await.unwrap();
        let add = ["project", "add", "--yes", "--name", &agent.name, "--jobs", "2", "--keep", "0"];
        machine.run(&add).await.unwrap();
        Self(machine)
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = self.0.command("agent-bridge");
        command.args(["up", "--foreground", "--notify=false"]);
        command
    }

    /// Waits until the worker has reported on every job. That of a cancelled task outlasts the task.
    pub(crate) async fn finish_jobs(&self) {
        let workers = self.0.data_dir().join("workers");
        let is_job = |entry: fs::DirEntry| {
            entry
                .file_name()
                .to_str()
                .is_some_and(|it| it.starts_with("t-") && it.ends_with(".json"))
        };
        let has_jobs =
            |worker: fs::DirEntry| fs::read_dir(worker.path()).unwrap().flatten().any(is_job);
        eventually("the last jobs", async || {
            !fs::read_dir(&workers).unwrap().flatten().any(has_jobs)
        })
        .await;
    }

    /// Adds what the runs have done to the history. A killed worker loses the log's lines that it has not sent, so
    /// only the runs of a task that no kill disturbed must be in its log.
    pub(crate) fn record_runs(
        &self,
        history: &mut History,
        is_undisturbed: impl Fn(TaskId) -> bool,
    ) {
        for line in fs::read_to_string(self.0.path("journal")).unwrap_or_default().lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["edited", task, file] => history.edits.push((task.parse().unwrap(), file.into())),
                ["allowed", task] => history.allowed_commands.push(task.parse().unwrap()),
                _ => panic!("the journal has the line {line:?}"),
            }
        }
        let said = history.edits.iter().filter(|(task, _)| is_undisturbed(*task));
        history.log_lines.extend(said.cloned());
    }
}
