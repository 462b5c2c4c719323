//! What an agent cannot send.

use serde_json::json;

use super::blobs;
use crate::harness::*;

async fn repository(hub: &Hub) -> Machine {
    let machine = hub.client_machine().in_dir("repo");
    machine.shell("git init -q").await;
    machine
}

/// Sends a file along with a task, and returns the refusal if there is one.
async fn refusal(proxy: &mut Proxy, path: &str) -> Option<String> {
    let params = json!({"title": "T", "to_agent": "api", "files": [path]});
    proxy.tool("task_delegate", params).await.err().map(|error| error.to_string())
}

#[tokio::test]
async fn an_agent_cannot_send_what_is_usually_secret_and_a_person_can() {
    let hub = Hub::open().await;
    let (machine, mut api) = (repository(&hub).await, hub.agent("api").await);
    let files = "mkdir .ssh app; touch .env .ssh/id_ed25519 app/.ENV.local .env.example values
                 ln -s .env notes; ln -s .ssh keys; ln -s values .env.production";
    machine.shell(files).await;
    let mut proxy = Proxy::named(&machine, "web").await;
    let secrets = [".env", "app/../.env", "app/.ENV.local", ".git/config", ".ssh/id_ed25519"];
    for path in secrets.into_iter().chain(["notes", "keys/id_ed25519", ".env.production"]) {
        assert_mentions(refusal(&mut proxy, path).await.expect(path), "delegate --file");
    }
    let task = api.delegate("web").await;
    let update = json!({"task_id": task["id"], "status": "DONE", "files": ["values", ".env"]});
    assert_mentions(proxy.tool("task_update", update).await.unwrap_err(), "secret");
    assert_eq!(blobs(&hub).await, 0);

    assert_eq!(refusal(&mut proxy, ".env.example").await, None);
    machine.run(&["delegate", "T", "--to", "api", "--file", ".env"]).await.unwrap();
}

#[tokio::test]
async fn an_agent_cannot_send_what_its_clis_rules_forbid() {
    let claude = |list: &str, rule: &str| json!({"permissions": {list: [rule]}}).to_string();
    let codex = |entry: &str| {
        format!(
            "default_permissions = 'mine'\n[permissions.mine]\nextends = 'base'\n\
             [permissions.base]\nextends = ':workspace'\nfilesystem = {{ {entry} }}"
        )
    };
    let policy =
        "[[rule]]\ntoolName = ['read_file']\nargsPattern = 'hr/'\ndecision = 'deny'\npriority = 5";
    let cases = [
        ("claude-code", "repo/.claude/settings.json", claude("deny", "Read(hr/**)")),
        ("claude-code", "repo/.claude/settings.local.json", claude("ask", "Read(/app/hr)")),
        ("claude-code", ".claude/settings.json", claude("deny", "Read(~/repo/**/*.csv)")),
        ("any-client", "repo/.agent-bridge/settings.json", claude("deny", "Read(pay.csv)")),
        (
            "codex-mcp-client",
            ".codex/config.toml",
            codex("':workspace_roots' = { '**/*.csv' = 'deny' }"),
        ),
        ("codex-mcp-client", "repo/.codex/config.toml", codex("'~/repo/app/hr' = 'deny'")),
        ("gemini-cli-mcp-client", "repo/.geminiignore", "# Payroll\nhr/\n".into()),
        ("gemini-cli-mcp-client", ".gemini/policies/mine.toml", policy.into()),
    ];
    let hub = Hub::open().await;
    let _api = hub.agent("api").await;
    for (client, file, settings) in cases {
        let machine = repository(&hub).await;
        let script =
            "mkdir -p app/hr; touch app/hr/pay.csv readme; ln -s app/hr/pay.csv link; git add .
                      git -c user.name=A -c user.email=a@example.com commit -qm first
                      git worktree add -q ../tree";
        machine.shell(script).await;
        machine.write(file, &settings);
        for dir in ["repo", "tree"] {
            let mut proxy = Proxy::start(&machine.in_dir(dir), client).await;
            for path in ["app/hr/pay.csv", "link"] {
                let refusal = refusal(&mut proxy, path).await;
                assert_mentions(refusal.expect(&settings), "may not be read");
            }
            assert_eq!(refusal(&mut proxy, "readme").await, None, "{settings}");
        }
    }
}

#[tokio::test]
async fn rules_that_cannot_be_read_let_no_file_out() {
    let hub = Hub::open().await;
    let (machine, _api) = (repository(&hub).await, hub.agent("api").await);
    machine.write("repo/readme", "");
    machine.write("repo/.claude/settings.json", r#"{"permissions": "#);
    let mut proxy = Proxy::start(&machine, "claude-code").await;
    assert_mentions(refusal(&mut proxy, "readme").await.unwrap(), ".claude/settings.json");
}
