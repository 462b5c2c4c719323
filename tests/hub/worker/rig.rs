//! A user's untidy repository with a worker in it, whose tasks are shell scripts.

use std::process::Stdio;

pub(crate) use serde_json::{Value, json};
use tokio::process::{Child, Command};

pub(crate) use crate::harness::*;

/// `a` has an uncommitted edit, `b` a staged one, and `notes` is untracked. `develop` is ahead of `main`.
const REPOSITORY: &str = r#"
    git config --global user.name Ann; git config --global user.email ann@example.com
    git config --global protocol.file.allow always
    git init -qb main; mkdir src; echo one > a; echo one > b; echo one > src/c; echo '*.log' > .gitignore
    git add .; git commit -qm first; echo two >> src/c; git commit -qam second; git tag v1
    git switch -qc develop; echo develop > d; git add d; git commit -qm third; git switch -q main
    echo uncommitted >> a; echo staged >> b; git add b; echo untracked > notes"#;

/// All of the user's that a task must leave alone.
pub(super) const BELONGINGS: &str = r#"
    git for-each-ref | grep -v -e refs/heads/agent-bridge -e refs/heads/made- -e refs/tags/made-
    git stash list --format='%H %gs' | sort; cat .git/HEAD; cksum .git/config .git/index; git reflog develop -- 2> /dev/null || :
    find . -name .git -prune -o -type f -exec cksum {} + | sort"#;

pub(crate) struct Shop {
    pub(crate) hub: Hub,
    /// It stands in the repository.
    pub(crate) machine: Machine,
    pub(crate) worker: Option<Child>,
}

impl Shop {
    /// With its worker at work.
    pub(crate) async fn open() -> Self {
        let mut shop = Self::closed().await;
        shop.start(&[]).await;
        shop
    }

    /// With a worker whose Claude Code is `script`, which has the functions of [`super::MODEL`].
    pub(crate) async fn with_claude(script: &str, flags: &[&str]) -> Self {
        let mut shop = Self::closed().await;
        shop.machine.install("claude", &format!("{}\n{script}", super::MODEL));
        shop.start_claude(flags).await;
        shop
    }

    pub(crate) async fn start_claude(&mut self, flags: &[&str]) {
        self.start_with(&[&["--provider", "claude"], flags].concat()).await;
    }

    pub(crate) async fn closed() -> Self {
        Self::on(Hub::open().await).await
    }

    pub(crate) async fn on(hub: Hub) -> Self {
        let machine = hub.client_machine().in_dir("repo");
        machine.shell(REPOSITORY).await;
        Self { hub, machine, worker: None }
    }

    pub(crate) async fn start(&mut self, flags: &[&str]) {
        self.start_with(&[flags, &["--worktree", "--", "bash", "-e"]].concat()).await;
    }

    pub(crate) async fn start_with(&mut self, arguments: &[&str]) {
        let mut command = self.machine.command("agent-bridge");
        command.args(["worker", "--name", "w"]).args(arguments);
        self.launch(command).await;
    }

