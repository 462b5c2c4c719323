//! The samples are what the real CLIs wrote, without most bookkeeping and with long texts cut. Each
//! has a turn with a command, two that are interrupted, one that fails, a refused edit and a resume.

use super::sample;
use crate::{
    Capability, Provider,
    terminal::{
        Message,
        Role::{self, *},
        TranscriptState,
        transcript::TOOL_CHARS,
    },
};

const COMMAND: &str = "touch made.txt && expr 6000 + 789";

/// Saves and restores the state between lines, as a restart may.
fn read(provider: Provider, transcript: &str) -> Vec<Message> {
    let mut saved = "{}".to_owned();
    let read_line = |line: &str| {
        let mut state: TranscriptState = serde_json::from_str(&saved).unwrap();
        let messages = provider.read_transcript_line(line.as_bytes(), &mut state).unwrap();
        saved = serde_json::to_string(&state).unwrap();
        messages
    };
    transcript.lines().flat_map(read_line).collect()
}

/// An expected text that ends in `…` is only the start.
#[track_caller]
fn assert_steps(provider: Provider, expected: &[&[(Role, &str)]]) {
    let (messages, expected) =
        (read(provider, &sample(provider, "transcript.jsonl")), expected.concat());
    let abridged = messages.iter().enumerate().map(|(at, Message { role, text })| {
        let fits = |it: &&str| it.strip_suffix('…').is_some_and(|start| text.starts_with(start));
        (*role, expected.get(at).map(|it| it.1).filter(fits).unwrap_or(text))
    });
    assert_eq!(abridged.collect::<Vec<_>>(), expected);
}

#[test]
#[rustfmt::skip]
fn claude_reports_each_step_once() {
    assert_steps(Provider::Claude, &[
        &[(User, "Please think"), (Thinking, "A file is needed."), (Assistant, "I will make it.")],
        &[(ToolCall, &format!("Bash: {COMMAND}")), (ToolResult, "6789"), (Assistant, "It is done."), (End, "")],
        &[(User, "Please hang")],
        &[(User, "Please stream"), (Assistant, "One line.…"), (Notice, "Interrupted."), (End, "")],
        &[(User, "Please fail"), (Notice, "API Error: 400…"), (End, "")],
        &[(User, "Please write"), (ToolCall, "Write: /home/user/claude-shop/note-cc.txt")],
        &[(ToolResult, "The user doesn't want…"), (Notice, "Interrupted."), (End, "")],
        &[(User, "Hello again"), (Assistant, "It is done."), (End, "")],
    ]);
}

#[test]
#[rustfmt::skip]
fn codex_reports_each_step_once() {
    assert_steps(Provider::Codex, &[
        &[(User, "Please think"), (Thinking, "A file is needed."), (Assistant, "I will make it.")],
        &[(ToolCall, &format!("exec_command: {COMMAND}")), (ToolResult, "6789"), (Assistant, "It is done."), (End, "")],
        &[(User, "Please hang"), (Notice, "Interrupted."), (End, "")],
        &[(User, "Please stream"), (Notice, "Interrupted."), (End, "")],
        &[(User, "Please fail"), (Notice, r#"{"type":"error"…"#), (End, "")],
        &[(User, "Please write"), (ToolCall, "exec_command: apply_patch <<'EOF' ⏎ *** Begin Patch ⏎ …")],
        &[(ToolResult, "Wall time: 4.1 seconds\naborted by user"), (Notice, "Interrupted."), (End, "")],
        &[(User, "Hello again"), (Assistant, "It is done."), (End, "")],
    ]);
}

#[test]
#[rustfmt::skip]
fn gemini_reports_each_step_once_and_only_the_ends_that_run_no_hook() {
    assert_steps(Provider::Gemini, &[
        &[(User, "Please think"), (Thinking, "Weighing it\nA file is needed."), (Assistant, "I will make it.")],
        &[(ToolCall, &format!("run_shell_command: {COMMAND}")), (ToolResult, "6789"), (Assistant, "It is done.")],
        &[(User, "Please hang"), (Notice, "Interrupted."), (End, "")],
        &[(User, "Please stream"), (Notice, "Interrupted."), (End, "")],
        &[(User, "Please fail"), (Notice, "[API Error: …"), (Notice, "This request failed.…")],
        &[(User, "Please write"), (ToolCall, "write_file: /home/user/gemini-shop/note-8d.txt")],
        &[(Notice, "Interrupted."), (End, "")],
        &[(User, "Hello again"), (ToolCall, "run_shell_command: …"), (Notice, "Interrupted."), (End, "")],
    ]);
}

#[test]
#[rustfmt::skip]
fn pi_reports_each_step_once() {
    assert_steps(Provider::Pi, &[
        &[(User, "Please think"), (Thinking, "A file is needed."), (Assistant, "I will make it.")],
        &[(ToolCall, &format!("bash: {COMMAND}")), (ToolResult, "6789"), (Assistant, "It is done."), (End, "")],
        &[(User, "Please hang"), (Notice, "Operation aborted"), (End, "")],
        &[(User, "Please stream"), (Assistant, "One line.…"), (Notice, "Operation aborted"), (End, "")],
        &[(User, "Please fail"), (Notice, "400 …"), (End, "")],
        &[(User, "Please write"), (ToolCall, "write: /home/user/pi-shop/note-e6.txt")],
        &[(ToolResult, "The user did not allow this."), (End, "")],
        &[(User, "Hello again"), (Assistant, "It is done."), (End, "")],
    ]);
}

#[test]
fn only_a_line_that_is_no_record_is_malformed() {
    for provider in Capability::Terminal.providers() {
        let read = |line: &str| {
            provider.read_transcript_line(line.as_bytes(), &mut TranscriptState::default())
        };
        assert_eq!([read(r#"{"type":"user","#), read("7"), read("")], [None, None, None]);
        assert_eq!(read(r#"{"type":"new","message":7}"#), Some(vec![]));
    }
}

#[test]
fn a_turn_with_two_marks_ends_once() {
    let interrupt = r#"{"type":"user","message":{"content":"[Request interrupted by user]"}}"#;
    let lines = [interrupt, r#"{"type":"system","subtype":"turn_duration"}"#].join("\n");
    let roles: Vec<_> = read(Provider::Claude, &lines).iter().map(|it| it.role).collect();
    assert_eq!(roles, [Notice, End]);
}

#[test]
fn a_long_result_is_cut() {
    let long = "é".repeat(TOOL_CHARS);
    let line = format!(
        r#"{{"type":"message","message":{{"role":"toolResult","content":"{long}\ud83d"}}}}"#
    );
    assert_eq!(read(Provider::Pi, &line), [Message { role: ToolResult, text: long + "…" }]);
}

/// The gateway keeps these names on disk.
#[test]
fn the_saved_state_keeps_its_names() {
    let saved =
        r#"{"has_ended":true,"gemini":{"id":"r1","thoughts":1,"has_words":true,"calls":2}}"#;
    let state: TranscriptState = serde_json::from_str(saved).unwrap();
    assert_eq!(serde_json::to_string(&state).unwrap(), saved);
}
