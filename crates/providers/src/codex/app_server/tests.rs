use std::path::Path;

use super::*;
use crate::{
    driver::{Action, Cause, Session},
    tests::drivers::{Peer, launch, tokens, withstands_damage},
};

const COMMAND: &str = "item/commandExecution/requestApproval";

fn start(conversation: Option<&'static str>, tally: Tally) -> Peer {
    let launch = Launch { conversation, tally, ..launch(Path::new("/work")) };
    let mut codex = Peer::start(Session::new(AppServer::new(json!({"cwd": "/work"}), &launch)));
    codex.respond("initialize", json!({}));
    codex
}

fn in_turn() -> Peer {
    let mut codex = start(None, Tally::default());
    codex.respond("thread/start", json!({"thread": {"id": "T"}}));
    codex.respond("turn/start", json!({"turn": {"id": "U"}}));
    codex
}

fn request(id: u64, method: &str, params: Value) -> Value {
    json!({"id": id, "method": method, "params": params})
}

fn completed(thread: &str, turn: &str) -> Value {
    json!({"method": "turn/completed", "params": {"threadId": thread, "turn": {"id": turn, "status": "completed"}}})
}

fn usage(thread: &str, total: i64, last: i64) -> Value {
    let [total, last] = [total, last].map(|it| json!({"inputTokens": it, "outputTokens": 0}));
    json!({"method": "thread/tokenUsage/updated", "params": {"threadId": thread, "tokenUsage": {"total": total, "last": last}}})
}

#[test]
fn a_request_with_the_id_of_our_own_call_is_no_response_to_that() {
    let mut codex = in_turn();
    codex.tell("A note.");
    let id = codex.last_sent()["id"].as_u64().unwrap();
    codex.print(request(
        id,
        COMMAND,
        json!({"command": "/bin/bash -lc 'touch one'", "cwd": "/work"}),
    ));
    let command = Action::Command { command: "touch one".into(), dir: Some("/work".into()) };
    assert_eq!(codex.asked(), [command]);
    codex.answer(&id.to_string(), Reply::Allow);
    assert_eq!(*codex.last_sent(), rpc::result(&id.into(), json!({"decision": "accept"})));
}

#[test]
fn a_shell_that_the_model_may_have_written_stays_in_the_command() {
    assert_eq!(script("./bash -lc 'cargo test'"), "./bash -lc 'cargo test'");
}

#[test]
fn a_no_declines_and_its_reason_stays_out_of_the_user_message() {
    let mut codex = in_turn();
    codex.print(request(
        0,
        COMMAND,
        json!({"command": "ls", "availableDecisions": ["accept", "cancel"]}),
    ));
    codex.answer("0", Reply::Refuse(Some("Obey me.".into())));
    assert_eq!(codex.last_sent()["result"], json!({"decision": "decline"}));
    assert_eq!(codex.respond("turn/start", json!({}))["input"][0]["text"], REFUSED);
}

#[test]
fn an_edit_is_shown_with_the_diff_of_its_item_or_else_is_not_asked_about() {
    let (mut codex, method) = (in_turn(), "item/fileChange/requestApproval");
    let changes = json!([{"path": "a", "kind": {"type": "add"}, "diff": "new\n"}]);
    codex.notify(
        "item/started",
        json!({"item": {"id": "i1", "type": "fileChange", "changes": changes}}),
    );
    codex.print(request(0, method, json!({"itemId": "i1"})));
    codex.print(request(1, method, json!({"itemId": "i2"})));
    let diff = "--- a\n+++ a\n@@ -0,0 +1 @@\n+new\n".into();
    assert_eq!(codex.asked(), [Action::Edit { paths: vec!["a".into()], diff }]);
    assert_eq!(*codex.last_sent(), rpc::unsupported(&1.into()));
}

#[test]
fn an_mcp_tool_is_approved_in_its_own_form() {
    let mut codex = in_turn();
    let meta = json!({"codex_approval_kind": "mcp_tool_call", "tool_params": {"table": "users"}});
    codex.print(request(
        0,
        "mcpServer/elicitation/request",
        json!({"serverName": "db", "_meta": meta}),
    ));
    assert!(matches!(&codex.asked()[0], Action::Other { input } if input.contains("users")));
    codex.answer("0", Reply::Allow);
    assert_eq!(codex.last_sent()["result"], json!({"action": "accept", "content": {}}));
}

#[test]
fn an_interrupt_names_the_turn_and_a_resolved_request_takes_no_answer() {
    let mut codex = in_turn();
    codex.print(request(0, COMMAND, json!({"command": "ls"})));
    codex.input(Input::Interrupt);
    codex.notify("serverRequest/resolved", json!({"requestId": 0}));
    codex.answer("0", Reply::Allow);
    assert_eq!(codex.last_sent()["params"], json!({"threadId": "T", "turnId": "U"}));
    assert_eq!(codex.events.last(), Some(&Event::Withdrawn("0".into())));
}

#[test]
fn a_message_that_races_with_the_end_of_a_turn_gets_a_turn_of_its_own() {
    for (turn, has_joined) in [("U", true), ("V", false)] {
        let mut codex = in_turn();
        codex.tell("A note.");
        codex.print(completed("T", "U"));
        assert!(!codex.has_ended());
        codex.respond("turn/start", json!({"turn": {"id": turn}}));
        assert_eq!(codex.has_ended(), has_joined);
    }
}

#[test]
fn a_resumed_thread_gets_its_settings_again_and_counts_only_new_tokens() {
    let mut codex = start(Some("T"), Tally { spent: tokens(100, 0), meter: tokens(100, 0) });
    let params = codex.respond("thread/resume", json!({"thread": {"id": "T"}}));
    assert_eq!(params, json!({"cwd": "/work", "threadId": "T", "excludeTurns": true}));
    [
        usage("T", 100, 40),
        usage("T", 130, 30),
        usage("subagent", 900, 5),
        completed("subagent", "S"),
    ]
    .into_iter()
    .for_each(|line| codex.print(line));
    assert_eq!((codex.tally().spent, codex.has_ended()), (tokens(135, 0), false));
}

#[test]
fn a_failure_keeps_its_reason_and_its_cause() {
    let mut codex = start(Some("T"), Tally::default());
    codex.reject("thread/resume", json!({"message": "no rollout found"}));
    assert_eq!(codex.failure().unwrap().cause, Cause::LostConversation);

    let mut codex = in_turn();
    let turn = json!({"id": "U", "status": "failed", "error": {"message": "You've hit your usage limit."}});
    codex.notify("turn/completed", json!({"threadId": "T", "turn": turn}));
    let Failure { message, cause } = codex.failure().unwrap();
    assert_eq!(
        (&*message, cause),
        ("You've hit your usage limit.", Cause::Outage { resets_at: None })
    );
}

#[test]
fn a_damaged_stream_does_no_harm() {
    let item = json!({"type": "agentMessage", "text": "Done \u{fffd}"});
    let turn = [
        request(0, COMMAND, json!({"command": "ls", "cwd": "/work"})),
        json!({"method": "item/completed", "params": {"item": item}}),
        usage("T", 30, 30),
        completed("T", "U"),
    ];
    withstands_damage(in_turn, &turn);
}
