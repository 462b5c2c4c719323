//! The tutorial's commands, run from top to bottom, with a script in the place of Claude Code.

use serde_json::json;

use super::{
    reader::{Commands, Terminal},
    *,
};

const CLAUDE: &str = r#"reads
    if grep -q '\$1' greet.sh; then echo 'echo Hello ${1:-world}'; else echo 'echo Hello $1'; fi > new
    mv new greet.sh; decides DONE 'It greets.'; says bye"#;

#[tokio::test]
async fn every_command_of_the_tutorial_works_as_written() {
    let mut commands = Commands::of("docs/tutorial.md");
    // The empty runtime directory keeps `up` from the system's own service manager.
    let machine = Machine::new().with_env("SERVER_PORT", free_port());
    let machine = machine
        .with_env("XDG_RUNTIME_DIR", machine.path("").display())
        .with_env("GIT_PAGER", "cat");
    machine.install("claude", &format!("{}\n{CLAUDE}", crate::worker::MODEL));
    for other in ["codex", "gemini", "opencode", "qwen", "copilot"] {
        machine.install(other, "echo '9.9.9 --thread'");
    }
    machine.write(".gitconfig", "[user]\nname = A\nemail = a@example.com\n");

    let _service = StopsService(machine.clone());
    assert_mentions(Terminal::run(&machine, &commands.next("up")).agrees().await, "http://");
    machine
        .shell(
            &["git init", "greet.sh", "test.sh", "git commit"]
                .map(|it| commands.next(it))
                .join("\n"),
        )
        .await;
    let greeter = machine.in_dir("greeter");
    let run = async |line: String| Terminal::run(&greeter, &line).succeeds().await;
    let id_in = |shown: String| found::<String>(r"agent-bridge merge (t-\w+)\s*$", &shown);

    Terminal::run(&greeter, &commands.next("project add")).agrees().await;
    run(commands.next("git commit")).await;
    let first = id_in(run(commands.next("delegate")).await);
    assert_mentions(
        run(commands.next("--diff").replace("t-3k9x2", &first)).await,
        "+echo Hello $1",
    );
    let second = id_in(run(commands.next("followup").replace("t-3k9x2", &first)).await);
    run(commands.next("merge").replace("t-5m1qe", &second)).await;
    assert_mentions(run(commands.next("git log")).await, "greet the world");
    assert_eq!(greeter.shell("sh greet.sh; sh greet.sh Ada").await, "Hello world\nHello Ada\n");
    run(commands.next("project remove")).await;
    commands.assert_all_were_run();
}

#[tokio::test]
async fn a_terminal_is_shown_how_a_transfer_and_a_wait_are_getting_on() {
    let hub = Hub::open().await;
    let (machine, mut api) = (hub.client_machine(), hub.agent("api").await);
    machine.write("data.bin", vec![7; 8 << 20]);
    let mut terminal = Terminal::run(
        &machine,
        "stty cols 100 rows 30; agent-bridge delegate T --to api --file ~/data.bin --wait",
    );
    terminal.shows("of 8.00 MiB").await;
    terminal.shows("PENDING").await;
    let task = hub.get("/api/tasks").await["tasks"][0].take();
    api.update(&task, json!({"status": "IN_PROGRESS"})).await;
    let line = json!({"seq": 1, "time": task["created_at"], "kind": "text", "text": "Reading it"});
    api.ok("task.log", json!({"task_id": task["id"], "lines": [line]})).await;
    terminal.shows("Reading it").await;
}
