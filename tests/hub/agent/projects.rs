//! A project's instructions, skills, subagents, commands and prompt libraries.

use super::rig::*;

/// As Claude Code writes one, with a description that is no valid YAML.
const AUDITOR: &str = "---
name: auditor
description: Use this agent for audits. Example: user: 'check this'
tools: Read, Grep, Bash
model: sonnet
color: red
---
You audit ledgers.";

#[tokio::test]
async fn the_system_prompt_has_the_file_tree_and_one_file_of_instructions() {
    let mut agent = Agent::new().await;
    agent.set("AGENT_SYSTEM_FILE", agent.machine.write("extra.md", "Be terse.").display());
    agent.write("ledger.csv", "");
    for (file, words, absent) in
        [("CLAUDE.md", "Use tabs.", "Use spaces."), ("AGENTS.md", "Use spaces.", "Use tabs.")]
    {
        agent.write(file, words);
        agent.turn("").await;
        agent.was_sent(&[words, "Be terse.", "ledger.csv"], &[absent]).await;
        agent.finish().await;
    }
}

#[tokio::test]
async fn a_skill_is_listed_in_the_prompt_and_loaded_on_demand() {
    let skill = "\u{feff}---\r\nname: pdf\r\ndescription: >\r\n  Fills in\r\n  表格\r\nallowed-tools: Read, Grep\r\n---\r\nFlatten the form.";
    for folder in [".agent-bridge", ".ccserver", ".claude"] {
        let mut agent = Agent::new().await;
        agent.write(&format!("{folder}/skills/pdf/SKILL.md"), skill);
        agent.turn("").await;
        agent.was_sent(&["Fills in 表格"], &["Flatten"]).await;
        assert_mentions(
            agent.call("load_skill", json!({"name": "pdf"})).await,
            "Flatten the form.",
        );
        assert_mentions(agent.call("load_skill", json!({"name": "doc"})).await, "doc");
    }
}

#[tokio::test]
async fn a_command_sends_its_body_with_the_arguments() {
    let mut agent = Agent::new().await;
    let command = "---\ndescription: Mends a bug\nargument-hint: [number] [priority]\n---\nMend {{ bug }} $ARGUMENTS now.";
    agent.write(".claude/commands/fix.md", command);
    agent.chat(&[], "/help\n/fix 12 high\n").await;
    agent.was_sent(&["Mend {{ bug }} 12 high now."], &["argument-hint"]).await;
    agent.finish().await;
    assert_mentions(agent.stdout(), "Mends a bug");
}

#[tokio::test]
async fn a_subagent_starts_afresh_with_its_own_tools_under_its_parents_rules() {
    let mut agent = Agent::new().await;
    agent.write(".claude/agents/auditor.md", AUDITOR);
    agent.write(".claude/settings.json", json!({"denied_tools": ["Bash(touch:*)"]}));
    agent.turn("y\ny\n").await;
    agent.was_sent(&["Use this agent for audits."], &["You audit ledgers."]).await;
    agent.attempt("agent", json!({"name": "auditor", "prompt": "Check March."})).await;

    agent.was_sent(&["You audit ledgers.", "Check March."], &["Begin."]).await;
    let prompt = agent.prompt().await;
    assert_eq!(prompt.body["model"], "scripted");
    assert!(prompt.tools().contains(&"grep") && !prompt.tools().contains(&"write_file"));
    agent.call("write_file", json!({"path": "made", "content": "x"})).await;
    agent.execute("touch made").await;
    assert!(!agent.path("made").exists());
    agent.say("March adds up.").await;

    agent.was_sent(&["Begin.", "March adds up."], &["touch made"]).await;
    agent.finish().await;
}

#[tokio::test]
async fn subagents_go_two_deep_and_may_name_another_model() {
    let mut agent = Agent::new().await;
    agent.write(
        ".claude/agents/quick.md",
        "---\nname: quick\ndescription: Fast\nmodel: tiny\n---\nHurry.",
    );
    agent.turn("").await;
    agent.attempt("agent", json!({"prompt": "One down."})).await;
    agent.attempt("agent", json!({"name": "quick", "prompt": "Two down."})).await;
    assert_eq!(agent.prompt().await.body["model"], "tiny");
    assert!(!agent.prompt().await.tools().contains(&"agent"));
    agent.call("agent", json!({"prompt": "Three down."})).await;
    agent.was_sent(&["Two down."], &[]).await;
}

#[tokio::test]
async fn a_broken_file_is_skipped_by_name_but_broken_settings_stop_the_start() {
    let broken = [
        (".claude/skills/torn/SKILL.md", "---\nname: torn\nnever closed"),
        (".claude/agents/listy.md", "---\n- a\n- [b\n---\nBody"),
        (".claude/hooks/idle/HOOK.md", "---\nevents: [Stop]\n---\nThere is no handler."),
        (".mcp.json", "{\"mcpServers\": "),
    ];
    let mut agent = Agent::new().await;
    broken.iter().for_each(|(file, content)| agent.write(file, content));
    agent.write(".claude/agents/auditor.md", AUDITOR);
    agent.turn("").await;
    agent.was_sent(&["auditor"], &[]).await;
    agent.finish().await;
    broken.iter().for_each(|(file, _)| assert_mentions(agent.stderr(), file));

    for settings in ["{\"permissions\": ", r#"{"permissions": {"deny": "Bash"}}"#] {
        agent.write(".claude/settings.local.json", settings);
        agent.turn("").await;
        agent.fails("settings.local.json").await;
    }
}

