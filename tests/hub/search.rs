//! A search finds the same tasks whether or not the index has them yet.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

const WORDS: [&str; 8] = ["refund", "Refunds", "KÖLN", "退款接口", "接口", "a_b%", "x", "order\0s"];

async fn found(hub: &Hub, query: &str, more: &str) -> Vec<Value> {
    let query: String = url::form_urlencoded::byte_serialize(query.as_bytes()).collect();
    let (mut ids, mut after) = (Vec::new(), String::new());
    loop {
        let page = hub.get(&format!("/api/tasks?limit=40&q={query}&after={after}{more}")).await;
        ids.extend(entries(&page["tasks"]).map(|task| task["id"].clone()));
        let Some(next) = page["next"].as_str() else { return ids };
        after = next.into();
    }
}

async fn in_store(hub: &Hub, sql: &str) -> i64 {
    if hub.machine.database_url().is_some() {
        let count =
            hub.machine.shell(&format!(r#"psql -Atc '{sql}' "$BRIDGE_DATABASE_URL""#)).await;
        return count.trim().parse().unwrap();
    }
    let store = rusqlite::Connection::open(hub.machine.data_dir().join("hub.db")).unwrap();
    store.query_row(sql, [], |row| row.get(0)).unwrap()
}

/// Sends tasks that are heavy enough for a segment, and waits until that is built.
async fn have_indexed(hub: &Hub, agent: &mut Socket, waiting_at_most: i64) {
    for _ in 0..3 {
        let filler = json!({"title": "-", "to_agent": "api", "description": "- ".repeat(500_000)});
        agent.ok("task.delegate", filler).await;
    }
    let is_done = async || in_store(hub, "SELECT count(*) FROM unindexed").await <= waiting_at_most;
    hub.until("the index is built", is_done).await;
}

#[tokio::test]
async fn any_parts_of_words_are_found_in_any_order_across_segments_and_a_restart() {
    let mut hub = Hub::with("BRIDGE_TASKS_PER_MINUTE", "0").await;
    let (mut web, mut api) = (hub.agent("web").await, hub.agent("api").await);
    let (mut rng, mut tasks) = (fastrand::Rng::with_seed(1), Vec::new());
    let mut phrase = || format!("{} {}", WORDS[rng.usize(..8)], WORDS[rng.usize(..8)]);
    for number in 0..330 {
        let description = phrase();
        let task = web
            .ok(
                "task.delegate",
                json!({"title": "-", "to_agent": "api", "description": description}),
            )
            .await;
        tasks.push((task, description, false));
        if number % 150 == 149 {
            have_indexed(&hub, &mut web, 2).await;
        }
        // A task that is in a segment already gets more text.
        if number % 7 == 0 {
            let ((task, texts, has_failed), words) = (&mut tasks[number / 7], phrase());
            *has_failed = number % 2 == 0;
            let change = if *has_failed {
                json!({"status": "FAILED", "result": words})
            } else {
                json!({"note": words})
            };
            api.update(task, json!({"status": "IN_PROGRESS"})).await;
            api.update(task, change).await;
            *texts += &format!(" {words}");
        }
    }
    hub.crash_and_restart().await;

    for query in [
        "efun",
        "FUNDS köl",
        "ö",
        "款",
        "款接",
        "接口 x",
        "%",
        "r\0s",
        "x  refund 退",
        "refundx",
        "口退",
    ] {
        for only_failed in [false, true] {
            let has = |texts: &str| {
                query.split_whitespace().all(|it| texts.to_lowercase().contains(&it.to_lowercase()))
            };
            let wanted = tasks
                .iter()
                .rev()
                .filter(|(_, texts, has_failed)| has(texts) && (*has_failed || !only_failed));
            let wanted: Vec<_> = wanted.map(|(task, ..)| task["id"].clone()).collect();
            let filter = if only_failed { "&status=FAILED" } else { "" };
            assert_eq!(found(&hub, query, filter).await, wanted, "{query}{filter}");
        }
    }
    let id = &tasks[100].0["id"];
    assert_eq!(found(&hub, &text(id).to_uppercase(), "").await, std::slice::from_ref(id));
}

#[tokio::test]
async fn a_purge_takes_a_task_out_of_the_index_and_leaves_the_others_in() {
    let hub = Hub::open().await;
    let (mut web, _api) = (hub.agent("web").await, hub.agent("api").await);
    let mut send =
        async |title| web.ok("task.delegate", json!({"title": title, "to_agent": "api"})).await;
    let (secret, other) = (send("the key is hunter2-退款").await, send("another key").await);
    have_indexed(&hub, &mut web, 0).await;
    let buckets = "SELECT count(*) FROM postings";
    let before = in_store(&hub, buckets).await;

    let purge = format!("/api/tasks/{}/purge", text(&secret["id"]));
    assert_eq!(hub.send(hub.request(Method::POST, &purge)).await.0, 200);
    assert_eq!(found(&hub, "key", "").await, [other["id"].clone()]);
    assert!(found(&hub, "hunter2", "").await.is_empty());
    assert!(in_store(&hub, buckets).await < before);
}

#[tokio::test]
async fn the_index_is_pruned_with_its_tasks() {
    let mut hub = Hub::open().await;
    let (mut web, _api) = (hub.agent("web").await, hub.agent("api").await);
    have_indexed(&hub, &mut web, 0).await;
    for id in found(&hub, "-", "").await {
        web.ok("task.update", json!({"task_id": id, "status": "CANCELLED"})).await;
    }
    hub.machine = hub.machine.with_env("BRIDGE_RETENTION", "100ms");
    hub.crash_and_restart().await;
    let rows = "SELECT (SELECT count(*) FROM postings) + (SELECT count(*) FROM unindexed)";
    hub.until("the index is empty", async || in_store(&hub, rows).await == 0).await;
}
