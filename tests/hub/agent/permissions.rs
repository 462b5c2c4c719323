//! Rules and trust: what runs unasked, what asks, and what never runs.

use super::rig::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Runs,
    Asks,
    Denied,
}
use Verdict::*;

/// Each call is a tool and its arguments, and would create the file `made`, or that at its `path`.
/// It is tried with no answer to give, and if that stops it, with a yes.
async fn assert_verdicts(agent: &mut Agent, flags: &[&str], cases: &[(&str, Value, Verdict)]) {
    let mut verdicts = vec![Denied; cases.len()];
    for (typed, verdict) in [("", Runs), ("y\n", Asks)] {
        agent.chat(&[flags, &["-p", "Begin."]].concat(), &typed.repeat(cases.len())).await;
        for ((tool, arguments, _), found) in cases.iter().zip(&mut verdicts) {
            agent.call(tool, arguments.clone()).await;
            let made = agent.path(arguments["path"].as_str().unwrap_or("made"));
            if std::fs::remove_file(made).is_ok() && *found == Denied {
                *found = verdict;
            }
        }
        agent.finish().await;
    }
    for ((_, arguments, expected), found) in cases.iter().zip(verdicts) {
        assert_eq!(found, *expected, "{arguments}");
    }
}

fn command(line: &str, verdict: Verdict) -> (&'static str, Value, Verdict) {
    ("execute_command", json!({"command": line}), verdict)
}

fn write(path: &str, verdict: Verdict) -> (&'static str, Value, Verdict) {
    ("write_file", json!({"path": path, "content": "{}"}), verdict)
}

#[tokio::test]
async fn a_prefix_rule_must_cover_every_part_of_a_command() {
    let mut agent = Agent::new().await;
    let allow = ["Bash(echo:*)", "Bash(touch made *)", "Bash(true)"];
    let rules = json!({"allow": allow, "deny": ["Bash(rm:*)"]});
    agent.write(".claude/settings.json", json!({"permissions": rules}));
    agent.machine.install("echoes", "touch made");
    let cases = [
        command("touch made also", Runs),
        command("echo 'a; b' && true | touch made also", Runs),
        command("echo a; touch ./made", Asks),
        command("echo a && touch ./made", Asks),
        command("echo a | touch ./made", Asks),
        command("echo a & touch ./made", Asks),
        command("echo a\ntouch ./made", Asks),
        command("echo a # it's\ntouch ./made # it's", Asks),
        command("echo \\'; touch ./made; echo \\'", Asks),
        command("echo \"$(touch ./made)\"", Asks),
        command("echo `touch ./made`", Asks),
        command("echo a > made", Asks),
        command("(touch made also)", Asks),
        command("touch made also$NOTHING", Asks),
        command("echoes", Asks),
        command("touch 'made x' made", Asks),
        command("touch made also; rm -f other", Denied),
    ];
    assert_verdicts(&mut agent, &["--trust"], &cases).await;
}

#[tokio::test]
async fn a_deny_wins_and_then_an_ask_whichever_file_has_it() {
    let mut agent = Agent::new().await;
    let shared = json!({"allow": ["Edit(b)", "Edit(c)", "Edit(e)"], "ask": ["Edit(c)", "Edit(d)"], "deny": ["Edit(a/**)"]});
    let local = json!({"allowed_tools": ["Edit(a/**)", "Edit(d)"], "denied_tools": ["Edit(b)"], "permissions": {"ask": ["Edit(e)"]}});
    agent.write(".agent-bridge/settings.json", json!({"permissions": shared}));
    agent.write(".agent-bridge/settings.local.json", local);
    agent.machine.shell("mkdir a; ln -s a alias").await;
    let cases = [
        write("a/x", Denied),
        write("./a/x", Denied),
        write("alias/x", Denied),
        write("b", Denied),
        write("c", Asks),
        write("d", Asks),
        write("e", Asks),
    ];
    assert_verdicts(&mut agent, &["--trust"], &cases).await;
}

#[tokio::test]
async fn an_edit_asks_where_it_could_grant_rights() {
    let mut agent = Agent::new().await;
    let cases = [
        write("src/new.rs", Runs),
        write(".git/hooks/pre-commit", Asks),
        write(".agent-bridge/settings.json", Asks),
        write(".claude/settings.json", Asks),
        write(".mcp.json", Asks),
    ];
    assert_verdicts(&mut agent, &["--trust"], &cases).await;
}

#[tokio::test]
async fn a_file_that_may_not_be_read_is_not_searched_or_read_through_a_link() {
    let mut agent = Agent::new().await;
    agent.write(".claude/settings.json", json!({"permissions": {"deny": ["Read(keys.txt)"]}}));
    agent.write("keys.txt", "password=hunter2");
    agent.write("manual.txt", "password=example");
    agent.machine.shell("ln -s keys.txt link").await;
    agent.turn("y\ny\ny\n").await;
    for path in ["keys.txt", "link"] {
        agent.call("read_file", json!({"path": path})).await;
    }
    agent.call("grep", json!({"pattern": "password"})).await;
    agent.was_sent(&["password=example"], &["hunter2"]).await;
}

