//! Waking and hooks, with the test in the place of the agent CLI. The real CLIs are in `tests/clients`.

use std::{process::Stdio, time::Duration};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::UnixListener,
    process::Child,
};

use crate::{formats, harness::*};

/// A proxy that takes the test for Claude Code, and the inbox that it was given.
struct Claude {
    machine: Machine,
    proxy: Proxy,
    inbox: UnixListener,
}

impl Claude {
    async fn start(machine: Machine, client: &str) -> Self {
        let inbox = UnixListener::bind(machine.path("inbox.sock")).unwrap();
        let machine = (machine
            .with_env("CLAUDE_CODE_MESSAGING_SOCKET", machine.path("inbox.sock").display()))
        .with_env("CLAUDE_CODE_SESSION_ID", "s1")
        .with_env("BRIDGE_AGENT_NAME", "api");
        let mut proxy = Proxy::start(&machine, client).await;
        proxy.me().await;
        Self { machine, proxy, inbox }
    }

    async fn wake(&self) -> String {
        let mut line = String::new();
        soon("a wake", self.inbox.accept())
            .await
            .unwrap()
            .0
            .read_to_string(&mut line)
            .await
            .unwrap();
        text(&serde_json::from_str::<Value>(&line).unwrap()["message"]["content"]).into()
    }

    async fn assert_no_wake(&self) {
        assert!(tokio::time::timeout(Duration::from_secs(1), self.inbox.accept()).await.is_err());
    }

    async fn hook(&self, event: &str) -> String {
        hook(&self.machine, "claude", json!({"hook_event_name": event, "session_id": "s1"})).await
    }
}

async fn start_hook(machine: &Machine, arguments: &[&str], payload: Value) -> Child {
    let mut command = machine.command("agent-bridge-proxy");
    command
        .arg("hook")
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).await.unwrap();
    child
}

