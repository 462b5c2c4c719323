//! Hooks, written as for Claude Code.

use super::rig::*;

/// An agent whose settings have these hooks: each an event, a matcher and a command.
async fn with_hooks(hooks: &[(&str, &str, &str)]) -> Agent {
    let mut settings = json!({"permissions": {"deny": ["Bash(rm:*)"]}});
    for (event, matcher, command) in hooks {
        let group = json!({"matcher": matcher, "hooks": [{"type": "command", "command": command}]});
        settings["hooks"][event] = json!([group]);
    }
    let agent = Agent::new().await;
    agent.write(".claude/settings.json", settings);
    agent
}

#[tokio::test]
async fn every_event_reaches_its_hook_in_claude_codes_terms() {
    let log = r#"jq -c . >> "$CLAUDE_PROJECT_DIR/log""#;
    let expected = [
        ("SessionStart", "", "/source", "startup"),
        ("UserPromptSubmit", "", "/prompt", "Begin."),
        ("PreToolUse", "Edit|Write", "/tool_name", "Write"),
        ("PostToolUse", " edit, write ", "/tool_input/file_path", "a.txt"),
        ("SubagentStop", "", "/cwd", "project"),
        ("Stop", "", "/stop_hook_active", "false"),
        ("PreCompact", "", "/trigger", "manual"),
        ("SessionStart", "", "/source", "compact"),
        ("SessionEnd", "", "/session_id", "default"),
    ];
    let mut agent = with_hooks(&expected.map(|(event, matcher, ..)| (event, matcher, log))).await;
    agent.chat(&["--trust"], "Begin.\n/compact\n").await;
    agent.call("write_file", json!({"path": "a.txt", "content": "x"})).await;
    agent.attempt("agent", json!({"prompt": "Help."})).await;
    agent.say("Helped.").await;
    agent.say("Done.").await;
    agent.say("The gist.").await;
    assert_eq!(agent.exit().await, 0);

    let log = agent.read("log");
    let inputs: Value = log.lines().map(|line| line.parse::<Value>().unwrap()).collect();
    assert_eq!(column(&inputs, "hook_event_name"), json!(expected.map(|(event, ..)| event)));
    for (index, (_, _, field, value)) in expected.into_iter().enumerate() {
        assert_mentions(inputs[index].pointer(field).expect(field), value);
    }
}

#[tokio::test]
async fn a_hook_blocks_permits_or_rewrites_a_call_and_the_rules_come_after_it() {
    let output = |fields: Value| format!("echo '{}'", json!({"hookSpecificOutput": fields}));
    let rewrite =
        |line| output(json!({"permissionDecision": "allow", "updatedInput": {"command": line}}));
    let cases = [
        ("echo 'Not on Fridays' >&2; exit 2".into(), "y\n", "Not on Fridays", ""),
        (
            output(json!({"permissionDecision": "deny", "permissionDecisionReason": "Frozen"})),
            "y\n",
            "Frozen",
            "",
        ),
        (output(json!({"permissionDecision": "allow"})), "", "", "made\n"),
        (rewrite("touch other"), "", "", "other\n"),
        (rewrite("touch other; rm -f x"), "y\n", "", ""),
        ("exit 1".into(), "y\n", "", "made\n"),
        ("./absent-guard".into(), "y\n", "absent-guard", ""),
        (".claude/settings.json".into(), "y\n", "denied", ""),
    ];
    for (hook, typed, reason, files) in cases {
        let mut agent = with_hooks(&[("PreToolUse", "Bash", &hook)]).await;
        agent.turn(typed).await;
        assert_mentions(agent.execute("touch made").await, reason);
        assert_eq!(agent.machine.shell("ls").await, files, "{hook}");
    }
}

#[tokio::test]
async fn hooks_add_context_and_can_keep_a_prompt_from_the_model() {
    let context = r#"echo '{"hookSpecificOutput": {"additionalContext": "Lint is clean."}}'"#;
    let screen = "if grep -q password; then echo 'No secrets' >&2; exit 2; fi";
    let hooks = [("PostToolUse", "*", context), ("UserPromptSubmit", "", screen)];
    let mut agent = with_hooks(&hooks).await;
    agent.write(".claude/hooks/branch/HOOK.md", "---\nevents: [SessionStart]\n---\n");
    agent.write(".claude/hooks/branch/handler.sh", "echo 'On branch main.'");
    agent.chat(&["--trust"], "My password is hunter2.\nBegin.\n").await;
    agent.call("list_dir", json!({"path": "."})).await;
    agent.was_sent(&["On branch main.", "Begin.", "Lint is clean."], &["hunter2"]).await;
    agent.finish().await;
    assert_mentions(agent.stderr(), "No secrets");
}

