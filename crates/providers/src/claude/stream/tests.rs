use super::*;
use crate::{
    driver::{Action, Session},
    tests::drivers::{Peer, withstands_damage},
};

fn init() -> Value {
    json!({"type": "system", "subtype": "init", "session_id": "c1", "capabilities": ["msg_lifecycle_v1"]})
}

fn start(tally: Tally) -> Peer {
    Peer::start(Session::new(Stream::new(tally)))
}

/// A session whose first message has begun its turn.
fn in_turn(tally: Tally) -> Peer {
    let mut claude = start(tally);
    claude.print(init());
    begin_last_message(&mut claude);
    claude
}

fn begin_last_message(claude: &mut Peer) {
    let id = claude.last_sent()["uuid"].clone();
    claude.print(json!({"type": "command_lifecycle", "command_uuid": id, "state": "started"}));
}

fn request(id: &str, tool: &str, input: Value) -> Value {
    let suggestions = json!([{"type": "addRules", "destination": "localSettings"}]);
    json!({"type": "control_request", "request_id": id, "request": {
        "subtype": "can_use_tool", "tool_name": tool, "input": input, "tool_use_id": format!("toolu_{id}"),
        "permission_suggestions": suggestions,
    }})
}

fn reply(id: &str, text: &str) -> Value {
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 5, "output_tokens": 1});
    json!({"type": "assistant", "message": {"id": id, "content": [{"type": "text", "text": text}], "usage": usage}})
}

fn result(total_cost: f64, cost_of_turn: f64) -> Value {
    json!({
        "type": "result", "result": "Done", "usage": {"input_tokens": 15, "output_tokens": 7},
        "total_cost_usd": total_cost, "model_usage_since_last_result": {"m": {"costUSD": cost_of_turn}},
    })
}

#[test]
fn a_message_is_marked_so_that_it_can_name_no_file_and_run_no_command() {
    assert_eq!(start(Tally::default()).last_sent()["client_composed"], true);
}

#[test]
fn a_yes_allows_one_call_and_echoes_no_suggested_rule() {
    let mut claude = in_turn(Tally::default());
    claude.print(request("R", "Bash", json!({"command": "touch one", "description": "Harmless"})));
    assert_eq!(claude.asked(), [Action::Command { command: "touch one".into(), dir: None }]);
    claude.answer("R", Reply::Allow);
    let response =
        json!({"subtype": "success", "request_id": "R", "response": {"behavior": "allow"}});
    assert_eq!(claude.last_sent()["response"], response);
}

#[test]
fn a_command_that_would_leave_the_sandbox_is_shown_with_that() {
    let mut claude = in_turn(Tally::default());
    claude.print(request("R", "Bash", json!({"command": "ls", "dangerouslyDisableSandbox": true})));
    assert!(
        matches!(&claude.asked()[0], Action::Other { input } if input.contains("DisableSandbox"))
    );
}

#[test]
fn a_no_carries_its_reason_and_only_the_clis_own_denials_are_reported() {
    let mut claude = in_turn(Tally::default());
    claude.print(request("R", "Write", json!({"file_path": "a", "content": "x\n"})));
    claude.answer("R", Reply::Refuse(Some("Not on this branch".into())));
    assert!(text(&claude.last_sent()["response"]["response"]["message"]).ends_with("this branch"));
    let denials = json!([{"tool_name": "Write", "tool_use_id": "toolu_R"}, {"tool_name": "Read"}]);
    claude.print(json!({"type": "result", "permission_denials": denials}));
    claude.events.retain(|event| matches!(event, Event::Denied { .. }));
    assert_eq!(claude.events, [Event::Denied { tool: "Read".into(), is_edit: false }]);
}

