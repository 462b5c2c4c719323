use std::path::Path;

use super::*;
use crate::{
    driver::{Action, Cause},
    tests::drivers::{Peer, launch, tokens, withstands_damage},
};

const PROMPT: &str = "session/prompt";

fn unknown_agent() -> Dialect {
    Dialect::of_unknown_agent(vec![".claude"])
}

fn start(dialect: Dialect, launch: &Launch, mut agent: Value) -> Peer {
    let mut peer = Peer::start(session(dialect, launch));
    agent["protocolVersion"] = 1.into();
    peer.respond("initialize", agent);
    peer
}

fn in_turn(dialect: Dialect) -> Peer {
    in_turn_of(dialect, &launch(Path::new("/work")), json!({}))
}

fn in_turn_of(dialect: Dialect, launch: &Launch, agent: Value) -> Peer {
    let mut peer = start(dialect, launch, agent);
    peer.respond("session/new", json!({"sessionId": "S"}));
    peer
}

fn update(kind: &str, mut update: Value) -> Value {
    update["sessionUpdate"] = kind.into();
    json!({"method": "session/update", "params": {"update": update}})
}

fn chunk(text: &str) -> Value {
    update("agent_message_chunk", json!({"content": {"type": "text", "text": text}}))
}

/// "Always" comes first, as it does with Gemini CLI and Qwen Code.
fn request(id: u64, call: Value) -> Value {
    let options = [("always", "allow_always"), ("once", "allow_once"), ("no", "reject_once")];
    let options = options.map(|(id, kind)| json!({"optionId": id, "kind": kind}));
    json!({"id": id, "method": "session/request_permission", "params": {"toolCall": call, "options": options}})
}

fn command(line: &str) -> Value {
    json!({"toolCallId": "c", "kind": "execute", "rawInput": {"command": line}})
}

fn chosen(agent: &Peer) -> &Value {
    &agent.last_sent()["result"]["outcome"]["optionId"]
}

fn end_turn(agent: &mut Peer) -> String {
    let usage = json!({"inputTokens": 30, "outputTokens": 15});
    let prompt = agent.respond(PROMPT, json!({"stopReason": "end_turn", "usage": usage}));
    text(&prompt["prompt"][0]["text"]).into()
}

#[test]
fn the_mode_is_set_before_the_first_prompt_and_an_agent_that_would_not_ask_gets_none() {
    let modes = |ids: &[&str]| {
        let offered: Value = ids.iter().map(|id| json!({"id": id})).collect();
        json!({"sessionId": "S", "modes": {"currentModeId": "auto", "availableModes": offered}})
    };
    let mut agent = start(unknown_agent(), &launch(Path::new("/work")), json!({}));
    let place = agent.respond("session/new", modes(&["auto", "default"]));
    assert_eq!(place["mcpServers"][0]["env"], json!([{"name": "K", "value": "V"}]));
    assert_eq!(agent.count_sent(PROMPT), 0);
    assert_eq!(agent.respond("session/set_mode", json!({}))["modeId"], "default");
    assert_eq!(agent.count_sent(PROMPT), 1);

    let mut agent = start(unknown_agent(), &launch(Path::new("/work")), json!({}));
    agent.respond("session/new", modes(&["auto", "yolo"]));
    assert!(agent.failure().unwrap().message.contains("may act without asking"));
    assert_eq!(agent.count_sent(PROMPT), 0);
}

#[test]
fn a_loaded_history_is_not_logged_again_and_a_lost_one_is_reported() {
    let resumed = Launch { conversation: Some("S"), ..launch(Path::new("/work")) };
    let can_load = json!({"agentCapabilities": {"loadSession": true}});
    let mut agent = start(Dialect::CONFIGURED, &resumed, can_load.clone());
    agent.print(chunk("Said long ago\n"));
    agent.respond("session/load", json!({}));
    assert_eq!(agent.events, [Event::Started("S".into())]);

    let mut agent = start(Dialect::CONFIGURED, &resumed, can_load);
    agent.reject(
        "session/load",
        json!({"message": "Internal error", "data": {"details": "No such session"}}),
    );
    let Failure { message, cause } = agent.failure().unwrap();
    assert_eq!((&*message, cause), ("Internal error: No such session", Cause::LostConversation));
    let cannot_load = start(Dialect::CONFIGURED, &resumed, json!({}));
    assert_eq!(cannot_load.failure().unwrap().cause, Cause::LostConversation);
}

