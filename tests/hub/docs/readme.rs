//! The README's commands, run from top to bottom as its reader would, each in a terminal.

use std::{collections::VecDeque, process::Stdio};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::Child,
};

use super::*;

/// The built programs stand in for what it would build.
const CARGO: &str = r#"case "$*" in
    "run --release -- "*) shift 3; exec agent-bridge "$@" ;;
    "install --path . --locked") ;;
    *) echo "no stand-in for cargo $*"; exit 1 ;;
esac"#;
const CLAUDE: &str = "reads; echo 'GET /orders' > routes; decides DONE 'Added the route'; says bye";
const CODEX: &str = "echo 'codex-cli 0.177.3 --thread'";
const GEMINI: &str = r#"[ "$1" = --version ] && exec echo 0.72.0; echo Gemini-is-here; exec cat"#;

/// The lines of the README's blocks that have not been run yet.
struct Commands(VecDeque<String>);

/// Dropping it hangs up on its command.
struct Terminal {
    process: Child,
    shown: String,
}

#[tokio::test]
async fn every_command_of_the_readme_works_as_written() {
    let readme = Page::read("README.md");
    let lines = readme.blocks().into_iter().flat_map(str::lines);
    let commands = &mut Commands(lines.map(String::from).collect());

    let mut hub = Hub::stopped(Machine::new().in_dir("backend"));
    hub.machine = hub.machine.with_env("SERVER_PORT", hub.port).with_env("BRIDGE_URL", hub.url());
    let claude = format!("{}\n{CLAUDE}", crate::worker::MODEL);
    for (name, script) in
        [("cargo", CARGO), ("claude", &*claude), ("codex", CODEX), ("gemini", GEMINI)]
    {
        hub.machine.install(name, script);
    }
    first_screen(commands, &hub).await;
    let serve = connecting_agents(commands, &hub).await;
    a_worker(commands, &hub).await;
    the_built_in_agent(commands, &hub.machine).await;
    the_gateway(commands).await;
    serve.interrupt().await;
    a_second_machine(commands, &hub).await;
    assert!(commands.0.is_empty(), "the README has commands with no test: {:?}", commands.0);
}

