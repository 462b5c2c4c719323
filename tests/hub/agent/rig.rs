//! The agent's process in a project of its own, with the test in the roles of its user and its model.

use std::{fs, path::PathBuf, process::Stdio};

use mongodb::{Collection, bson::Document};
pub(super) use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, process::Child};

pub(super) use crate::harness::*;

pub(super) const FORMATS: [Format; 2] = [Format::OpenAi, Format::Anthropic];
pub(super) const STORES: [&str; 3] = ["file", "sqlite", "mongodb"];

pub(super) struct Agent {
    pub(super) machine: Machine,
    pub(super) model: Model,
    pub(super) mongo: Option<DatabaseServer>,
    process: Option<Child>,
    unanswered: Option<Prompt>,
}

impl Agent {
    pub(super) async fn new() -> Self {
        Self::speaking(Format::OpenAi).await
    }

    pub(super) async fn speaking(format: Format) -> Self {
        let model = Model::start(format).await;
        let machine = model.serve(&Machine::new().in_dir("project"));
        // The agent reads all root certificates when it starts. In a debug build, the system's take
        // longer than the rest of most tests.
        let root = rcgen::generate_simple_self_signed([]).unwrap().cert.pem();
        let machine = machine.with_env("SSL_CERT_FILE", machine.write("roots.pem", root).display());
        Self { machine, model, mongo: None, process: None, unanswered: None }
    }

    pub(super) fn set(&mut self, name: &str, value: impl ToString) {
        self.machine = self.machine.with_env(name, value);
    }

    /// Keeps new conversations in a store. MongoDB is started for that.
    pub(super) async fn store_in(&mut self, storage: &str) {
        self.set("AGENT_STORAGE", storage);
        if storage == "mongodb" {
            let mongo = DatabaseServer::mongodb().await;
            self.set("AGENT_MONGODB_URL", &mongo.url);
            self.mongo = Some(mongo);
        }
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.machine.path("project").join(name)
    }

    pub(super) fn write(&self, name: &str, content: impl ToString) {
        self.machine.write(&format!("project/{name}"), content.to_string());
    }

    /// Empty if there is no such file.
    pub(super) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub(super) fn stdout(&self) -> String {
        fs::read_to_string(self.machine.path("stdout")).unwrap_or_default()
    }

    pub(super) fn stderr(&self) -> String {
        fs::read_to_string(self.machine.path("stderr")).unwrap_or_default()
    }

    /// Runs `agent-bridge` in the project, with its input open.
    pub(super) fn start(&mut self, args: &[&str]) {
        self.spawn("agent-bridge", args);
    }

    /// Starts `chat` on a terminal of its own, whose screen is the stdout.
    pub(super) fn chat_on_terminal(&mut self) {
        let script = "import pty, sys; pty.spawn([sys.argv[1], 'chat', '--dir', '.'])";
        self.spawn("python3", &["-c", script, env!("CARGO_BIN_EXE_agent-bridge")]);
    }

    fn spawn(&mut self, program: &str, args: &[&str]) {
        let log = |name| fs::File::create(self.machine.path(name)).unwrap();
        let mut command = self.machine.command(program);
        command.args(args).stdin(Stdio::piped()).stdout(log("stdout")).stderr(log("stderr"));
        self.process = Some(command.spawn().unwrap());
    }

    /// Starts `chat` on the project. `typed` is all its input.
    pub(super) async fn chat(&mut self, flags: &[&str], typed: &str) {
        self.start(&[&["chat", "--dir", "."], flags].concat());
        self.types(typed).await;
        self.process().stdin.take();
    }

    /// Starts one headless turn in the project, which is trusted from then on.
    pub(super) async fn turn(&mut self, typed: &str) {
        self.chat(&["--trust", "-p", "Begin."], typed).await;
    }

    /// A process that has ended already shows in what the test waits for next.
    pub(super) async fn types(&mut self, lines: &str) {
        self.process().stdin.as_mut().unwrap().write_all(lines.as_bytes()).await.ok();
    }