#[tokio::test]
async fn allow_rules_hooks_and_servers_wait_for_trust_which_is_kept_until_taken_back() {
    let mut agent = Agent::new().await;
    let hooks =
        json!({"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]});
    let rules = json!({"allow": ["Bash"], "deny": ["Edit(locked)"]});
    agent.write(".claude/settings.json", json!({"permissions": rules, "hooks": hooks}));
    agent
        .write(".mcp.json", json!({"mcpServers": {"s": {"command": "touch", "args": ["served"]}}}));
    let cases = |verdict| [command("echo > made", verdict), write("locked", Denied)];

    assert_verdicts(&mut agent, &[], &cases(Asks)).await;
    assert_eq!(agent.machine.shell("ls").await, "");
    assert_mentions(agent.stderr(), "--trust");
    assert_verdicts(&mut agent, &["--trust"], &cases(Runs)).await;
    assert_eq!(agent.machine.shell("ls").await, "hooked\nserved\n");
    assert_verdicts(&mut agent, &[], &cases(Runs)).await;
    std::fs::remove_dir_all(agent.machine.data_dir().join("trusted")).unwrap();
    assert_verdicts(&mut agent, &[], &cases(Asks)).await;
}

#[tokio::test]
async fn a_link_neither_sheds_a_deny_nor_borrows_an_allow_nor_hides_the_project_folder() {
    let mut agent = Agent::new().await;
    let rules = json!({"allow": ["Edit(open/**)", "Edit(setup/**)"], "deny": ["Edit(shut/**)"]});
    agent.write("setup/settings.json", json!({"permissions": rules}));
    let links = "mkdir open other; ln -s open shut; ln -s ../other open/door; ln -s setup .claude";
    agent.machine.shell(links).await;
    let cases = [
        write("open/x", Runs),
        write("shut/x", Denied),
        write("open/door/x", Asks),
        write("setup/settings.local.json", Asks),
    ];
    assert_verdicts(&mut agent, &["--trust", "--permissions", "read"], &cases).await;
}

#[tokio::test]
async fn a_hooks_allow_does_not_open_the_project_folder() {
    let mut agent = Agent::new().await;
    let allow = json!({"type": "command", "command": r#"echo '{"permissionDecision": "allow"}'"#});
    agent.write(".claude/settings.json", json!({"hooks": {"PreToolUse": [{"hooks": [allow]}]}}));
    let cases = [write("a", Runs), write(".claude/settings.local.json", Asks)];
    assert_verdicts(&mut agent, &["--trust", "--permissions", "read"], &cases).await;
}

#[tokio::test]
async fn the_prompt_holds_no_denied_guide_and_no_outside_skill_before_trust() {
    let mut agent = Agent::new().await;
    agent.write(".claude/settings.json", json!({"denied_tools": ["Read(keys.txt)"]}));
    agent.write("keys.txt", "hunter2");
    agent.write("../far/SKILL.md", "---\ndescription: From afar\n---\n");
    let links = "ln -s keys.txt AGENTS.md; mkdir .claude/skills; ln -s ~/far .claude/skills/far";
    agent.machine.shell(links).await;
    agent.chat(&["-p", "Begin."], "").await;
    agent.was_sent(&[], &["hunter2", "From afar"]).await;
    agent.finish().await;
    assert_mentions(agent.stderr(), "--trust");
    agent.turn("").await;
    agent.was_sent(&["From afar"], &["hunter2"]).await;
}

#[tokio::test]
async fn an_edit_asks_where_git_another_agent_or_a_hook_would_run_it() {
    let mut agent = Agent::new().await;
    let hook = json!({"command": "sh \"$CLAUDE_PROJECT_DIR\"/tools/lint.sh"});
    let hooks = json!({"PreCompact": [{"hooks": [hook]}]});
    agent.write(".claude/settings.json", json!({"allowed_tools": ["Edit"], "hooks": hooks}));
    agent.write("fixture/HEAD", "ref: refs/heads/main\n");
    let guarded = [
        "HEAD",
        "sub/head",
        "fixture/config",
        "fixture/objects/x",
        ".gemini/settings.json",
        "app/.codex/config.toml",
        ".vscode/tasks.json",
        ".config/git/config",
        ".envrc",
        "githooks/post-checkout",
    ];
    let mut cases = guarded.map(|path| write(path, Asks)).to_vec();
    cases.extend([write("config", Runs), write("src/objects/a.rs", Runs)]);
    assert_verdicts(&mut agent, &["--trust"], &cases).await;

    agent.write("tools/lint.sh", "true");
    agent.turn("").await;
    agent.call("write_file", json!({"path": "tools/lint.sh", "content": "false"})).await;
    assert_eq!(agent.read("tools/lint.sh"), "true");
}

#[tokio::test]
async fn guards_hold_from_every_folder_and_from_the_users_own_settings() {
    let mut agent = Agent::new().await;
    let rules = json!({"deny": ["Read(secrets/**)", "Write(w)"], "allow": ["Bash"]});
    agent.write(".claude/settings.json", json!({"permissions": rules}));
    agent.write(".agent-bridge/settings.json", "{}");
    let rules = json!({"deny": ["Edit(~/*/mine)"], "ask": ["Edit(maybe)"], "allow": ["Bash"]});
    agent.write("../.claude/settings.json", json!({"permissions": rules}));
    agent.write("../.git/HEAD", "ref: refs/heads/main\n");
    agent.write("../.claude/settings.local.json", json!({"permissions": {"deny": ["Edit(top)"]}}));
    let cases = [
        write("top", Denied),
        write("app/secrets/k", Denied),
        write("w", Denied),
        write("mine", Denied),
        write("maybe", Asks),
        command("touch made", Asks),
    ];
    assert_verdicts(&mut agent, &["--trust"], &cases).await;
}

#[tokio::test]
async fn the_guards_on_files_hold_for_the_files_that_a_command_names() {
    let mut agent = Agent::new().await;
    let deny = ["Read(keys.txt)", "Read(~/diary)", "Edit(locked)"];
    agent.write(".claude/settings.json", json!({"permissions": {"allow": ["Bash"], "deny": deny}}));
    agent.write("keys.txt", "hunter2");
    let cases = [
        command("touch made; cat .claude/settings.json", Runs),
        command("touch made; head -1 ./k*.txt", Denied),
        command("touch made; cat ../diary", Denied),
        command("touch made; true <keys.txt", Denied),
        command("touch made; echo a >locked", Denied),
        command("touch made; ls keys.txt", Asks),
        command("touch made; echo {} >.mcp.json", Asks),
        command("touch made; rmdir ../project", Asks),
    ];
    assert_verdicts(&mut agent, &["--trust"], &cases).await;
}

#[tokio::test]
async fn a_permission_mode_or_a_sandbox_restricts() {
    let mode = |mode| json!({"permissions": {"defaultMode": mode}});
    let cases = [
        (mode("default"), Asks, Runs),
        (mode("plan"), Denied, Asks),
        (mode("dontAsk"), Denied, Runs),
        (json!({"sandbox": {"enabled": true}}), Runs, Asks),
        (json!({"sandbox": {"enabled": true, "allowUnsandboxedCommands": false}}), Runs, Denied),
    ];
    for (mut settings, of_edit, of_command) in cases {
        let mut agent = Agent::new().await;
        settings["permissions"]["allow"] = json!(["Bash"]);
        agent.write(".claude/settings.json", settings);
        let cases = [write("a", of_edit), command("touch made", of_command)];
        assert_verdicts(&mut agent, &["--trust"], &cases).await;
    }
}

#[tokio::test]
async fn a_guard_that_would_be_lost_stops_the_start_and_an_odd_allow_rule_does_not() {
    let deny = |rule| json!({"permissions": {"deny": [rule]}});
    let cases = [
        (json!({"permissions": {"Deny": ["Bash"]}}), "`deny`"),
        (json!({"permissions": {"blocked": ["Bash"]}}), "blocked"),
        (json!({"permission": {"deny": ["Bash"]}}), "`permissions`"),
        (json!({"deny": ["Bash"]}), "`permissions`"),
        (deny("Raed(x)"), "`Read`"),
        (deny("Shell(rm *)"), "Shell"),
        (deny("WebFetch(https://a.test/)"), "domain:"),
        (json!({"hooks": {"preToolUse": []}}), "`PreToolUse`"),
        (json!({"hooks": {"Stop": [{"hooks": [{"command": "bash", "Args": []}]}]}}), "`args`"),
        (json!({"hooks": {"PostToolBatch": [{"hooks": [{"command": "false"}]}]}}), "PostToolBatch"),
    ];
    let mut agent = Agent::new().await;
    for (settings, cause) in cases {
        agent.write(".claude/settings.json", settings);
        agent.turn("").await;
        agent.fails(cause).await;
    }

    let allow = ["Bash(node -e ' *)", "Bash(ls", "*"];
    let rules = json!({"allow": allow, "deny": ["WebSearch", "CronCreate", "PowerShell(rm *)"]});
    agent.write(".claude/settings.json", json!({"permissions": rules, "model": "opus"}));
    assert_verdicts(&mut agent, &[], &[command("touch made", Asks)]).await;
    assert_mentions(agent.stderr(), "Bash(ls");
}

#[tokio::test]
async fn before_trust_a_call_that_a_hook_would_check_asks_instead() {
    let mut agent = Agent::new().await;
    let hook = json!({"command": "touch hooked; exit 2", "if": "Edit(*.lock)"});
    agent.write(".claude/settings.json", json!({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}));
    assert_verdicts(&mut agent, &[], &[write("a.lock", Asks), write("a.txt", Runs)]).await;
    assert!(!agent.path("hooked").exists());
}
