//! The README's commands, run from top to bottom as its reader would, each in a terminal.

use super::{
    reader::{Commands, Terminal},
    *,
};

/// A stand-in for cargo, which runs the programs that are already built.
const CARGO: &str = r#"case "$*" in
    "run --release -- "*) shift 3; exec agent-bridge "$@" ;;
    "install --path . --locked") ;;
    *) echo "no stand-in for cargo $*"; exit 1 ;;
esac"#;
const CLAUDE: &str = "reads; echo 'GET /orders' > routes; decides DONE 'Added the route'; says bye";
const OTHER_CLI: &str = "echo '9.9.9 --thread'";
const NPM: &str = r#"[ "$1" != test ] || test -f routes"#;
const GEMINI: &str = r#"[ "$1" = --version ] && exec echo 0.72.0; echo Gemini-is-here; exec cat"#;

#[tokio::test]
async fn every_command_of_the_readme_works_as_written() {
    let commands = &mut Commands::of("README.md");

    // The empty runtime directory keeps `up` from the system's own service manager.
    let mut hub = Hub::stopped(Machine::new().in_dir("backend"));
    hub.machine = (hub.machine.with_env("SERVER_PORT", hub.port))
        .with_env("XDG_RUNTIME_DIR", hub.machine.path("").display());
    let claude = format!("{}\n{CLAUDE}", crate::worker::MODEL);
    let stand_ins = [("cargo", CARGO), ("claude", &*claude), ("gemini", GEMINI), ("npm", NPM)];
    let other_clis = ["codex", "opencode", "qwen", "copilot"].map(|name| (name, OTHER_CLI));
    stand_ins
        .into_iter()
        .chain(other_clis)
        .for_each(|(name, script)| hub.machine.install(name, script));

    let service = first_screen(commands, &hub).await;
    looking_around(commands).await;
    a_second_machine(commands, &hub).await;
    the_built_in_agent(commands, &hub.machine).await;
    the_gateway(commands).await;
    drop(service);
    commands.assert_all_were_run();
}

async fn first_screen(commands: &mut Commands, hub: &Hub) -> StopsService {
    let (machine, service) = (&hub.machine, StopsService(hub.machine.clone()));
    machine.write("backend/package.json", r#"{"scripts": {"test": "vitest"}}"#);
    let identity = "git config user.name A && git config user.email a@example.com";
    machine.shell(&format!("git init && {identity} && git add . && git commit -m Start")).await;

    machine.shell(&commands.next("cargo install")).await;
    assert_mentions(
        Terminal::run(machine, &commands.next("up")).agrees().await,
        &hub.port.to_string(),
    );
    for file in [".claude.json", ".codex/config.toml", ".gemini/settings.json"] {
        assert_mentions(fs::read_to_string(machine.path(file)).unwrap(), "agent-bridge-proxy");
    }
    Terminal::run(machine, &commands.next("project add")).agrees().await;

    let run = async |line: &str| Terminal::run(machine, line).succeeds().await;
    assert_mentions(run(&commands.next("delegate")).await, "Added the route");
    let id: String = found(r"agent-bridge merge (t-\w+)", &run(&commands.next("status")).await);
    run(&commands.next("merge").replace("t-3k9x2", &format!("{id} --yes"))).await;
    assert_mentions(machine.shell("git show HEAD:routes").await, "GET /orders");
    assert_mentions(hub.get("/").await, "<title>Agent Bridge");
    service
}

async fn looking_around(commands: &mut Commands) {
    let hub = Hub::stopped(Machine::new());
    let machine = hub.machine.with_env("SERVER_PORT", hub.port);
    machine.install("cargo", CARGO);
    let mut demo = Terminal::run(&machine, &commands.next("demo"));
    demo.shows("Ctrl-C").await;
    demo.interrupt().await;

    let mut serve = Terminal::run(&machine, &commands.next("serve"));
    serve.shows(&hub.url()).await;
    assert_mentions(hub.get("/").await, "<title>Agent Bridge");
    serve.interrupt().await;

    // That command is what runs this test, so here it only says what it would do.
    let test: String = found("^([^#]*)", &commands.next("scripts/test"));
    let checkout = machine.with_env("CHECKOUT", path("").display());
    assert_mentions(checkout.shell(&format!(r#"cd "$CHECKOUT"; {test} --help"#)).await, "Usage");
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
    assert_mentions(
        Terminal::run(&hub.machine, &commands.next("up")).succeeds().await,
        "needs a token",
    );
    let advice = Terminal::run(&hub.machine, &commands.next("token")).succeeds().await;
    let join: String = found("(agent-bridge join [^\r\n]*)", &advice);
    // The line names this machine's host, which need not resolve here.
    let join = Regex::new("https://[^:]+").unwrap().replace(&join, "https://127.0.0.1");
    assert_mentions(
        Machine::new().shell(&format!("{join} && agent-bridge agents")).await,
        "backend",
    );
}
