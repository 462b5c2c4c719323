//! The REST routes and `/ws`.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

#[tokio::test]
async fn a_person_delegates_and_cancels_and_is_marked_as_one() {
    let hub = Hub::open().await;
    let mut api = hub.agent("api").await;
    let params = json!({"title": "T", "to_agent": "api", "idempotency_key": "k"});
    let (status, task) = hub.send(hub.request(Method::POST, "/api/tasks").json(&params)).await;
    assert_eq!(
        (status, &task["from_agent"], &task["from_name"]),
        (201, &json!(null), &json!("operator:local"))
    );
    assert_eq!(
        hub.send(hub.request(Method::POST, "/api/tasks").json(&params)).await.1["id"],
        task["id"]
    );

    let path = format!("/api/tasks/{}", text(&task["id"]));
    let cancel = json!({"status": "cancelled", "note": "not needed"});
    assert_eq!(hub.send(hub.request(Method::PATCH, &path).json(&cancel)).await.0, 200);
    assert_eq!(api.event("task.updated").await["status"], "CANCELLED");
    let note = &hub.get(&path).await["notes"][0];
    assert_eq!((&note["from"], &note["text"]), (&json!("operator:local"), &json!("not needed")));
}

#[tokio::test]
async fn lists_filter_and_page_and_the_counts_agree() {
    let hub = Hub::open().await;
    let mut web = hub.agent("web").await;
    let mut api =
        hub.register(None, json!({"name": "api", "project": "Shop", "skills": ["SQL"]})).await;
    let first = web.ok("task.delegate", json!({"title": "100% done", "to_agent": "api"})).await;
    let second = api.delegate("web").await;
    api.update(&first, json!({"status": "DONE", "result": "a Needle in \"Köln\""})).await;

    let (first, second) = (&first["id"], &second["id"]);
    let cases = [
        ("limit=1".into(), json!([second]), second),
        (format!("limit=1&after={}", text(second)), json!([first]), &json!(null)),
        (format!("from_agent={}", text(&web.agent["id"])), json!([first]), &json!(null)),
        (
            format!("to_agent={}&status=pending", text(&web.agent["id"])),
            json!([second]),
            &json!(null),
        ),
        ("q=needle".into(), json!([first]), &json!(null)),
        ("q=%22K%C3%96LN%22".into(), json!([first]), &json!(null)),
        ("q=from_agent".into(), json!([]), &json!(null)),
        ("q=%25&status=".into(), json!([first]), &json!(null)),
        ("q='+OR+1=1+--".into(), json!([]), &json!(null)),
    ];
    for (query, ids, next) in cases {
        let page = hub.get(&format!("/api/tasks?{query}")).await;
        assert_eq!((column(&page["tasks"], "id"), &page["next"]), (ids, next), "{query}");
    }
    for query in ["project=shop", "skill=sql", &format!("after={}", text(&web.agent["id"]))] {
        let page = hub.get(&format!("/api/agents?{query}")).await;
        assert_eq!((column(&page["agents"], "name"), &page["count"]), (json!(["api"]), &json!(1)));
    }
    let expected = json!({
        "total_agents": 2, "online_agents": 2, "offline_agents": 0, "busy_agents": 0,
        "total_tasks": 2, "pending_tasks": 1, "in_progress_tasks": 0, "input_required_tasks": 0,
        "completed_tasks": 1, "failed_tasks": 0, "cancelled_tasks": 0,
    });
    assert_eq!(hub.get("/api/stats").await, expected);
    assert_mentions(text(&hub.get("/metrics").await), r#"bridge_tasks{status="DONE"} 1"#);
}

#[tokio::test]
async fn a_refusal_is_json_with_a_fitting_status() {
    let hub = Hub::open().await;
    let cases = [
        (Method::GET, "/api/tasks/t-1", "", 404, "task_not_found"),
        (Method::GET, "/api/tasks/what/events", "", 404, "task_not_found"),
        (Method::GET, "/api/agents/what", "", 404, "agent_not_found"),
        (Method::GET, "/api/tasks?status=soon", "", 400, "invalid_params"),
        (Method::GET, "/api/tasks?limit=1001", "", 400, "limit"),
        (Method::POST, "/api/tasks", "{", 400, "invalid_params"),
        (Method::POST, "/api/tasks", r#"{"title": "T", "to_agent": "x"}"#, 404, "agent_not_found"),
    ];
    for (method, path, body, status, kind) in cases {
        let answer = hub.send(hub.request(method, path).body(body)).await;
        assert_eq!((answer.0, &answer.1["kind"]), (status, &json!(kind)), "{path}");
    }
}

#[tokio::test]
async fn a_watcher_gets_a_snapshot_and_then_every_change_in_order() {
    let hub = Hub::open().await;
    let mut web = hub.agent("web").await;
    let mut watcher = Socket::open(&hub, "/ws", None).await;
    let snapshot = watcher.find(|_| true).await.unwrap();
    assert_eq!(
        (&snapshot["type"], &snapshot["data"]["agents"][0]["name"]),
        (&json!("snapshot"), &json!("web"))
    );

    let mut api = hub.agent("api").await;
    let task = web.delegate("api").await;
    api.update(&task, json!({"status": "IN_PROGRESS"})).await;
    drop(api);
    let kinds = ["agent.online", "task.created", "task.updated", "agent.updated", "agent.offline"];
    for (kind, seq) in kinds.into_iter().zip(snapshot["seq"].as_i64().unwrap() + 1..) {
        let change = watcher.find(|_| true).await.unwrap();
        assert_eq!((&change["type"], &change["seq"]), (&json!(kind), &json!(seq)));
    }
}

#[tokio::test]
async fn a_search_reads_on_past_any_number_of_other_tasks_and_into_long_ones() {
    let hub = Hub::with("BRIDGE_TASKS_PER_MINUTE", "0").await;
    let mut agent = hub.agent("a").await;
    let task =
        |description: &str| json!({"title": "T", "to_agent": "a", "description": description});
    let oldest = agent.ok("task.delegate", task(&format!("{} needle", "hay ".repeat(5000)))).await;
    // Calls that overlap share their commits.
    for _ in 0..11 {
        let mut calls = Vec::new();
        for _ in 0..100 {
            calls.push(agent.begin("task.delegate", task("hay")).await);
        }
        for call in calls {
            agent.finish(call).await.unwrap();
        }
    }
    let newest = agent.ok("task.delegate", task("needle")).await;

    let first = hub.get("/api/tasks?q=needle&limit=1").await;
    assert_eq!(
        (column(&first["tasks"], "id"), &first["next"]),
        (json!([newest["id"]]), &newest["id"])
    );
    let second =
        hub.get(&format!("/api/tasks?q=needle&limit=1&after={}", text(&first["next"]))).await;
    assert_eq!(
        (column(&second["tasks"], "id"), &second["next"]),
        (json!([oldest["id"]]), &json!(null))
    );
}

#[tokio::test]
async fn a_repeat_takes_its_failed_dependents_along_and_both_can_be_listed() {
    let hub = Hub::open().await;
    let (mut web, mut api) = (hub.agent("web").await, hub.agent("api").await);
    let mut send = async |params: Value| {
        let task =
            json!({"title": "T", "to_agent": "api", "description": "D", "depends_on": params});
        web.ok("task.delegate", task).await
    };
    let first = send(json!([])).await;
    let second = send(json!([first["id"]])).await;
    let third = send(json!([first["id"], second["id"]])).await;
    api.update(&first, json!({"status": "FAILED"})).await;
    hub.task_reaches(&second, "status", "FAILED").await;
    hub.task_reaches(&third, "status", "FAILED").await;

    let again = web.ok("task.delegate", json!({"title": "T", "repeats": first["id"]})).await;
    assert_eq!((&again["description"], &again["original"]), (&json!("D"), &first["id"]));
    let listed = async |filter: &str, task: &Value| {
        hub.get(&format!("/api/tasks?{filter}={}", text(&task["id"]))).await["tasks"].take()
    };
    let (dependents, new_second) =
        (listed("depends_on", &again).await, listed("original", &second).await);
    assert_eq!(column(&dependents, "original"), json!([third["id"], second["id"]]));
    assert_eq!(column(&dependents, "status"), json!(["PENDING", "PENDING"]));
    assert_eq!(dependents[0]["depends_on"], json!([again["id"], new_second[0]["id"]]));

    // A second try leaves the dependents that have been sent again alone.
    let last = web.ok("task.delegate", json!({"title": "T", "repeats": first["id"]})).await;
    assert_eq!(listed("depends_on", &last).await, json!([]));
    assert_eq!(column(&listed("original", &first).await, "id"), json!([last["id"], again["id"]]));
}

#[tokio::test]
async fn usage_so_far_is_shown_and_is_no_news_and_no_history() {
    let hub = Hub::open().await;
    let (mut web, mut api) = (hub.agent("web").await, hub.agent("api").await);
    let task = web.delegate("api").await;
    api.update(&task, json!({"status": "IN_PROGRESS"})).await;
    let history = format!("/api/tasks/{}/events", text(&task["id"]));
    let (before, mut watcher) = (hub.get(&history).await, Socket::open(&hub, "/ws", None).await);
    watcher.find(|it| it["type"] == "snapshot").await.unwrap();
    api.update(&task, json!({"usage": {"cost_usd": 0.5}})).await;
    watcher.find(|it| it["data"]["usage"]["cost_usd"] == 0.5).await.unwrap();
    assert_eq!(hub.get(&history).await, before);
    assert_eq!(web.ok("task.pending", json!({})).await["updates"], json!([]));
}

#[tokio::test]
async fn an_agents_token_counts_only_its_own_tasks() {
    let hub = Hub::guarded().await;
    let token = hub.machine.token("laptop", "agent").await;
    let (mut web, mut api) = (hub.agent("web").await, hub.agent("api").await);
    let _own = hub.register(Some(&token), json!({"name": "own"})).await;
    let others = web.delegate("api").await;
    api.update(&others, json!({"status": "DONE"})).await;
    web.delegate("own").await;

    let read = async |path| hub.send(hub.anonymous(Method::GET, path).bearer_auth(&token)).await.1;
    let stats = read("/api/stats").await;
    assert_eq!(
        [&stats["total_tasks"], &stats["pending_tasks"], &stats["completed_tasks"]],
        [1, 1, 0]
    );
    assert!(entries(&read("/api/activity").await["throughput"]).all(|it| it["done"] == 0));
    assert!(entries(&hub.get("/api/activity").await["throughput"]).any(|it| it["done"] == 1));
    let mut watcher = Socket::open(&hub, "/ws", Some(&token)).await;
    assert_eq!(watcher.find(|it| it["type"] == "snapshot").await.unwrap()["data"]["stats"], stats);
}