    pub(crate) async fn launch(&mut self, mut command: Command) {
        self.worker = Some(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        let is_there = async || {
            self.hub.get("/api/agents?live=true").await.to_string().contains(r#""name":"w""#)
        };
        self.hub.until("the worker", is_there).await;
    }

    /// `kill -9`.
    pub(crate) async fn kill(&mut self) {
        self.worker.take().unwrap().kill().await.unwrap();
        self.hub.sees("w", "OFFLINE").await;
    }

    /// SIGTERM.
    pub(crate) async fn stop(&mut self) {
        let mut worker = self.worker.take().unwrap();
        signal(&worker, "TERM");
        assert!(soon("its exit", worker.wait()).await.unwrap().success());
        self.hub.sees("w", "OFFLINE").await;
    }

    /// Runs a command of `agent-bridge` on a task, and returns its stdout.
    pub(crate) async fn on_task(&self, command: &str, task: &Value, rest: &[&str]) -> String {
        self.machine.run(&[&[command, text(&task["id"])], rest].concat()).await.unwrap().0
    }

    pub(crate) async fn logs(&self, task: &Value, words: &str) {
        eventually(words, async || self.on_task("logs", task, &[]).await.contains(words)).await;
    }

    pub(crate) async fn give(&self, script: &str) -> Value {
        self.give_with(json!({"description": script})).await
    }

    pub(crate) async fn give_with(&self, mut params: Value) -> Value {
        params["title"] = "T".into();
        params.as_object_mut().unwrap().entry("to_agent").or_insert("w".into());
        let (status, task) = self
            .hub
            .send(self.hub.request(reqwest::Method::POST, "/api/tasks").json(&params))
            .await;
        assert!(status < 300, "{task}");
        task
    }

    pub(crate) async fn amend(&self, task: &Value, update: Value) {
        let request =
            self.hub.request(reqwest::Method::PATCH, &format!("/api/tasks/{}", text(&task["id"])));
        assert_eq!(self.hub.send(request.json(&update)).await.0, 200);
    }

    /// The task, once it has ended and the worker has closed its entry.
    pub(crate) async fn ended(&self, task: &Value) -> Value {
        let has_ended = async || {
            ["DONE", "FAILED", "CANCELLED"].contains(&text(&self.hub.task(task).await["status"]))
        };
        self.hub.until("the task's end", has_ended).await;
        let entry = format!("{}.json", text(&task["id"]));
        let journals = || self.machine.data_dir().join("workers").read_dir().into_iter().flatten();
        eventually("the entry's end", async || {
            journals().all(|it| !it.unwrap().path().join(&entry).exists())
        })
        .await;
        self.hub.task(task).await
    }

    /// Has a script done, and checks that it left the user's belongings alone.
    pub(crate) async fn run(&self, script: &str, status: &str) -> Value {
        let before = self.belongings().await;
        let task = self.ended(&self.give(script).await).await;
        assert_eq!(task["status"], status, "{script}: {}", task["result"]);
        assert_eq!(self.belongings().await, before, "{script}");
        task
    }

    pub(crate) async fn belongings(&self) -> String {
        self.machine.shell(BELONGINGS).await
    }

    /// The output of a script in the user's checkout, trimmed.
    pub(crate) async fn sh(&self, script: &str) -> String {
        self.machine.shell(script).await.trim().into()
    }

    /// The same in a task's worktree.
    pub(crate) async fn sh_in(&self, task: &Value, script: &str) -> String {
        self.sh(&format!(
            "cd ~/.local/share/agent-bridge/workers/*/{}.tree; {script}",
            text(&task["id"])
        ))
        .await
    }

    /// Whether a task's worktree is there.
    pub(crate) async fn keeps(&self, task: &Value) -> bool {
        self.sh("git worktree list").await.contains(&format!("{}.tree ", text(&task["id"])))
    }

    pub(crate) async fn patch(&self, task: &Value) -> String {
        self.machine.run(&["task", text(&task["id"]), "--diff"]).await.unwrap().0
    }

    /// The files in a task's patch, after checking that it leads from the change's base to its head and branch.
    pub(crate) async fn files_in_patch(&self, task: &Value) -> String {
        let [base, head, branch] =
            ["base", "head", "branch"].map(|field| text(&task["change"][field]));
        self.sh(&format!(
            r#"export GIT_INDEX_FILE=~/index; git read-tree {base}
               agent-bridge task {} --diff | git apply --cached --whitespace=nowarn
               [ $(git write-tree) = $(git rev-parse {head}^{{tree}}) ]; [ $(git rev-parse {branch}) = {head} ]
               git diff --cached --name-only --no-renames {base} | paste -sd ' '"#,
            text(&task["id"])
        ))
        .await
    }

    /// Waits until a script has made this file in the home folder.
    pub(crate) async fn reaches(&self, file: &str) {
        eventually(file, async || self.machine.path(file).exists()).await;
    }

    /// Waits until the worker says why it takes no tasks.
    pub(crate) async fn complaint(&self) -> String {
        let read = async || {
            self.hub.get("/api/agents?needs_attention=true").await["agents"][0]["attention"].clone()
        };
        self.hub.until("the worker's complaint", async || read().await.is_string()).await;
        text(&read().await).into()
    }
}

/// A line of a script that marks its arrival, and then waits for the file `go` in the home folder.
pub(crate) const HALT: &str = "touch ~/halted; until [ -e ~/go ]; do sleep 0.02; done";
