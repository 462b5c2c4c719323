//! Where settings come from, and what a wrong one is told.

use std::process::Stdio;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::harness::*;

const FILE: &str = ".config/agent-bridge/.env";

#[tokio::test]
async fn a_flag_beats_the_environment_which_beats_the_file() {
    let machine = Machine::new().on_sqlite();
    machine.write(
        FILE,
        "\u{feff}# as Notepad saves it\r\n\r\nexport bridge_data_dir = \"from file\"\r\n",
    );
    let with_env = |value| machine.with_env("BRIDGE_DATA_DIR", value);
    let cases = [
        (machine.clone(), &[][..], "from file"),
        (with_env(""), &[], "from file"),
        (with_env("from env"), &[], "from env"),
        (with_env("from env"), &["--data-dir", "from flag"], "from flag"),
    ];
    for (caller, flags, dir) in cases {
        caller.run(&[&["token", "list"], flags].concat()).await.unwrap();
        std::fs::remove_dir_all(machine.path(dir)).unwrap();
    }
}

#[tokio::test]
async fn only_what_opens_the_store_reads_the_env_file_of_its_directory() {
    let machine = Machine::new();
    machine.write(".env", "BRIDGE_DATA_DIR=here\nBRIDGE_PROJECT=planted\n");
    let hub = Hub::on(machine.clone()).await;
    assert!(machine.path("here/hub.lock").exists());
    let mut proxy = Proxy::named(&machine.with_env("BRIDGE_URL", hub.url()), "a").await;
    assert_ne!(proxy.me().await["project"], "planted");

    let machine = Machine::new().on_sqlite();
    machine.write(".env", "BRIDGE_DATA_DIR=here\n");
    machine.write("new/.env", "BRIDGE_DATA_DIR=there\n");
    machine.token("laptop", "agent").await;
    assert_mentions(machine.run(&["backup", "new/copy"]).await.unwrap().1, "here/hub.db");
    machine.in_dir("new").run(&["restore", "copy"]).await.unwrap();
    let listed = machine.run(&["token", "list", "--data-dir", "new/there"]).await.unwrap().0;
    assert_mentions(listed, "laptop");
    assert!(!machine.data_dir().exists());
}

#[tokio::test]
async fn a_wrong_setting_is_named_and_a_secret_is_not_repeated() {
    let machine = Machine::new();
    machine.write("broken.env", "A=1\nBRIDGE_TOKEN='my secret\n");
    let cases: [(&[&str], _); 6] = [
        (&["--heartbeat-timeout", "soon"], "500ms"),
        (&["--heartbeat-timeout", "0"], "at least"),
        (&["--tls-cert", "c.pem"], "BRIDGE_TLS_KEY"),
        (&["--tls-cert", "c.pem", "--tls-key", "k.pem"], "c.pem"),
        (&["--env-file", "missing.env"], "missing.env"),
        (&["--env-file", "broken.env"], "broken.env: line 2"),
    ];
    for (flags, complaint) in cases {
        let error = machine.run(&[&["serve", "--port", "0"], flags].concat()).await.unwrap_err();
        assert_mentions(&error, complaint);
        assert!(!error.contains("secret"));
    }
}

#[tokio::test]
async fn help_shows_the_value_of_a_setting_unless_it_is_secret() {
    let machine = Machine::new()
        .with_env("BRIDGE_LEASE", "77m")
        .with_env("BRIDGE_WEBHOOK_URL", "http://localhost/hunter2");
    machine.write(FILE, "BRIDGE_WEBHOOK_URL=http://localhost/hunter2\n");
    let (help, _) = machine.run(&["serve", "--help"]).await.unwrap();
    assert_mentions(&help, "77m");
    assert!(!help.contains("hunter2"), "{help}");
}

#[tokio::test]
async fn it_runs_without_a_home() {
    let machine = Machine::new();
    let mut hub = Hub::stopped(machine.clone());
    let mut serve = machine.command("agent-bridge");
    // Without these two variables the hub would fall back on the account's real home.
    serve
        .arg("serve")
        .env_remove("HOME")
        .env("BRIDGE_DATA_DIR", "data")
        .env("XDG_CONFIG_HOME", machine.path("c"));
    hub.start_with(serve).await;
    assert_eq!(hub.agent("a").await.agent["status"], "ONLINE");
}

#[tokio::test]
async fn token_says_when_no_hub_would_ask_for_what_it_makes() {
    let (_, stray) = Machine::new().run(&["token", "create", "laptop"]).await.unwrap();
    assert_mentions(stray, "no hub that wants tokens has used");
    let hub = Hub::guarded().await;
    let (_, advice) = hub.machine.run(&["token", "create", "laptop"]).await.unwrap();
    assert!(!advice.contains("no hub") && advice.contains("On the other machine"), "{advice}");
}

#[tokio::test]
async fn a_guarded_hub_prints_the_settings_by_which_local_programs_get_in() {
    let machine = Machine::new();
    let mut serve = machine.command("agent-bridge");
    serve.args(["serve", "--port", "0", "--require-token", "--data-dir", "my data"]);
    let mut hub = serve.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(hub.stdout.take().unwrap()).lines();
    let mut settings = String::new();
    while !settings.contains("BRIDGE_DATA_DIR") {
        let line = soon("the greeting", lines.next_line()).await.unwrap().unwrap();
        if line.starts_with("  BRIDGE_") {
            settings += &format!("{line}\n");
        }
    }
    machine.write(FILE, settings);
    assert_mentions(machine.in_dir("shop").run(&["agents"]).await.unwrap().0, "No agents");
}

#[tokio::test]
async fn a_value_in_the_file_is_taken_as_it_is_written() {
    let machine = Machine::new().on_sqlite();
    for (written, dir) in [("ab$cd", "ab$cd"), (r"a\new #1", r"a\new"), ("${HOME}/x$y", "x$y")] {
        machine.write(FILE, format!("BRIDGE_DATA_DIR={written}\n"));
        machine.run(&["token", "list"]).await.unwrap();
        assert!(machine.path(dir).join("hub.db").exists(), "{written}");
    }
}

#[tokio::test]
async fn a_text_may_start_with_a_dash_and_a_mistyped_flag_is_no_text() {
    let hub = Hub::open().await;
    let (machine, mut agent) = (hub.client_machine(), hub.agent("a").await);
    machine.run(&["delegate", "-5 degrees", "- first\n- second", "--to", "a"]).await.unwrap();
    let task = hub.task(&agent.event("task.assigned").await).await;
    assert_eq!([&task["title"], &task["description"]], ["-5 degrees", "- first\n- second"]);
    assert_mentions(machine.run(&["tasks", "-5 d"]).await.unwrap().0, "degrees");

    agent.update(&task, json!({"status": "INPUT_REQUIRED", "note": "How?"})).await;
    machine.run(&["answer", text(&task["id"]), "--force is fine"]).await.unwrap();
    assert_mentions(hub.task(&task).await, "--force is fine");
    for title in ["Title", "- title"] {
        let mistyped = machine.run(&["delegate", title, "--wiat", "--to", "a"]).await;
        assert_mentions(mistyped.unwrap_err(), "unexpected argument '--wiat'");
    }
}
