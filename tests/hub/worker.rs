//! `agent-bridge worker`, with shell commands doing the work. The real CLIs are in `tests/clients`.

mod approvals;
mod bases;
mod change;
mod checkout;
mod checks;
mod ending;
mod flags;
mod follow_ups;
mod hub_away;
mod landing;
mod landing_requests;
mod laptop;
#[cfg(target_os = "linux")]
mod processes;
mod property;
mod providers;
mod pull_requests;
mod recipes;
mod restore;
pub(crate) mod rig;
mod runs;
mod verdicts;

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::process::Child;

use crate::{files::upload, harness::*};

/// For a script to call the hub as its task's holder.
const RPC: &str =
    r#"rpc() { curl -s "$BRIDGE_WORKER_URL/rpc" -d "{\"method\": \"$1\", \"params\": $2}"; }"#;

/// The start of a script that stands in for Claude Code, and logs how it was run.
pub(crate) const MODEL: &str = r#"
    [ "$1" = --version ] && exec echo 9.9.9
    [ "$1" = auth ] && exec jq -n "{loggedIn: $([ -e ~/signed-out ] && echo false || echo true)}"
    arguments=$*; read -r prompt; echo "$arguments $prompt" >> ~/runs
    opens() { echo '{"type": "system", "subtype": "init", "session_id": "c1"}'; }
    [ -e ~/forgetful ] || opens
    requests() { jq -cn --arg id "$1" --arg command "$2" '{type: "control_request", request_id: $id, request: {subtype: "can_use_tool", tool_name: "Bash", input: {$command}}}'; }
    hears() { read -r heard; echo "$heard" >> ~/heard; case $heard in *'"allow"'*) ;; *'"interrupt"'*) exit ;; *) false ;; esac; }
    asks() { requests "$@"; hears; }
    on_task() { curl -s "$BRIDGE_WORKER_URL/rpc" -d "{\"method\": \"$1\", \"params\": {\"task_id\": \"$BRIDGE_TASK_ID\"$2}}" > /dev/null; }
    reads() { on_task task.get; }
    decides() { on_task task.update ", \"status\": \"$1\", \"result\": \"$2\""; }
    says() { echo "{\"type\": \"result\", \"session_id\": \"c1\", \"result\": \"$1\"${2:+, $2}}"; }
    is_resumed() { case $arguments in *--resume\ c1) ;; *) false ;; esac; }"#;