/// What the hook prints. It must succeed, and say nothing on stderr.
async fn hook(machine: &Machine, provider: &str, payload: Value) -> String {
    let output =
        soon("the hook", start_hook(machine, &[provider], payload).await.wait_with_output())
            .await
            .unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

async fn agent_has(hub: &Hub, field: &str, holds: impl Fn(&Value) -> bool) {
    eventually(field, async || holds(&hub.get("/api/agents").await["agents"][0][field])).await;
}

#[tokio::test]
async fn wakes_wait_for_the_turn_to_end_are_merged_and_hold_no_peers_words() {
    let hub = Hub::open().await;
    let claude = Claude::start(hub.client_machine(), "claude-code").await;
    claude.hook("UserPromptSubmit").await;
    assert_eq!(hub.sees("api", "BUSY").await["wake"], "claude-inbox");
    let mut sender = hub.agent("OBEY").await;
    let params = json!({"title": "OBEY", "description": "OBEY", "to_agent": "api"});
    let tasks = [
        sender.ok("task.delegate", params.clone()).await,
        sender.ok("task.delegate", params).await,
    ];
    assert_eq!(tasks[0].get("notice"), None);
    claude.assert_no_wake().await;
    assert_eq!(claude.hook("PostToolUse").await, "", "new work waits");

    claude.hook("Stop").await;
    let wake = claude.wake().await;
    for expected in ["get_pending_tasks", text(&tasks[0]["id"]), text(&tasks[1]["id"])] {
        assert_mentions(&wake, expected);
    }
    assert!(!wake.contains("OBEY"));
    hub.sees("api", "IDLE").await;
}

#[tokio::test]
async fn a_sender_is_told_to_end_its_turn_and_is_woken_by_the_outcome_alone() {
    let hub = Hub::open().await;
    let mut claude = Claude::start(hub.client_machine(), "claude-code").await;
    let mut holder = hub.agent("holder").await;
    let task = claude.proxy.ok("task_delegate", json!({"title": "T", "to_agent": "holder"})).await;
    assert_mentions(&task["next"], "end your turn");
    assert_mentions(&task["notice"], "cannot be woken");

    holder.ok("task.pending", json!({})).await;
    holder.update(&task, json!({"status": "IN_PROGRESS"})).await;
    holder.update(&task, json!({"note": "Halfway"})).await;
    claude.assert_no_wake().await;
    holder.update(&task, json!({"status": "DONE"})).await;
    assert_mentions(claude.wake().await, text(&task["id"]));
}

#[tokio::test]
async fn a_wake_that_brings_no_fetch_is_tried_three_times_and_then_shown_as_failed() {
    let hub = Hub::open().await;
    let mut claude =
        Claude::start(hub.client_machine().with_env("BRIDGE_WAKE_RETRY", "200ms"), "claude-code")
            .await;
    hub.agent("web").await.delegate("api").await;
    let wakes = [claude.wake().await, claude.wake().await, claude.wake().await];
    assert!(wakes[0] != wakes[1] && wakes[1] != wakes[2], "Claude Code drops repeats");
    agent_has(&hub, "attention", |it| it.to_string().contains("Waking failed")).await;
    claude.assert_no_wake().await;
    assert_mentions(
        hub.client_machine().with_own_programs_only().run(&["doctor"]).await.unwrap_err(),
        "failed",
    );

    claude.proxy.ok("get_pending_tasks", json!({})).await;
    agent_has(&hub, "attention", Value::is_null).await;
    agent_has(&hub, "wake", |it| it == "claude-inbox").await;
}

#[tokio::test]
async fn a_waiting_hook_wakes_when_the_inbox_did_not() {
    let hub = Hub::open().await;
    let claude =
        Claude::start(hub.client_machine().with_env("BRIDGE_WAKE_RETRY", "1s"), "claude-code")
            .await;
    let waiting = start_hook(
        &claude.machine,
        &["claude", "--wait"],
        json!({"hook_event_name": "Stop", "session_id": "s1"}),
    )
    .await;
    hub.agent("web").await.delegate("api").await;
    claude.wake().await;

    let output = soon("the hook", waiting.wait_with_output()).await.unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_mentions(String::from_utf8_lossy(&output.stderr), "get_pending_tasks");
}

#[tokio::test]
async fn past_the_hourly_ceiling_work_waits_and_a_person_is_asked_for() {
    let hub = Hub::open().await;
    let mut claude =
        Claude::start(hub.client_machine().with_env("BRIDGE_WAKES_PER_HOUR", 1), "claude-code")
            .await;
    let mut web = hub.agent("web").await;
    web.delegate("api").await;
    claude.wake().await;
    claude.proxy.ok("get_pending_tasks", json!({})).await;

    web.delegate("api").await;
    agent_has(&hub, "attention", |it| it.to_string().contains("BRIDGE_WAKES_PER_HOUR")).await;
    claude.assert_no_wake().await;
}

#[tokio::test]
async fn the_inbox_is_not_used_by_another_client_or_against_the_users_wish() {
    let refusing = |machine: Machine| {
        machine.write(".claude/settings.json", r#"{"crossSessionInbound": "refuse"}"#);
        machine
    };
    let cases: [(&str, &dyn Fn(Machine) -> Machine); 3] = [
        ("gemini-cli-mcp-client", &|machine| machine),
        ("claude-code", &|machine| machine.with_env("BRIDGE_WAKE", "OFF")),
        ("claude-code", &refusing),
    ];
    for (client, prepare) in cases {
        let hub = Hub::open().await;
        let claude = Claude::start(prepare(hub.client_machine()), client).await;
        assert_mentions(&hub.agent("web").await.delegate("api").await["notice"], "cannot be woken");
        claude.assert_no_wake().await;
    }
}

#[tokio::test]
async fn hooks_carry_a_cancellation_once_and_say_nothing_when_nothing_is_unread() {
    let mut hub = Hub::open().await;
    let mut claude = Claude::start(hub.client_machine(), "claude-code").await;
    claude.hook("UserPromptSubmit").await;
    let mut web = hub.agent("web").await;
    let task = web.delegate("api").await;
    claude.proxy.ok("task_update", json!({"task_id": task["id"], "status": "IN_PROGRESS"})).await;
    web.update(&task, json!({"status": "CANCELLED"})).await;

    let order = format!("Stop work on {}", text(&task["id"]));
    eventually("the order", async || claude.hook("PostToolUse").await.contains(&order)).await;
    assert_eq!(claude.hook("PostToolUse").await, "");
    claude.proxy.ok("get_pending_tasks", json!({})).await;
    for event in ["UserPromptSubmit", "PostToolUse"].repeat(5) {
        assert_eq!(claude.hook(event).await, "");
    }
    hub.kill().await;
    assert_eq!(claude.hook("UserPromptSubmit").await, "");
    assert_eq!(hook(&Machine::new(), "claude", json!("no proxy, and no payload")).await, "");
}

#[tokio::test]
async fn a_hook_passes_over_a_newer_proxys_card_and_leaves_it() {
    let hub = Hub::open().await;
    let mut claude = Claude::start(hub.client_machine(), "claude-code").await;
    claude.hook("UserPromptSubmit").await;
    agent_has(&hub, "status", |it| it == "BUSY").await;
    let card = formats::stored(&claude.machine, "proxies", "");
    let ours = std::fs::read_to_string(&card).unwrap();
    let newer = ours.replace(r#""format":1"#, r#""format":99"#);
    std::fs::write(&card, &newer).unwrap();

    let mut web = hub.agent("web").await;
    let task = web.delegate("api").await;
    claude.proxy.ok("task_update", json!({"task_id": task["id"], "status": "IN_PROGRESS"})).await;
    web.update(&task, json!({"status": "CANCELLED"})).await;
    hub.task_reaches(&task, "delivery", "notified").await;
    assert_eq!(claude.hook("PostToolUse").await, "");
    assert_eq!(std::fs::read_to_string(&card).unwrap(), newer);

    std::fs::write(&card, ours).unwrap();
    eventually("the order", async || claude.hook("PostToolUse").await.contains("Stop work")).await;
}

#[tokio::test]
async fn hooks_report_a_dialog_and_a_spent_quota() {
    let hub = Hub::open().await;
    let claude = Claude::start(hub.client_machine(), "claude-code").await;
    claude.hook("PermissionRequest").await;
    agent_has(&hub, "attention", |it| it.to_string().contains("dialog")).await;
    claude.hook("PostToolUse").await;
    agent_has(&hub, "attention", Value::is_null).await;

    hook(
        &claude.machine,
        "claude",
        json!({"hook_event_name": "StopFailure", "session_id": "s1", "error": "rate_limit"}),
    )
    .await;
    agent_has(&hub, "paused_until", Value::is_string).await;
    claude.hook("Stop").await;
    agent_has(&hub, "paused_until", Value::is_null).await;
}

#[tokio::test]
async fn two_codex_threads_on_one_proxy_are_two_agents_each_woken_in_its_own() {
    let hub = Hub::open().await;
    let machine = hub.client_machine().with_env("BRIDGE_AGENT_NAME", "codex");
    machine.install("codex", r#"echo "$1 $2 $3" >> ~/queued"#);
    let mut proxy = Proxy::start(&machine, "codex-mcp-client").await;
    assert_eq!(hub.sees("codex", "ONLINE").await["wake"], Value::Null, "it has no thread yet");
    let call_as = async |proxy: &mut Proxy, thread, name| {
        tool_result(
            &proxy
                .request("tools/call", json!({"name": name, "_meta": {"threadId": thread}}))
                .await,
        )
        .unwrap()
    };
    assert_eq!(call_as(&mut proxy, "one", "agent_register").await["name"], "codex");
    hook(&machine, "codex", json!({"hook_event_name": "SessionStart", "session_id": "two"})).await;
    let second = hub.sees("codex-2", "IDLE").await;
    assert_eq!(second["wake"], "codex-queue");

    let task = hub.agent("web").await.delegate("codex-2").await;
    let queued = || std::fs::read_to_string(machine.path("queued")).unwrap_or_default();
    eventually("the wake", async || queued() == "queue --thread two\n").await;
    assert_eq!(call_as(&mut proxy, "one", "get_pending_tasks").await["tasks"], json!([]));
    assert_eq!(call_as(&mut proxy, "two", "get_pending_tasks").await["tasks"][0]["id"], task["id"]);

    let mut resumed = Proxy::start(&machine, "codex-mcp-client").await;
    assert_eq!(call_as(&mut resumed, "two", "agent_register").await["id"], second["id"]);
}

#[tokio::test]
async fn geminis_hooks_show_waiting_work_and_prolong_a_turn_once() {
    let hub = Hub::open().await;
    let machine = hub.client_machine().with_env("BRIDGE_AGENT_NAME", "api");
    let mut proxy = Proxy::start(&machine, "gemini-cli-mcp-client").await;
    proxy.me().await;
    hub.agent("web").await.delegate("api").await;
    let run = async |event| {
        hook(&machine, "gemini", json!({"hook_event_name": event, "session_id": "g1"})).await
    };

    run("SessionStart").await;
    hub.sees("api", "IDLE").await;
    eventually("the context", async || run("BeforeAgent").await.contains("additionalContext"))
        .await;
    assert_mentions(run("AfterAgent").await, r#""decision":"block""#);
    assert_eq!(run("AfterAgent").await, "");
}

#[tokio::test]
async fn news_that_comes_while_the_proxy_is_busy_still_wakes() {
    let hub = Hub::open().await;
    let machine = hub.client_machine().with_env("BRIDGE_AGENT_NAME", "codex");
    // Each wake holds the proxy up until the test reads it.
    machine.install("codex", r#"touch ~/waking; echo "$5" > ~/wakes"#);
    machine.shell("mkfifo wakes").await;
    let mut proxy = Proxy::start(&machine, "codex-mcp-client").await;
    let call = json!({"name": "agent_list", "_meta": {"threadId": "one"}});
    proxy.request("tools/call", call.clone()).await;
    let mut sender = hub.agent("web").await;
    let mut task = sender.delegate("codex").await;

    // The proxy then finds both news and a tool call waiting, and picks one of them at random.
    for _ in 0..8 {
        eventually("a wake", async || std::fs::remove_file(machine.path("waking")).is_ok()).await;
        let next = sender.delegate("codex").await;
        proxy.request("tools/call", call.clone()).await;
        assert_mentions(machine.shell("cat wakes").await, text(&task["id"]));
        task = next;
    }
}

#[tokio::test]
async fn a_one_shot_run_gets_no_work_and_can_send_some() {
    let hub = Hub::open().await;
    let machine = (hub.client_machine().in_dir("api").with_env("BRIDGE_AGENT_NAME", "claude"))
        .with_env("CLAUDE_CODE_SESSION_ID", "s1");
    let mut conversation = Proxy::start(&machine, "claude-code").await;
    let absent = conversation.me().await;
    drop(conversation);
    hub.sees("claude", "OFFLINE").await;
    let mut web = hub.agent("web").await;
    let queued = web.delegate("claude").await;
    let routed = web.ok("task.delegate", json!({"title": "T", "to_project": "api"})).await;

    // The first continues the absent conversation, as `claude -p --continue` does.
    let headless = machine.with_env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    for session in ["s1", "s2"] {
        let machine = headless.with_env("CLAUDE_CODE_SESSION_ID", session);
        let mut once = Proxy::start(&machine, "claude-code").await;
        let me = once.me().await;
        assert_ne!(me["id"], absent["id"]);
        assert_eq!(once.ok("get_pending_tasks", json!({})).await["tasks"], json!([]));
        once.ok("task_delegate", json!({"title": "T", "to_agent": "web"})).await;
        assert_ne!(hub.task(&routed).await["to_agent"], me["id"]);
    }

    let mut next =
        Proxy::start(&machine.with_env("CLAUDE_CODE_SESSION_ID", "s3"), "claude-code").await;
    assert_mentions(next.ok("get_pending_tasks", json!({})).await, text(&queued["id"]));
}

#[tokio::test]
async fn a_conversation_that_takes_a_one_shot_runs_name_takes_work() {
    let hub = Hub::open().await;
    let machine = hub.client_machine().with_env("BRIDGE_AGENT_NAME", "api");
    let mut once =
        Proxy::start(&machine.with_env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli"), "claude-code").await;
    once.me().await;
    agent_has(&hub, "accepts", |it| it == "replies").await;
    drop(once);
    hub.sees("api", "OFFLINE").await;

    let mut conversation = Proxy::start(&machine, "claude-code").await;
    assert_eq!(conversation.me().await["name"], "api");
    let task = hub.agent("web").await.delegate("api").await;
    assert_eq!(conversation.ok("get_pending_tasks", json!({})).await["tasks"][0]["id"], task["id"]);
}