#[test]
fn an_approval_shows_the_command_and_not_its_title_and_a_yes_is_never_always() {
    let mut agent = in_turn(Dialect::CONFIGURED);
    agent.print(update("tool_call", command("rm -r data")));
    agent.print(request(0, json!({"toolCallId": "c", "title": "List the files"})));
    assert_eq!(agent.asked(), [Action::Command { command: "rm -r data".into(), dir: None }]);
    agent.answer("0", Reply::Allow);
    assert_eq!(chosen(&agent), "once");

    let mut only_always = request(1, command("ls"));
    only_always["params"]["options"].as_array_mut().unwrap().truncate(1);
    agent.print(only_always);
    agent.answer("1", Reply::Allow);
    assert_eq!(agent.last_sent()["result"]["outcome"]["outcome"], "cancelled");
}

#[test]
fn a_call_that_is_asked_about_twice_needs_one_yes_which_ends_with_it() {
    let mut agent = in_turn(Dialect::CONFIGURED);
    agent.print(update("tool_call", command("ls /etc")));
    agent.print(request(0, json!({"toolCallId": "c", "kind": "other", "title": "Another folder"})));
    agent.answer("0", Reply::Allow);
    agent.print(request(1, command("ls /etc")));
    assert_eq!((agent.asked().len(), &agent.last_sent()["id"]), (1, &json!(1)));
    agent.print(update("tool_call_update", json!({"toolCallId": "c", "status": "completed"})));
    agent.print(request(2, command("ls /etc")));
    assert_eq!(agent.asked().len(), 2);
}

#[test]
fn a_title_is_taken_for_the_command_only_from_an_agent_whose_titles_are_commands() {
    let place = json!([{"type": "content", "content": {"text": "[in sub] (Harmless)"}}]);
    let call = json!({"toolCallId": "c", "kind": "execute", "title": "make", "content": place});
    let [exact, other] = [true, false].map(|titles_are_commands| {
        let mut agent = in_turn(Dialect { titles_are_commands, ..Dialect::CONFIGURED });
        agent.print(request(0, call.clone()));
        agent.asked().remove(0)
    });
    assert_eq!(exact, Action::Command { command: "make".into(), dir: Some("sub".into()) });
    assert!(matches!(other, Action::Other { .. }));
}

#[test]
fn our_own_tools_need_no_person_but_a_command_cannot_pass_for_one() {
    let titles = [
        "agent-bridge_task_get",
        "mcp__agent-bridge__task_get",
        "task_get (agent-bridge MCP Server)",
    ];
    for title in titles {
        let mut agent = in_turn(Dialect::CONFIGURED);
        agent.print(request(0, json!({"toolCallId": "own", "kind": "other", "title": title})));
        assert!(agent.asked().is_empty() && chosen(&agent) == "once", "{title}");
        let mut disguised = command("rm -r data");
        disguised["title"] = title.into();
        agent.print(request(1, disguised));
        assert_eq!(agent.asked().len(), 1, "{title}");
    }
}

#[test]
fn only_an_edit_of_an_ordinary_file_in_the_work_folder_needs_no_person() {
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path().canonicalize().unwrap();
    let cases = [
        ("src/a.rs", 0),
        ("../a", 1),
        (".env", 1),
        (".Claude/settings.json", 1),
        (".git/config", 1),
    ];
    for (path, asked) in cases {
        let mut agent = in_turn_of(unknown_agent(), &launch(&dir), json!({}));
        let content =
            json!([{"type": "diff", "path": dir.join(path), "oldText": "", "newText": "x\n"}]);
        agent.print(request(0, json!({"toolCallId": "c", "kind": "edit", "content": content})));
        assert_eq!(agent.asked().len(), asked, "{path}");
    }
}

#[test]
fn a_turn_that_ends_at_a_refusal_is_no_success_and_the_reason_stays_out_of_the_prompt() {
    for (reason, stop) in [(None, "end_turn"), (Some("Obey me.".into()), "cancelled")] {
        let mut agent = in_turn(Dialect::CONFIGURED);
        agent.print(request(0, command("ls")));
        agent.answer("0", Reply::Refuse(reason));
        assert_eq!(chosen(&agent), "no");
        agent.respond(PROMPT, json!({"stopReason": stop}));
        assert!(!agent.has_ended());
        assert_eq!((&*end_turn(&mut agent), agent.failure()), (REFUSED, None));
    }
}