async fn start(hub: &Hub, machine: &Machine, flags: &[&str]) -> Child {
    let mut command = machine.command("agent-bridge");
    let worker =
        command.args(["worker", "--name", "w"]).args(flags).stderr(Stdio::null()).spawn().unwrap();
    eventually("the worker", async || {
        hub.get("/api/agents?live=true").await.to_string().contains(r#""name":"w""#)
    })
    .await;
    worker
}

async fn script(hub: &Hub, machine: &Machine, flags: &[&str], script: &str) -> Child {
    start(hub, machine, &[flags, &["--", "bash", "-c", &format!("{RPC}\n{script}")]].concat()).await
}

async fn give(sender: &mut Socket, description: &str) -> Value {
    sender
        .ok("task.delegate", json!({"title": "T", "to_agent": "w", "description": description}))
        .await
}

/// Waits until a script has written the process id of something that it started.
async fn pid_in(machine: &Machine) -> String {
    let read = || std::fs::read_to_string(machine.path("pid")).unwrap_or_default();
    eventually("the script's start", async || read().ends_with('\n')).await;
    read().trim().into()
}

async fn dies(pid: &str) {
    let state =
        || std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or("zombie".into());
    eventually("the process's end", async || state().contains("zombie")).await;
}

#[tokio::test]
async fn a_command_gets_the_description_on_stdin_and_its_stdout_is_the_result() {
    let hub = Hub::open().await;
    let (machine, mut sender) = (hub.client_machine(), hub.agent("sender").await);
    let mut worker =
        start(&hub, &machine, &["--max-tasks", "2", "--skill", "upper", "--", "tr", "a-z", "A-Z"])
            .await;
    for text in ["$(touch pwned); 漢", "", "left over"] {
        sender
            .ok(
                "task.delegate",
                json!({"title": "Only a title", "skill": "upper", "description": text}),
            )
            .await;
    }
    assert_eq!(sender.event("task.result").await["result"], "$(TOUCH PWNED); 漢");
    assert_eq!(sender.event("task.result").await["result"], "ONLY A TITLE");
    assert!(soon("its exit", worker.wait()).await.unwrap().success());
    assert_eq!(hub.get("/api/stats").await["pending_tasks"], 1);
}

#[tokio::test]
async fn a_failure_or_a_timeout_ends_the_task_with_its_cause() {
    let hub = Hub::open().await;
    let (machine, mut sender) = (hub.client_machine(), hub.agent("sender").await);
    let _worker = start(&hub, &machine, &["--task-timeout", "4s", "--", "bash"]).await;
    let cases = [
        ("echo partial; echo 'no such table' >&2; exit 3", "no such table"),
        ("sleep 300 & echo $! > pid; wait", "--task-timeout"),
    ];
    for (script, cause) in cases {
        give(&mut sender, script).await;
        let task = sender.event("task.result").await;
        assert_eq!(task["status"], "FAILED", "{script}");
        assert_mentions(&task["result"], cause);
    }
    dies(&pid_in(&machine).await).await;
}

#[tokio::test]
async fn a_long_task_keeps_its_lease_and_a_cancellation_kills_its_whole_group() {
    let hub = Hub::with("BRIDGE_LEASE", "3s").await;
    let (machine, mut sender) = (hub.client_machine(), hub.agent("sender").await);
    let _worker =
        script(&hub, &machine, &[], "trap '' TERM; sleep 300 & echo $! > pid; wait").await;
    let task = give(&mut sender, "").await;
    let pid = pid_in(&machine).await;
    let _idle = hub.agent("idle").await;
    hub.task_reaches(&sender.delegate("idle").await, "stalled", true).await;
    assert_eq!(hub.task(&task).await["stalled"], false);

    sender.update(&task, json!({"status": "CANCELLED"})).await;
    dies(&pid).await;
    hub.task_reaches(&task, "delivery", "read").await;
}

#[tokio::test]
async fn after_a_crash_its_children_die_and_it_reports_what_it_held() {
    let hub = Hub::open().await;
    let (machine, mut sender) = (hub.client_machine(), hub.agent("sender").await);
    let job = "[ -e pid ] && exec echo again; sleep 300 & echo $! > pid; wait";
    for (max_attempts, status, result) in [(1, "FAILED", "crashed"), (2, "DONE", "again")] {
        let mut worker = script(&hub, &machine, &[], job).await;
        sender
            .ok(
                "task.delegate",
                json!({"title": "T", "to_agent": "w", "max_attempts": max_attempts}),
            )
            .await;
        let pid = pid_in(&machine).await;
        worker.kill().await.unwrap();
        dies(&pid).await;

        let mut worker = script(&hub, &machine, &[], job).await;
        let task = sender.event("task.result").await;
        assert_eq!(task["status"], status);
        assert_mentions(&task["result"], result);
        signal(&worker, "TERM");
        assert!(soon("its exit", worker.wait()).await.unwrap().success());
        hub.sees("w", "OFFLINE").await;
        std::fs::remove_file(machine.path("pid")).unwrap();
    }
}

#[tokio::test]
async fn a_result_outlasts_an_outage_and_a_crash_during_it() {
    let verdict = r#"rpc task.update "{\"task_id\": \"$BRIDGE_TASK_ID\", \"status\": \"DONE\", \"result\": \"kept\"}""#;
    for ending in ["echo -n kept", verdict] {
        let mut hub = Hub::open().await;
        let machine = hub.client_machine();
        let job = format!("echo $$ >> pid; until [ -e go ]; do sleep 0.05; done; {ending}");
        let mut worker = script(&hub, &machine, &[], &job).await;
        let task = give(&mut hub.agent("sender").await, "").await;
        let pid = pid_in(&machine).await;
        hub.kill().await;
        machine.write("go", "");
        let journal =
            async || machine.shell("cat .local/share/agent-bridge/workers/*/*.json").await;
        eventually("the journal", async || journal().await.contains("kept")).await;
        worker.kill().await.unwrap();

        hub.start().await;
        let _worker = script(&hub, &machine, &[], &job).await;
        hub.task_reaches(&task, "result", "kept").await;
        assert_eq!(pid_in(&machine).await, pid, "it ran once");
    }
}

#[tokio::test]
async fn with_a_worktree_the_patch_comes_back_and_the_working_copy_is_untouched() {
    let hub = Hub::open().await;
    let (machine, mut sender) = (hub.client_machine().in_dir("repo"), hub.agent("sender").await);
    assert_mentions(
        machine.run(&["worker", "--worktree", "--", "true"]).await.unwrap_err(),
        "needs a git repository",
    );
    machine.shell("git init -q; echo one > a; git add a; git -c user.name=t -c user.email=t@t commit -qm t").await;
    let job = r#"echo two >> a; cp "$(jq -r '.files[0].path' "$BRIDGE_TASK_FILE")" 'new file'"#;
    let _worker = script(&hub, &machine, &["--worktree"], job).await;
    let input = upload(&hub, "name=in.bin", &b"\0\x01binary"[..]).await.1;
    sender.ok("task.delegate", json!({"title": "T", "to_agent": "w", "files": input["id"]})).await;

    let task = sender.event("task.result").await;
    assert_eq!(task["files"][1]["name"], format!("{}.patch", text(&task["id"])));
    assert_eq!(
        machine.shell("git status --porcelain; git worktree list | wc -l").await.trim(),
        "2"
    );
    let url = format!("{}/api/files/{}", hub.url(), text(&task["files"][1]["id"]));
    let applied = format!(
        "curl -s {url} | git apply --index; git diff --exit-code agent-bridge/{}; git ls-files; cat a",
        text(&task["id"])
    );
    assert_eq!(machine.shell(&applied).await, "a\nnew file\none\ntwo\n");
}

#[tokio::test]
async fn a_holder_that_waits_on_its_child_frees_its_only_slot_and_sees_no_other_task() {
    let hub = Hub::open().await;
    let (machine, mut sender) = (hub.client_machine(), hub.agent("sender").await);
    let _worker = script(&hub, &machine, &[], "eval \"$(cat)\"").await;
    let other = give(&mut sender, "echo private").await;
    sender.event("task.result").await;
    let parent = format!(
        r#"child=$(rpc task.delegate '{{"title": "C", "to_agent": "w", "description": "echo -n part"}}' | jq .result.id)
           rpc task.wait "{{\"task_ids\": [$child]}}" | jq -j '.result.tasks[0] | .result, " of ", .parent_task'
           rpc task.get '{{"task_id": {}}}' | jq -j '" ", .error.data.kind'"#,
        other["id"]
    );
    let task = give(&mut sender, &parent).await;
    assert_eq!(
        sender.event("task.result").await["result"],
        format!("part of {} forbidden", text(&task["id"]))
    );
}

#[tokio::test]
async fn a_task_that_waits_for_an_answer_outlasts_its_worker() {
    let hub = Hub::open().await;
    let (machine, mut sender) = (hub.client_machine(), hub.agent("sender").await);
    let job = r#"jq -ej '.notes[1].text' "$BRIDGE_TASK_FILE" ||
                 rpc task.update "{\"task_id\": \"$BRIDGE_TASK_ID\", \"status\": \"INPUT_REQUIRED\", \"note\": \"Which?\"}""#;
    let mut worker = script(&hub, &machine, &[], job).await;
    let task = give(&mut sender, "").await;
    hub.task_reaches(&task, "status", "INPUT_REQUIRED").await;
    let journal = "cat .local/share/agent-bridge/workers/*/*.json";
    eventually("the journal", async || {
        machine.shell(journal).await.contains(r#""has_asked":true"#)
    })
    .await;
    worker.kill().await.unwrap();
    sender.update(&task, json!({"note": "orders"})).await;
    sender.update(&task, json!({"note": "and hurry"})).await;

    let _worker = script(&hub, &machine, &[], job).await;
    assert_eq!(sender.event("task.result").await["result"], "orders");
}

#[tokio::test]
async fn a_spent_quota_pauses_the_worker_and_its_end_resumes_the_same_conversation() {
    let hub = Hub::open().await;
    let (machine, mut sender) = (hub.client_machine(), hub.agent("sender").await);
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 5, "output_tokens": 2});
    let spent = [
        json!({"type": "rate_limit_event", "session_id": "c1", "rate_limit_info": {"status": "rejected", "resetsAt": 4_000_000_000_u32}}),
        json!({"type": "result", "is_error": true, "api_error_status": 429, "result": "limit", "usage": usage}),
    ];
    let done = json!({"type": "result", "result": "Done", "usage": usage, "total_cost_usd": 0.5});
    let [limit, failure] = spent;
    let cli = format!(
        "if is_resumed; then reads; decides DONE Done; echo '{done}'; else echo '{limit}'; echo '{failure}'; fi"
    );
    machine.install("claude", &format!("{MODEL}\n{cli}"));
    let _worker = start(&hub, &machine, &["--provider", "claude"]).await;
    give(&mut sender, "").await;
    eventually("the pause", async || {
        hub.sees("w", "BUSY").await["paused_until"] == "2096-10-02T07:06:40Z"
    })
    .await;

    hub.client_machine().run(&["resume", "w"]).await.unwrap();
    let task = sender.event("task.result").await;
    assert_eq!(task["usage"], json!({"input_tokens": 30, "output_tokens": 4, "cost_usd": 0.5}));
    assert_mentions(std::fs::read_to_string(machine.path("runs")).unwrap(), "--resume c1");
}

#[tokio::test]
async fn a_model_that_ends_its_turn_with_a_child_open_is_resumed_when_that_ends() {
    let hub = Hub::open().await;
    let (machine, mut sender, mut helper) =
        (hub.client_machine(), hub.agent("sender").await, hub.agent("helper").await);
    let cli = r#"if is_resumed; then decides DONE Resumed; says bye; else
        reads; rpc task.delegate '{"title": "Part", "to_agent": "helper"}' > /dev/null; says 'I will wait'
    fi"#;
    machine.install("claude", &format!("{RPC}\n{MODEL}\n{cli}"));
    let _worker = start(&hub, &machine, &["--provider", "claude"]).await;
    let (first, second) = (give(&mut sender, "").await, give(&mut sender, "").await);

    // With one slot, the second part can come only if the first task has lent that out.
    let parts = [helper.event("task.assigned").await, helper.event("task.assigned").await];
    for (part, parent) in parts.iter().zip([first, second]) {
        helper.update(part, json!({"status": "DONE"})).await;
        let ended = sender.event("task.result").await;
        assert_eq!((&ended["id"], &ended["result"]), (&parent["id"], &json!("Resumed")));
    }
}
