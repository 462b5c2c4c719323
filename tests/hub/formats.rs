//! What the clients keep on disk: each store has a version, and a newer one is refused untouched.

use std::{fs, path::PathBuf};

use serde_json::json;

use crate::harness::*;

/// Nothing else in it is as this version would have it.
const NEWER: &str = r#"{"port": "unheard of", "format": 99}"#;
const REFUSAL: &str = "format 99, which is newer";

/// The one entry of a folder in the data directory whose name ends so.
pub(crate) fn stored(machine: &Machine, folder: &str, ending: &str) -> PathBuf {
    let paths = fs::read_dir(machine.data_dir().join(folder)).unwrap().map(|it| it.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|it| it.to_string_lossy().ends_with(ending)).collect();
    assert_eq!(paths.len(), 1, "{paths:?}");
    paths.remove(0)
}

#[tokio::test]
async fn a_worker_refuses_a_newer_journal_and_takes_no_task() {
    let hub = Hub::open().await;
    let machine = hub.client_machine();
    let worker = ["worker", "--name", "w", "--max-tasks", "1", "--", "true"];
    let mut sender = hub.agent("sender").await;
    let first = async {
        eventually("the worker", async || hub.get("/api/stats").await["online_agents"] == 2).await;
        sender.delegate("w").await
    };
    tokio::join!(machine.run(&worker), first).0.unwrap();

    let format = stored(&machine, "workers", "").join("format");
    assert_eq!(fs::read_to_string(&format).unwrap(), "2\n");
    fs::write(&format, "99\n").unwrap();
    let task = sender.delegate("w").await;
    assert_mentions(machine.run(&worker).await.unwrap_err(), REFUSAL);
    assert_eq!(fs::read_to_string(&format).unwrap(), "99\n");
    assert_eq!(hub.task(&task).await["status"], "PENDING");
}

#[tokio::test]
async fn a_pipeline_refuses_a_newer_journal_or_record_of_trust() {
    let machine = Machine::new().in_dir("shop");
    let pipeline = json!({"nodes": {"gate": {"type": "command", "command": ["false"]}}});
    machine.write("shop/p.json", pipeline.to_string());
    let run = ["pipeline", "run", "p.json", "--trust"];
    assert_mentions(machine.run(&run).await.unwrap_err(), "gate");

    for file in [stored(&machine, "pipelines", ".json"), stored(&machine, "trusted", "")] {
        let ours = fs::read_to_string(&file).unwrap();
        assert_mentions(&ours, r#""format":1"#);
        fs::write(&file, NEWER).unwrap();
        assert_mentions(machine.run(&run).await.unwrap_err(), REFUSAL);
        assert_eq!(fs::read_to_string(&file).unwrap(), NEWER);
        fs::write(&file, ours).unwrap();
    }
}

#[tokio::test]
async fn newer_local_credentials_are_named_as_the_cause_of_a_refusal() {
    let hub = Hub::guarded().await;
    let machine = hub.machine.with_env("BRIDGE_URL", hub.url());
    machine.run(&["agents"]).await.unwrap();

    fs::write(machine.data_dir().join("local-access.json"), NEWER).unwrap();
    assert_mentions(machine.run(&["agents"]).await.unwrap_err(), REFUSAL);
    let listed = Proxy::named(&machine, "a").await.tool("agent_list", json!({})).await;
    assert_refused(listed, "forbidden", REFUSAL);
}
