//! `setup` and `doctor`, with scripts in the place of the CLIs' `--version`.

use std::fs::read_to_string;

use serde_json::Value;

use crate::harness::*;

const FILES: [(&str, &str); 5] = [
    (
        ".claude.json",
        "{\n  \"theme\": \"dark\",\n  \"mcpServers\": {\n    \"mine\": {\"command\": \"x\", \"env\": {\"KEY\": \"hunter2\"}}\n  }\n}\n",
    ),
    (
        ".claude/settings.json",
        "{\n    \"permissions\": {\n        \"allow\": [\"Bash(ls)\"]\n    }\n}",
    ),
    (
        ".codex/config.toml",
        "# mine\r\nmodel = \"m\" # keep\r\n\r\n[mcp_servers.mine]\r\ncommand = \"x\"\r\n",
    ),
    (
        ".codex/hooks.json",
        "{\n  \"hooks\": {\n    \"Stop\": [\n      {\"hooks\": [{\"type\": \"command\", \"command\": \"beep\"}]}\n    ]\n  }\n}\n",
    ),
    (".gemini/settings.json", "\u{feff}{\r\n  // mine\r\n  \"model\": {\"name\": \"m\"}\r\n}\r\n"),
];

fn with_clis(machine: Machine) -> Machine {
    machine.install("claude", "echo '2.1.358 (Claude Code)'");
    machine.install("codex", "echo 'codex-cli 0.177.3 --thread'");
    machine.install("gemini", "echo 0.72.0");
    machine
}

fn contents(machine: &Machine) -> [Option<String>; 5] {
    FILES.map(|(name, _)| read_to_string(machine.path(name)).ok())
}

#[tokio::test]
async fn setup_adds_only_its_own_entries_once_and_remove_restores_every_byte() {
    let machine = with_clis(Machine::new());
    FILES.iter().for_each(|(name, content)| _ = machine.write(name, content));
    let original = contents(&machine);

    let (shown, _) = machine.run(&["setup", "--dry-run"]).await.unwrap();
    assert_mentions(&shown, "mcp__agent-bridge");
    assert_mentions(machine.run(&["setup"]).await.unwrap_err(), "--yes");
    assert_eq!(contents(&machine), original);

    machine.run(&["setup", "--yes"]).await.unwrap();
    let wired = contents(&machine);
    assert!(wired.iter().flatten().all(|content| content.contains("agent-bridge-proxy")));
    let claude: Value = serde_json::from_str(wired[1].as_ref().unwrap()).unwrap();
    assert_eq!(
        claude["permissions"]["allow"],
        serde_json::json!(["Bash(ls)", "mcp__agent-bridge"])
    );
    assert_mentions(wired[2].as_ref().unwrap(), "model = \"m\" # keep\r\n");
    assert_mentions(wired[4].as_ref().unwrap(), "// mine\r\n");

    assert_eq!(machine.run(&["setup"]).await.unwrap().0.matches("nothing to change").count(), 3);
    machine.run(&["setup", "--remove", "--yes"]).await.unwrap();
    assert_eq!(contents(&machine), original);
}

#[tokio::test]
async fn setup_shows_none_of_the_settings_beside_its_own() {
    let machine = with_clis(Machine::new());
    machine
        .write(".claude.json", r#"{"mcpServers":{"mine":{"command":"hunter2"}},"key":"hunter2"}"#);
    machine.write(".gemini/settings.json", "{\r\n  // mine\r\n  \"key\": \"hunter2\"\r\n}\r\n");
    let (shown, _) = machine.run(&["setup", "--dry-run"]).await.unwrap();
    assert_mentions(&shown, "agent-bridge-proxy");
    assert!(!shown.contains("hunter2"), "{shown}");
}

#[tokio::test]
async fn on_an_empty_home_remove_leaves_no_file_behind() {
    let machine = with_clis(Machine::new());
    machine.run(&["setup", "codex", "--yes"]).await.unwrap();
    assert_eq!(contents(&machine).map(|it| it.is_some()), [false, false, true, true, false]);
    machine.run(&["setup", "--remove", "--yes"]).await.unwrap();
    assert_eq!(contents(&machine), [const { None }; 5]);
}

#[tokio::test]
async fn a_file_that_does_not_parse_is_named_and_its_cli_left_untouched() {
    let cases = [
        (1, "{\"hooks\": "),
        (1, "[]"),
        (1, "{\"hooks\": 3}"),
        (2, "key = \"hunter2"),
        (4, "{'a': 1}"),
    ];
    for (index, content) in cases {
        let (machine, name) = (with_clis(Machine::new()), FILES[index].0);
        machine.write(name, content);
        let error =
            machine.run(&["setup", &name[1..name.find('/').unwrap()], "--yes"]).await.unwrap_err();
        assert_mentions(&error, &format!("{name} was left untouched"));
        assert!(!error.contains("hunter2"));
        assert_eq!(contents(&machine).into_iter().flatten().collect::<Vec<_>>(), [content]);
    }
}

#[tokio::test]
async fn a_missing_or_too_old_cli_is_named() {
    let machine = Machine::new().with_own_programs_only();
    assert_mentions(machine.run(&["setup"]).await.unwrap_err(), "install one first");
    assert_mentions(
        machine.run(&["setup", "codex"]).await.unwrap_err(),
        "npm install -g @openai/codex",
    );
    machine.install("claude", "echo 2.0.9");
    assert_mentions(machine.run(&["setup", "--yes"]).await.unwrap_err(), "2.0.9 is too old");
    assert_mentions(
        machine.run(&["worker", "--provider", "claude"]).await.unwrap_err(),
        "2.0.9 is too old",
    );
}

#[tokio::test]
async fn doctor_gives_a_fix_for_each_failure_until_none_is_left() {
    let mut hub = Hub::stopped(Machine::new());
    let machine = with_clis(hub.client_machine());
    let report = async || machine.shell("agent-bridge doctor 2>&1 || true").await;
    // Gemini CLI would keep BRIDGE_TOKEN from a server with this entry.
    machine.run(&["setup", "gemini", "--yes"]).await.unwrap();
    machine.shell("sed -i.old /BRIDGE_TOKEN/d .gemini/settings.json").await;
    machine.write(".claude.json", r#"{"mcpServers": {"agent-bridge": {"command": "moved"}}}"#);
    for fix in
        ["agent-bridge serve", "Fix: agent-bridge setup claude", "Fix: agent-bridge setup gemini"]
    {
        assert_mentions(report().await, fix);
    }
    hub.start().await;
    machine.run(&["setup", "--yes"]).await.unwrap();
    assert_mentions(report().await, "trust the hooks");

    machine.shell("printf '[hooks.state.x]\\ntrusted_hash = \"1\"\\n' >> .codex/config.toml").await;
    let (healthy, _) = machine.run(&["doctor"]).await.unwrap();
    for route in ["inbox socket", "codex queue", "gateway open gemini"] {
        assert_mentions(&healthy, route);
    }
}

#[tokio::test]
async fn doctor_passes_over_a_cli_that_was_not_set_up() {
    let hub = Hub::open().await;
    let machine = with_clis(hub.client_machine());
    machine.run(&["setup", "claude", "--yes"]).await.unwrap();
    machine.install("codex", "echo 0.1.0");
    machine.write(".gemini/settings.json", "{");
    let (report, _) = machine.run(&["doctor"]).await.unwrap();
    for cli in ["Codex", "Gemini CLI"] {
        assert_mentions(&report, &format!("note  {cli} is not set up"));
    }
}
