//! The service: `up`, `down`, `project` and `status`.

mod faults;
mod notifications;
mod projects;
mod rig;
mod systemd;

use self::rig::*;

#[tokio::test]
async fn up_remembers_its_flags_and_its_shell_and_reads_no_folders_settings() {
    let station = Station::new();
    let shell = station
        .machine
        .in_dir("elsewhere")
        .with_env("MY_LOGIN", "it's $ecret\n")
        .with_env("TMUX", "/x");
    shell.write("elsewhere/.env", "BRIDGE_DATA_DIR=wrong\nBRIDGE_REQUIRE_TOKEN=true");
    let port = station.hub.port.to_string();
    let said = shell.run(&["up", "--port", &port, "--max-runs", "3"]).await.unwrap().0;
    assert_mentions(&said, "will not survive a reboot");
    assert_mentions(&said, &format!("http://localhost:{port}"));
    station.add("api", &["--", "sh"]).await;
    assert!(station.machine.data_dir().join("hub.db").exists());

    station.kill().await;
    let _unit = station.start_as_a_unit_would().await;
    assert_eq!(station.status().await["service"]["max_runs"], 3);
    let task = station.has_done("api", r#"printf %s "$MY_LOGIN$TMUX$SERVER_PORT""#).await;
    assert_eq!(task["result"], "it's $ecret\n");
    let saved = station.machine.shell("stat -c %a .local/share/agent-bridge/service-*.json").await;
    assert_eq!(saved, "600\n600\n");
    assert_mentions(
        station.machine.run(&["up", "--foreground"]).await.unwrap_err(),
        "running already",
    );
}

#[tokio::test]
async fn up_again_restarts_the_service_and_a_run_goes_on_in_its_conversation() {
    let station = Station::with_claude(&format!(
        "reads; {HALT}; is_resumed && touch made; decides DONE Made; says bye"
    ))
    .await;
    station.add("api", &[]).await;
    assert!(!station.machine.path("runs").exists(), "no agent runs while there is no work");
    let (task, before) = (station.give("api", "").await, station.pid().await);
    station.reaches("halted").await;
    station.until_status("1 running").await;

    station.machine.run(&["up"]).await.unwrap();
    assert_ne!(station.pid().await, before);
    station.machine.write("go", "");
    let task = station.hub.task_reaches(&task, "status", "DONE").await;
    assert_eq!((&task["attempt"], &task["change"]["files_changed"]), (&json!(1), &json!(1)));
}

#[tokio::test]
async fn down_stops_it_and_with_remove_leaves_only_the_data() {
    let station = Station::with_claude("").await;
    station.add("api", &[]).await;
    let task = station.hub.agent("sender").await.delegate("sender").await;
    assert_mentions(station.sh("cat ~/.claude.json").await, "agent-bridge-proxy");
    assert_mentions(station.run(&["down"]).await, "has stopped");
    assert_mentions(station.run(&["status"]).await, "The service is not running.");
    assert_mentions(station.machine.run(&["doctor"]).await.unwrap_err(), "checks failed");

    station.run(&["up"]).await;
    let said = station.run(&["down", "--remove"]).await;
    assert_mentions(&said, &station.machine.data_dir().display().to_string());
    assert_mentions(&said, "api/.agent-bridge/worker.toml");
    let files = "~/.claude.json ~/.claude/settings.json ~/.config/agent-bridge/.env";
    let left = station.sh(&format!("cat {files} || true; ls ~/.local/share/agent-bridge")).await;
    assert!(!["agent-bridge", "BRIDGE", "service"].iter().any(|it| left.contains(it)), "{left}");

    let mut by_hand = Hub::stopped(station.machine.clone());
    by_hand.start().await;
    assert_eq!(by_hand.task(&task).await["title"], task["title"]);
    assert_eq!(by_hand.get("/api/agents?project=api").await["agents"][0]["is_worker"], false);
}

#[tokio::test]
async fn a_machine_that_has_joined_a_hub_keeps_none_and_its_projects_work_there() {
    let hub = Hub::guarded().await;
    let (station, token) = (Station::new(), hub.machine.token("laptop", "agent").await);
    station.run(&["join", &hub.url(), "--token", &token]).await;
    assert_mentions(station.run(&["up"]).await, "has joined the hub");
    station.add("api", &["--", "sh"]).await;
    assert_eq!(
        station.run(&["delegate", "echo done", "--project", "api", "--wait"]).await,
        "done\n"
    );
    assert!(!station.machine.data_dir().join("hub.db").exists());
    station.run(&["project", "remove", "API"]).await;
    assert_eq!(hub.get("/api/agents?project=api").await["agents"][0]["is_worker"], false);
}

#[tokio::test]
async fn status_shows_what_needs_a_person_and_what_waits_for_review_with_the_next_command() {
    let station = Station::with_claude(
        "reads; asks 1 'make \u{1b}[2Jdeploy'; touch made; decides DONE Made; says bye",
    )
    .await;
    station.add("api", &["--check", "true"]).await;
    drop(station.hub.agent("gone").await);
    station.hub.sees("gone", "OFFLINE").await;
    let waits = station.run(&["delegate", "For nobody", "--to", "gone"]).await;
    let (task, _queued) = (station.give("api", "").await, station.give("api", "").await);
    let id = text(&task["id"]);
    station.hub.task_reaches(&task, "status", "INPUT_REQUIRED").await;
    let screen = station.run(&["status"]).await;
    for words in [
        "kept by the service",
        "1 running, 1 queued",
        "check `true`",
        &format!("agent-bridge answer {id} TEXT --question "),
        "because gone is offline",
        &format!("agent-bridge cancel {waits}"),
    ] {
        assert_mentions(&screen, words);
    }
    assert!(!screen.contains('\u{1b}'), "{screen}");
    assert_mentions(station.run(&["tasks", "--held-up"]).await, "PENDING (held up)");

    let _back = station.hub.agent("gone").await;
    station.run(&["answer", id, "yes"]).await;
    station.hub.task_reaches(&task, "status", "DONE").await;
    let screen = station.run(&["status"]).await;
    assert_mentions(&screen, &format!("agent-bridge merge {id}"));
    assert!(screen.contains("1 file, +0 -0, checked") && !screen.contains("offline"), "{screen}");
    station.run(&["dismiss", id]).await;
    assert_eq!(station.status().await["to_review"], json!([]));
}
