//! A worker honours each flag or refuses it.

use super::{MODEL, rig::*};

#[tokio::test]
async fn a_flag_that_would_have_no_effect_is_refused() {
    let cases = [
        "--api anthropic --provider claude",
        "--base-url http://localhost:1 --provider codex",
        "--max-rounds 3 --provider gemini",
        "--system-file notes --provider claude",
        "--keep 1d --provider claude",
        "--model m -- cat",
        "--trust -- cat",
        "--allow ls -- cat",
        "--approvals deny -- cat",
        "--budget 1 -- cat",
        "--provider claude -- cat",
        "--provider acp",
        "--permissions read -- cat",
    ];
    for flags in cases {
        let arguments: Vec<_> = ["worker"].into_iter().chain(flags.split(' ')).collect();
        let error = Machine::new().with_own_programs_only().run(&arguments).await.unwrap_err();
        assert!(error.starts_with(&format!("error: {} ", arguments[1])), "{flags}: {error}");
    }
}

#[tokio::test]
async fn a_cli_gets_the_model_and_the_output_folder_of_the_flags() {
    for (flags, expected) in [(&["--model", "big"][..], "big inbox"), (&[], "inbox")] {
        let mut shop = Shop::closed().await;
        // The built-in agent's settings are neither refused nor passed on.
        shop.machine =
            shop.machine.with_env("AGENT_MODEL", "other").with_env("AGENT_MAX_ROUNDS", 3);
        let script = r#"model=$(echo "$*" | sed -n 's/.*--model=\([^ ]*\).*/\1/p')
                        reads; decides DONE "$(echo $model $DEFAULT_OUTPUT_DIR)"; says bye"#;
        shop.machine.install("claude", &format!("{MODEL}\n{script}"));
        shop.start_with(&[&["--provider", "claude", "--output-dir", "inbox"], flags].concat())
            .await;
        assert_eq!(shop.run("T", "DONE").await["result"], expected);
    }
}

#[tokio::test]
async fn a_worker_does_not_edit_if_the_users_own_settings_would_not() {
    let cases = [
        ("claude", ".claude/settings.json", r#"{"permissions": {"defaultMode": "plan"}}"#),
        ("codex", ".codex/config.toml", "sandbox_mode = 'read-only'"),
        ("codex", ".codex/config.toml", "default_permissions = ':read-only'"),
        ("gemini", ".gemini/settings.json", r#"{"general": {"defaultApprovalMode": "plan"}}"#),
    ];
    for (cli, file, settings) in cases {
        let machine = Machine::new().in_dir("project");
        machine.install(cli, "echo 9.0.0");
        machine.write(file, settings);
        machine.run(&["setup", "--yes", cli]).await.unwrap();
        let worker = ["worker", "--provider", cli, "--permissions", "edit"];
        assert_mentions(machine.run(&worker).await.unwrap_err(), "allows no edits");
    }
}
