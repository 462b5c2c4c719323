//! Work goes where it was meant.

use serde_json::{Value, json};

use crate::harness::*;

const COMMIT: &str = "git -c user.name=A -c user.email=a@b commit -q --allow-empty -m";

fn for_project(project: &str) -> Value {
    json!({"title": "T", "to_project": project})
}

#[tokio::test]
async fn a_projects_work_waits_for_its_worker_and_reaches_a_conversation_only_by_name() {
    let hub = Hub::open().await;
    let mut sender = hub.agent("sender").await;
    let laptop = hub
        .register(None, json!({"name": "laptop", "project": "backend", "wake": "claude-inbox"}))
        .await;
    assert_eq!(
        sender.ok("task.delegate", for_project("backend")).await["to_agent"],
        laptop.agent["id"]
    );

    let machine = hub.client_machine().in_dir("backend");
    let start = || {
        machine
            .command("agent-bridge")
            .args(["worker", "--name", "w", "--", "sleep", "300"])
            .env("LOG_LEVEL", "off")
            .spawn()
            .unwrap()
    };
    let mut worker = start();
    let seen = hub.sees("w", "ONLINE").await;
    assert_eq!((&seen["is_worker"], &laptop.agent["is_worker"]), (&json!(true), &json!(false)));
    for _ in 0..3 {
        assert_eq!(
            sender.ok("task.delegate", for_project("backend")).await["to_agent"],
            seen["id"]
        );
    }
    worker.kill().await.unwrap();
    hub.sees("w", "OFFLINE").await;
    let queued = sender.ok("task.delegate", for_project("backend")).await;
    assert_mentions(&queued["notice"], "backend/w, is not available");
    assert_eq!(sender.delegate("laptop").await["to_agent"], laptop.agent["id"]);
    let _worker = start();
    hub.task_reaches(&queued, "to_agent", seen["id"].clone()).await;
}

#[tokio::test]
async fn a_project_is_its_repository_whatever_the_folders_are_called() {
    let hub = Hub::open().await;
    let (home, mut sender) = (hub.client_machine(), hub.agent("sender").await);
    home.shell(&format!(
        "for owner in work client; do git init -q $owner/api; (cd $owner/api; {COMMIT} $owner); done
         git clone -q work/api copy; git clone -q --depth 1 \"file://$HOME/client/api\" shallow; git clone -q client/api fork
         git -C client/api remote add origin https://ann:hunter2@Example.com:8443/client/api.git
         git -C shallow remote set-url origin git@example.com:client/api
         git -C fork remote set-url origin git@example.com:ann/api"
    ))
    .await;
    let join = async |machine: Machine, dir: &str| {
        let mut proxy = Proxy::named(&machine.in_dir(dir), &dir.replace('/', "-")).await;
        (proxy.me().await, proxy)
    };
    let (work, _work) = join(home.clone(), "work/api").await;
    let (copy, _copy) = join(home.clone(), "copy").await;
    assert_eq!([&copy["project"], &copy["repository"]], [&json!("api"), &work["repository"]]);
    assert_eq!(sender.ok("task.delegate", for_project("copy")).await["to_project"], "api");

    let (client, _client) = join(home.clone(), "client/api").await;
    let (shallow, _shallow) = join(home.clone(), "shallow").await;
    let (fork, _fork) = join(home.clone(), "fork").await;
    assert_eq!([&client["repository"], &shallow["repository"]], ["example.com/client/api"; 2]);
    assert_eq!(fork["project"], "fork");
    for choice in [&work["repository"], &client["repository"]] {
        assert_refused(
            sender.call("task.delegate", for_project("api")).await,
            "agent_not_found",
            text(choice),
        );
    }
    for _ in 0..4 {
        let task = sender.ok("task.delegate", for_project("example.com/client/api")).await;
        assert!([&client["id"], &shallow["id"]].contains(&&task["to_agent"]), "{task}");
    }

    let (named, _named) = join(home.with_env("BRIDGE_PROJECT", "api"), "work/api/src").await;
    for _ in 0..6 {
        let task = sender.ok("task.delegate", for_project("api")).await;
        assert!([&work["id"], &copy["id"], &named["id"]].contains(&&task["to_agent"]), "{task}");
    }
}

#[tokio::test]
async fn a_key_near_a_real_one_is_understood_or_refused() {
    let hub = Hub::open().await;
    let mut agent = hub.agent("a").await;
    let first = agent.delegate("a").await["id"].take();
    let with = |key: &str| json!({"title": "T", "toAgent": "a", key: [first]});
    for key in ["dependsOn", "depends-on", "DEPENDS_ON"] {
        assert_eq!(agent.ok("task.delegate", with(key)).await["depends_on"], json!([first]));
    }
    let slips = [
        ("depend_on", "depends_on"),
        ("dependencies", "depends_on"),
        ("parent", "parent_task"),
        ("timeout", "timeout_seconds"),
        ("file", "files"),
    ];
    for (key, meant) in slips {
        assert_refused(agent.call("task.delegate", with(key)).await, "invalid_params", meant);
    }
    agent.ok("task.delegate", with("wait_for_previous")).await;
}

#[tokio::test]
async fn an_agent_cannot_shorten_a_persons_pause() {
    let hub = Hub::open().await;
    let (machine, mut agent) = (hub.client_machine(), hub.agent("a").await);
    machine.run(&["pause", "a", "--for", "7d"]).await.unwrap();
    let paused_until = hub.sees("a", "ONLINE").await["paused_until"].take();
    for until in [chrono::Utc::now() + chrono::TimeDelta::minutes(15), chrono::DateTime::UNIX_EPOCH]
    {
        assert_eq!(
            agent.ok("agent.update_status", json!({"paused_until": until})).await["paused_until"],
            paused_until
        );
    }
    machine.run(&["resume", "a"]).await.unwrap();
    assert_eq!(hub.sees("a", "ONLINE").await["paused_until"], Value::Null);
}

#[tokio::test]
async fn cancelling_reaches_a_grandchild_whose_parent_is_done() {
    let hub = Hub::open().await;
    let mut agent = hub.agent("a").await;
    let part_of =
        |parent: &Value| json!({"title": "T", "to_agent": "a", "parent_task": parent["id"]});
    let top = agent.delegate("a").await;
    let child = agent.ok("task.delegate", part_of(&top)).await;
    let grandchild = agent.ok("task.delegate", part_of(&child)).await;
    agent.update(&child, json!({"status": "DONE"})).await;
    agent.update(&top, json!({"status": "CANCELLED"})).await;
    hub.task_reaches(&grandchild, "status", "CANCELLED").await;
    assert_refused(agent.call("task.delegate", part_of(&child)).await, "conflict", "was cancelled");
}
