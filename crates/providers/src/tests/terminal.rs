use std::{fs, path::Path};

use serde_json::json;

use crate::{
    Capability, Provider, record_hook,
    terminal::{Hook, Launch, Mode},
};

#[test]
fn names_are_read_in_any_case() {
    let provider = |name| Capability::Terminal.parse_provider(name);
    assert_eq!((provider("Pi"), "PLAN".parse()), (Ok(Provider::Pi), Ok(Mode::Plan)));
    assert!(provider("bash").is_err() && "yolo".parse::<Mode>().is_err());
}

#[test]
fn a_conversation_that_could_be_a_flag_or_a_path_is_refused() {
    for resume in ["", "--yolo", "../x", "a b"] {
        let (dir, argv) = (Path::new("/nowhere"), &["x".to_owned()]);
        let resume = Some(resume);
        let launch =
            Launch { mode: Mode::Ask, resume, cwd: dir, dir, server: argv, recorder: argv };
        assert!(Provider::Claude.prepare_launch(&launch).is_err());
    }
}

#[test]
fn a_hook_says_where_a_transcripts_history_ends() {
    let dir = tempfile::tempdir().unwrap();
    let (log, transcript) = (dir.path().join("hooks"), dir.path().join("transcript"));
    fs::write(&transcript, "{}\n").unwrap();
    let cases = [
        ("SessionStart", "startup", "", Some(0)),
        ("SessionStart", "resume", "", Some(3)),
        ("BeforeAgent", "", "", Some(3)),
        ("AfterAgent", "", "", Some(0)),
        ("PostToolUse", "", "a-subagent", None),
    ];
    for (event, source, agent, _) in cases {
        let payload = json!({
            "hook_event_name": event, "source": source, "agent_id": agent,
            "session_id": "c1", "transcript_path": transcript, "prompt": "a secret",
        });
        record_hook(&log, payload.to_string().as_bytes()).unwrap();
    }
    assert!(record_hook(&log, &b"{}"[..]).is_err());

    let log = fs::read_to_string(log).unwrap();
    assert!(!log.contains("secret"));
    assert_eq!(log.lines().count(), cases.len());
    for (line, (event, .., start)) in log.lines().zip(cases) {
        let hook = Hook::read(line.as_bytes()).unwrap();
        assert_eq!((&*hook.event, &*hook.conversation), (event, "c1"));
        assert_eq!(Provider::Gemini.ends_turn(&hook), event == "AfterAgent");
        assert_eq!(hook.transcript.map(|_| hook.start), start);
    }
}