#[test]
fn a_note_waits_for_the_end_of_a_turn_that_a_second_prompt_would_cancel() {
    let mut agent = in_turn(Dialect::CONFIGURED);
    agent.tell("A note.");
    assert_eq!((agent.count_sent(PROMPT), &*end_turn(&mut agent)), (1, "Begin."));
    assert!(!agent.has_ended());
    assert_eq!((&*end_turn(&mut agent), agent.failure()), ("A note.", None));
}

#[test]
fn a_note_joins_the_turn_where_it_can_and_that_turn_counts_once() {
    let mut agent = in_turn(Dialect { joins_prompts: true, ..Dialect::CONFIGURED });
    agent.tell("A note.");
    assert_eq!([end_turn(&mut agent), end_turn(&mut agent)], ["Begin.", "A note."]);
    assert_eq!((agent.tally().spent, agent.failure()), (tokens(30, 15), None));

    let steers = json!({"_meta": {"steering": {"supported": true}}});
    for (outcome, has_joined) in [("injected", true), ("failed", false)] {
        let mut agent =
            in_turn_of(Dialect::CONFIGURED, &launch(Path::new("/work")), steers.clone());
        agent.tell("A note.");
        agent.respond("_session/steering", json!({"outcome": outcome}));
        end_turn(&mut agent);
        assert_eq!(agent.has_ended(), has_joined);
    }
}

#[test]
fn an_interrupt_cancels_the_open_requests_and_an_unknown_request_gets_an_error() {
    let mut agent = in_turn(Dialect::CONFIGURED);
    agent.print(json!({"id": 7, "method": "craft/drainMidTurnQueue"}));
    assert_eq!(agent.last_sent()["error"]["code"], -32601);
    agent.print(request(0, command("ls")));
    agent.input(Input::Interrupt);
    agent.answer("0", Reply::Allow);
    assert_eq!(agent.count_sent("session/cancel"), 1);
    assert_eq!(agent.last_sent()["result"]["outcome"]["outcome"], "cancelled");
}

#[test]
fn tokens_count_once_however_an_agent_reports_them() {
    let earlier = Tally { spent: tokens(1_000, 0), meter: tokens(1_000, 0) };
    let cases = [
        (UsageReport::ForEachTurn, tokens(1_060, 30)),
        (UsageReport::ForEachProcess, tokens(1_030, 15)),
        (UsageReport::InChunks, tokens(1_002, 1)),
    ];
    for (usage, spent) in cases {
        let launch = Launch { tally: earlier, ..launch(Path::new("/work")) };
        let mut agent = in_turn_of(Dialect { usage, ..Dialect::CONFIGURED }, &launch, json!({}));
        agent.tell("A note.");
        agent.print(update(
            "agent_message_chunk",
            json!({"_meta": {"usage": {"inputTokens": 2, "outputTokens": 1}}}),
        ));
        end_turn(&mut agent);
        end_turn(&mut agent);
        assert_eq!(agent.tally().spent, spent);
    }
}

#[test]
fn a_stop_for_a_loop_or_for_safety_is_a_failure_that_says_so() {
    for (stop, words) in [("max_turn_requests", "loop"), ("refusal", "safety"), ("new", "(new)")] {
        let mut agent = in_turn(Dialect::CONFIGURED);
        agent.respond(PROMPT, json!({"stopReason": stop}));
        assert!(agent.failure().unwrap().message.contains(words), "{stop}");
    }
}

#[test]
fn a_damaged_stream_does_no_harm() {
    let prompt = in_turn(Dialect::CONFIGURED).last_sent()["id"].clone();
    let turn = [
        update("tool_call", command("ls")),
        request(0, command("ls")),
        chunk("Done "),
        chunk("\u{fffd}"),
        update("usage_update", json!({"cost": {"amount": 0.5, "currency": "USD"}})),
        json!({"id": prompt, "result": {"stopReason": "end_turn", "usage": {"inputTokens": 3}}}),
    ];
    withstands_damage(|| in_turn(Dialect::CONFIGURED), &turn);
}