async fn first_screen(commands: &mut Commands, hub: &Hub) {
    let mut serve = Terminal::run(&hub.machine, &commands.next("serve"));
    serve.shows(&hub.url()).await;
    assert_mentions(hub.get("/").await, "<title>Agent Bridge");
    serve.interrupt().await;

    let mut demo = Terminal::run(&hub.machine, &commands.next("demo"));
    demo.shows("Ctrl-C").await;
    demo.interrupt().await;

    // That command is what runs this test, so here it only says what it would do.
    let test: String = found("^([^#]*)", &commands.next("scripts/test"));
    let checkout = hub.machine.with_env("CHECKOUT", path("").display());
    assert_mentions(checkout.shell(&format!(r#"cd "$CHECKOUT"; {test} --help"#)).await, "Usage");
}

async fn connecting_agents(commands: &mut Commands, hub: &Hub) -> Terminal {
    hub.machine.shell(&commands.next("cargo install")).await;
    let mut serve = Terminal::run(&hub.machine, &commands.next("serve"));
    serve.shows(&hub.url()).await;

    let mut setup = Terminal::run(&hub.machine, &commands.next("setup"));
    setup.shows("[y/N]").await;
    setup.types("y\ny\ny\n").await;
    setup.succeeds().await;
    for file in [".claude.json", ".codex/config.toml", ".gemini/settings.json"] {
        assert_mentions(fs::read_to_string(hub.machine.path(file)).unwrap(), "agent-bridge-proxy");
    }
    serve
}

async fn a_worker(commands: &mut Commands, hub: &Hub) {
    let commit = "git -c user.name=A -c user.email=a@example.com commit --allow-empty -m Start";
    hub.machine.shell(&format!("git init && {commit}")).await;
    let worker = Terminal::run(&hub.machine, &commands.next("worker"));
    eventually("the worker", async || hub.get("/api/agents").await["count"] == 1).await;

    let delegate = Terminal::run(&hub.machine, &commands.next("delegate"));
    assert_mentions(delegate.succeeds().await, "Added the route");
    assert_mentions(&hub.get("/api/tasks").await["tasks"][0], ".patch");
    worker.interrupt().await;
}

async fn the_built_in_agent(commands: &mut Commands, machine: &Machine) {
    let mut model = Model::start(Format::OpenAi).await;
    // The scripted model's address and key take the place of the vendor's.
    let export = commands.next("export").replace('…', Model::KEY);
    let export = Regex::new(r"https?://\S+").unwrap().replace_all(&export, "$$AGENT_BASE_URL");
    let mut chat =
        Terminal::run(&model.serve(machine), &format!("{export}\n{}", commands.next("chat")));
    chat.shows("> ").await;
    chat.types("Hello\r").await;
    let prompt = model.next().await;
    assert_mentions(&export, &format!("AGENT_MODEL={}", text(&prompt.body["model"])));
    prompt.say("Greetings");
    chat.shows("Greetings").await;
}

async fn the_gateway(commands: &mut Commands) {
    let gateway = Gateway::stopped().await;
    let machine = gateway.api.machine.with_env("GATEWAY_PORT", free_port());
    machine.install("gemini", GEMINI);
    let mut open = Terminal::run(&machine, &commands.next("gateway"));
    open.shows("its log").await;
    let _background = Background::announced_in(&open.shown);
    open.shows("Gemini-is-here").await;
}

async fn a_second_machine(commands: &mut Commands, hub: &Hub) {
    let mut serve = Terminal::run(&hub.machine, &commands.next("serve"));
    serve.shows("needs a token").await;
    let advice = Terminal::run(&hub.machine, &commands.next("token")).succeeds().await;
    let join: String = found("(agent-bridge join [^\r\n]*)", &advice);
    // It names this machine's host, which need not resolve here.
    let join = Regex::new("https://[^:]+").unwrap().replace(&join, "https://127.0.0.1");
    assert_mentions(
        Machine::new().shell(&format!("{join} && agent-bridge agents")).await,
        "backend",
    );
    serve.interrupt().await;
}

impl Commands {
    #[track_caller]
    fn next(&mut self, about: &str) -> String {
        let line = self.0.pop_front().unwrap_or_default();
        let is_expected = line.split('#').next().unwrap().contains(about);
        assert!(is_expected, "the README has `{line}` where its test expects `{about}`");
        line
    }
}

impl Terminal {
    fn run(machine: &Machine, line: &str) -> Self {
        let script =
            "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
        let mut command = machine.with_env("TERM", "xterm").command("python3");
        command
            .args(["-c", script, "bash", "-ec", line])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        Self { process: command.spawn().unwrap(), shown: String::new() }
    }

    async fn shows(&mut self, text: &str) {
        while !self.shown.contains(text) {
            assert!(self.read().await, "it ended without {text:?}: {}", self.shown);
        }
    }

    async fn types(&mut self, keys: &str) {
        self.process.stdin.as_mut().unwrap().write_all(keys.as_bytes()).await.unwrap();
    }

    async fn interrupt(mut self) {
        self.types("\x03").await;
        self.succeeds().await;
    }

    /// Returns all that it showed.
    async fn succeeds(mut self) -> String {
        while self.read().await {}
        assert!(soon("its exit", self.process.wait()).await.unwrap().success(), "{}", self.shown);
        self.shown
    }

    /// False at the end.
    async fn read(&mut self) -> bool {
        let (screen, mut bytes) = (self.process.stdout.as_mut().unwrap(), Vec::new());
        soon(&format!("more after {:?}", self.shown), screen.read_buf(&mut bytes)).await.unwrap();
        self.shown += &String::from_utf8_lossy(&bytes);
        !bytes.is_empty()
    }
}