#[tokio::test]
async fn a_prompt_library_replaces_the_templates_that_it_has() {
    let library = [
        ("manifest.json", r#"{"lib_id": "pirate:v1.0.0"}"#),
        ("system.md", "Ye be a pirate."),
        ("user.md", "Captain says: {{ message }}"),
        (
            "skills.md",
            "{% for skill in skills %}Trick {{ skill.name }}/{{ skill.tags[0] }}{% endfor %}",
        ),
        ("command.md", "Order {{ name }}({{ arguments }}): {{ body }}"),
        ("compacted.md", "The log reads: {{ summary }}"),
        ("tools/grep.md", "Spyglass. {{ description }}"),
    ];
    for place in [".agent-bridge", "../.local/share/agent-bridge"] {
        let mut agent = Agent::new().await;
        for (file, content) in library {
            agent.write(&format!("{place}/prompt_libs/any/{file}"), content);
        }
        agent.write(
            ".agent-bridge/skills/knots/SKILL.md",
            "---\nname: knots\ndescription: Ties\ntags: [rope]\n---\n",
        );
        agent.write(".agent-bridge/commands/sail.md", "Set sail.");
        agent.chat(&["--prompt-lib", "navy:v1", "-p", "Ahoy."], "").await;
        agent.fails("navy:v1").await;

        agent
            .chat(&["--prompt-lib", "pirate:v1.0.0"], "Ahoy.\n/sail west\n/compact\nLand!\n")
            .await;
        let expected = ["Ye be a pirate.", "Captain says: Ahoy.", "Trick knots/rope", "Spyglass."];
        agent.was_sent(&expected, &[]).await;
        agent.say("Aye.").await;
        agent.was_sent(&["Order sail(west): Set sail."], &[]).await;
        agent.say("Aye.").await;
        agent.say("We sailed.").await;
        agent.was_sent(&["The log reads: We sailed."], &[]).await;
    }
}

#[tokio::test]
async fn a_subagent_loses_a_disallowed_tool_that_is_named_with_a_pattern() {
    let mut agent = Agent::new().await;
    agent.write(
        ".claude/agents/meek.md",
        "---\ndescription: Looks\ndisallowedTools: Bash(rm:*)\n---\nLook only.",
    );
    agent.turn("").await;
    agent.attempt("agent", json!({"name": "meek", "prompt": "Look."})).await;
    let tools = agent.prompt().await.tools();
    assert!(tools.contains(&"grep") && !tools.contains(&"execute_command"), "{tools:?}");
}

#[tokio::test]
async fn front_matter_may_hold_prose_that_is_no_yaml() {
    let cases = [
        ("description: Paints\nwhen_to_use: Use when: red", "Paints Use when: red"),
        ("description: [beta] x", "[beta] x"),
        ("description: [draft]", "[draft]"),
        ("description: `ship` it: now\n  and: later\ntags:\n- a", "`ship` it: now and: later"),
        ("description: *Bold* start\nversion: @1", "*Bold* start"),
        ("name: terse", "The body."),
    ];
    let mut agent = Agent::new().await;
    for (number, (front, _)) in cases.iter().enumerate() {
        agent.write(
            &format!(".claude/skills/{number}/SKILL.md"),
            format!("---\n{front}\n---\nThe body."),
        );
    }
    agent.turn("").await;
    agent.was_sent(&cases.map(|(_, description)| description), &[]).await;
}

#[tokio::test]
async fn a_skill_keeps_its_restrictions_or_is_skipped_by_name() {
    let skills = [
        ("ship", "disable-model-invocation: true"),
        ("quoted", "disable-model-invocation: \"true\""),
        ("off", ""),
        ("typo", "disable_model_invocation: true"),
        ("hooked", "hooks:\n  PreToolUse: []"),
        ("look", "disallowed-tools: Write Bash(rm *)"),
    ];
    let mut agent = Agent::new().await;
    for (name, front) in skills {
        let skill = format!("---\ndescription: About {name}\n{front}\n---\nSteps of {name}.");
        agent.write(&format!(".claude/skills/{name}/SKILL.md"), skill);
    }
    agent.write(".claude/settings.json", json!({"skillOverrides": {"off": "off"}}));
    agent.chat(&[], "Begin.\n/ship\n").await;
    for (name, _) in &skills[..5] {
        agent.call("load_skill", json!({"name": name})).await;
        agent.was_sent(&[], &[&format!("About {name}"), "Steps of"]).await;
    }
    let write = json!({"path": "made", "content": "x"});
    assert_mentions(agent.call("load_skill", json!({"name": "look"})).await, "Steps of look.");
    assert_mentions(agent.call("write_file", write.clone()).await, "disallowed-tools");
    agent.say("Looked.").await;

    agent.was_sent(&["Steps of ship."], &[]).await;
    assert_mentions(agent.call("write_file", write).await, "Wrote");
    agent.finish().await;
    assert_mentions(agent.stderr(), "`disable-model-invocation`");
    assert_mentions(agent.stderr(), "`hooks`");
}

#[tokio::test]
async fn a_subagent_keeps_its_permission_mode_and_its_limit_of_turns() {
    let mut agent = Agent::new().await;
    let planner = "---\ndescription: Plans\npermissionMode: plan\nmaxTurns: 2\n---\nPlan.";
    agent.write(".claude/agents/planner.md", planner);
    agent.turn("").await;
    agent.attempt("agent", json!({"name": "planner", "prompt": "Plan it."})).await;
    assert_mentions(agent.call("write_file", json!({"path": "a", "content": "x"})).await, "plan");
    assert_mentions(agent.call("list_dir", json!({})).await, "maxTurns");
    assert!(!agent.path("a").exists());
}