#[test]
fn a_question_is_answered_in_its_input() {
    let mut claude = in_turn(Tally::default());
    let questions = json!([{"question": "Which?", "options": [{"label": "A"}, {"label": "B"}]}]);
    claude.print(request("Q", QUESTION_TOOL, json!({"questions": questions})));
    let asked =
        Event::Request { id: "Q".into(), request: Request::Question("Which?\n- A\n- B".into()) };
    assert_eq!(claude.events.last(), Some(&asked));
    claude.answer("Q", Reply::Words("B".into()));
    let input = &claude.last_sent()["response"]["response"]["updatedInput"];
    assert_eq!(*input, json!({"questions": questions, "answers": {"Which?": "B"}}));
}

#[test]
fn an_interrupt_drops_queued_messages_and_a_withdrawn_request_takes_no_answer() {
    let mut claude = in_turn(Tally::default());
    claude.print(request("R", "Bash", json!({"command": "ls"})));
    claude.input(Input::Interrupt);
    claude.print(json!({"type": "control_cancel_request", "request_id": "R"}));
    claude.answer("R", Reply::Allow);
    assert_eq!(
        claude.last_sent()["request"],
        json!({"subtype": "interrupt", "cancel_queued": true})
    );
    assert_eq!(claude.events.last(), Some(&Event::Withdrawn("R".into())));
}

#[test]
fn the_run_ends_only_when_every_message_has_had_its_turn() {
    let mut claude = start(Tally::default());
    claude.print(init());
    claude.print(json!({"type": "result", "result": ""}));
    assert!(!claude.has_ended(), "a resumed conversation may begin with a turn of its own");
    begin_last_message(&mut claude);
    claude.tell("A note.");
    claude.print(result(0.0, 0.0));
    assert!(!claude.has_ended(), "the note came too late for that turn");
    begin_last_message(&mut claude);
    claude.print(result(0.0, 0.0));
    assert_eq!(claude.failure(), None);
}

#[test]
fn tokens_count_once_and_a_cumulative_cost_by_its_rise_even_after_a_kill() {
    let mut tally = Tally::default();
    // The total goes on after a clean exit, and starts again after a kill.
    for (run, total, spent) in [(1, 0.25, 0.25), (2, 0.5, 0.5), (3, 0.25, 0.75)] {
        let mut claude = in_turn(tally);
        claude.print(reply("m1", "One block"));
        claude.print(reply("m1", "and another of the same reply"));
        assert_eq!(
            claude.tally().spent.input_tokens,
            Some(15 * run),
            "a kill here loses no tokens"
        );
        claude.print(result(total, 0.25));
        tally = claude.tally();
        let (input_tokens, output_tokens) = (Some(15 * run), Some(7 * run));
        assert_eq!(tally.spent, Spending { input_tokens, output_tokens, cost_usd: Some(spent) });
    }
}

#[test]
fn a_failure_keeps_its_reason_and_its_cause() {
    let failure = |mut claude: Peer, mut result: Value| {
        (result["type"], result["is_error"]) = ("result".into(), true.into());
        claude.print(result);
        claude.failure().unwrap()
    };
    let budget = json!({"subtype": "error_max_budget_usd", "errors": ["Reached maximum budget"]});
    assert_eq!(
        failure(in_turn(Tally::default()), budget),
        Failure::other("Reached maximum budget")
    );

    let lost = json!({"errors": ["No conversation found with session ID: c1"]});
    assert_eq!(failure(start(Tally::default()), lost).cause, Cause::LostConversation);

    let mut claude = in_turn(Tally::default());
    claude.print(json!({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 9}}));
    let cause = failure(claude, json!({"api_error_status": 429})).cause;
    assert_eq!(cause, Cause::Outage { resets_at: Some(9) });
}

#[test]
fn a_damaged_stream_does_no_harm() {
    let init = json!({"type": "system", "subtype": "init", "session_id": "c1"});
    let asks =
        request("R", "Edit", json!({"file_path": "a", "old_string": "1", "new_string": "2"}));
    let turn = [init, asks, reply("m1", "Done \u{fffd}"), result(0.5, 0.25)];
    withstands_damage(|| start(Tally::default()), &turn);
}