    pub(super) fn process(&mut self) -> &mut Child {
        self.process.as_mut().unwrap()
    }

    /// `kill -9`.
    pub(super) async fn kill(&mut self) {
        self.process().kill().await.unwrap();
        self.unanswered = None;
    }

    /// Closes its input, and returns its exit code.
    pub(super) async fn exit(&mut self) -> i32 {
        let status = soon("the agent's exit", self.process().wait()).await.unwrap();
        assert!(!self.stderr().contains("panicked"));
        status.code().unwrap()
    }

    /// Expects it to fail, and to name the cause.
    pub(super) async fn fails(&mut self, cause: &str) {
        assert_eq!(self.exit().await, 1, "{cause}");
        assert_mentions(self.stderr(), cause);
    }

    /// The request that waits for the model's answer, once there is one.
    pub(super) async fn prompt(&mut self) -> &Prompt {
        let prompt = self.take_prompt().await;
        self.unanswered.insert(prompt)
    }

    pub(super) async fn take_prompt(&mut self) -> Prompt {
        if let Some(prompt) = self.unanswered.take() {
            return prompt;
        }
        // `wait` would close its input.
        let process = self.process.as_mut().unwrap();
        let ended = async {
            while process.try_wait().unwrap().is_none() {
                tokio::time::sleep(std::time::Duration::from_millis(50)).await;
            }
        };
        tokio::select! {
            prompt = self.model.next() => prompt,
            () = ended => panic!("the agent ended instead of asking its model"),
        }
    }

    /// Expects the waiting request to hold some texts and to lack others.
    pub(super) async fn was_sent(&mut self, present: &[&str], absent: &[&str]) {
        let body = self.prompt().await.body.to_string();
        present.iter().for_each(|needle| assert_mentions(&body, needle));
        absent.iter().for_each(|needle| assert_omits(&body, needle));
    }

    pub(super) async fn say(&mut self, words: &str) {
        self.take_prompt().await.say(words);
    }

    /// Has the model ask for a tool, without waiting for what comes of it.
    pub(super) async fn attempt(&mut self, tool: &str, arguments: Value) {
        self.take_prompt().await.call(&[(tool, &arguments.to_string())]);
    }

    /// The newest tool result that the model is sent.
    pub(super) async fn result(&mut self) -> String {
        self.prompt().await.results().pop().unwrap()
    }

    pub(super) async fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.attempt(tool, arguments).await;
        self.result().await
    }

    pub(super) async fn execute(&mut self, command: &str) -> String {
        self.call("execute_command", json!({"command": command})).await
    }

    /// Has the model end its turn, and expects a clean exit with that answer.
    pub(super) async fn finish(&mut self) {
        self.say("All done.").await;
        assert_eq!(self.exit().await, 0);
        assert_mentions(self.stdout(), "[final] All done.");
    }

    /// Waits for the id that [`SLEEPER`] writes.
    pub(super) async fn sleeper(&self) -> String {
        eventually("the script's start", async || self.read("pid").ends_with('\n')).await;
        self.read("pid").trim().into()
    }

    pub(super) async fn sleeper_dies(&self) {
        let status = format!("/proc/{}/status", self.sleeper().await);
        let is_dead = || fs::read_to_string(&status).map_or(true, |it| it.contains("zombie"));
        eventually("the script's end", async || is_dead()).await;
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The agent's stdout:\n{}\nIts stderr:\n{}", self.stdout(), self.stderr());
        }
    }
}

/// A script that hangs, with a child that outlives it unless its whole group is killed.
pub(super) const SLEEPER: &str = "sleep 300 & echo $! > pid; wait";

pub(super) async fn collection(mongo: &DatabaseServer, name: &str) -> Collection<Document> {
    let client = mongodb::Client::with_uri_str(&mongo.url).await.unwrap();
    client.database("agent_bridge").collection(name)
}

#[track_caller]
pub(super) fn assert_omits(haystack: impl ToString, needle: &str) {
    let haystack = haystack.to_string();
    assert!(!haystack.contains(needle), "expected no {needle:?} in: {haystack}");
}