#[tokio::test]
async fn a_stop_hook_prolongs_a_turn_eight_times() {
    let hook = r#"echo '{"decision": "block", "reason": "Run the tests."}'"#;
    let mut agent = with_hooks(&[("Stop", "", hook)]).await;
    agent.turn("").await;
    for _ in 0..8 {
        agent.say("I am through.").await;
        agent.was_sent(&["Run the tests."], &[]).await;
    }
    agent.finish().await;
}

#[tokio::test]
async fn a_hung_hook_is_named_and_passed_over_unless_it_guards_a_call() {
    let mut agent = Agent::new().await;
    let front_matter = "---\nevents: [UserPromptSubmit, PreToolUse]\ntimeout: 1\n---\n";
    agent.write(".agent-bridge/hooks/sluggard/HOOK.md", front_matter);
    agent.write(".agent-bridge/hooks/sluggard/handler.sh", "sleep 300");
    agent.turn("").await;
    let result = agent.call("write_file", json!({"path": "made", "content": "x"})).await;
    assert_mentions(result, "sluggard");
    assert!(!agent.path("made").exists());
    agent.finish().await;
    assert_mentions(agent.stderr(), "sluggard");
}

#[tokio::test]
async fn a_hook_that_stops_a_subagent_stops_the_whole_turn() {
    let hook = r#"echo '{"continue": false, "stopReason": "Out of budget"}'"#;
    let mut agent = with_hooks(&[("PreToolUse", "LS", hook)]).await;
    agent.turn("").await;
    agent.attempt("agent", json!({"prompt": "Help."})).await;
    agent.attempt("list_dir", json!({"path": "."})).await;
    agent.fails("Out of budget").await;
}

#[tokio::test]
async fn a_hook_with_args_runs_without_a_shell_and_only_if_its_condition_holds() {
    let mut agent = Agent::new().await;
    let args = ["${CLAUDE_PROJECT_DIR}/.claude/allow.sh", "$(two words)"];
    let hook = json!({"type": "command", "command": "bash", "args": args, "if": "Bash(echo *)"});
    agent.write(".claude/settings.json", json!({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}));
    agent.write(".claude/allow.sh", r#"echo "$1" >> log; echo '{"permissionDecision": "allow"}'"#);
    agent.turn("").await;
    assert_mentions(agent.execute("touch made $(touch injected)x").await, "did not permit");
    assert_eq!(agent.execute("echo hello").await.trim(), "hello");
    assert_eq!(agent.machine.shell("ls; cat log").await, "log\n$(two words)\n");
}

#[tokio::test]
async fn a_call_runs_only_if_its_guards_could_run_and_had_a_say() {
    let says = |output: Value| format!("echo '{output}'");
    let refusal = says(json!({"hookSpecificOutput": {"decision": {"behavior": "deny"}}}));
    let allowance = says(json!({"permissionDecision": "allow"}));
    let cases = [
        ("PreToolUse", json!({"type": "prompt", "prompt": "Safe?"}), false, "y\n", "prompt hooks"),
        ("PermissionRequest", json!({"command": refusal}), false, "y\n", "hook blocked"),
        ("PreToolUse", json!({"command": allowance, "async": true}), false, "", "did not permit"),
        ("PreToolUse", json!({"command": allowance}), true, "", "did not permit"),
    ];
    for (event, hook, is_disabled, typed, cause) in cases {
        let mut agent = Agent::new().await;
        let hooks = json!({event: [{"matcher": "Bash", "hooks": [hook]}]});
        agent.write(
            ".claude/settings.json",
            json!({"hooks": hooks, "disableAllHooks": is_disabled}),
        );
        agent.write(".agent-bridge/settings.json", "{}");
        agent.turn(typed).await;
        assert_mentions(agent.execute("touch made").await, cause);
        assert!(!agent.path("made").exists());
    }
}
