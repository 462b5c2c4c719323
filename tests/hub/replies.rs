//! What the tools' results say, and what they spare a model.

use serde_json::{Value, json};

use crate::{harness::*, mcp::Http};

fn fields(object: &Value) -> String {
    Vec::from_iter(object.as_object().unwrap().keys().map(String::as_str)).join(" ")
}

#[tokio::test]
async fn each_side_of_a_job_is_told_only_what_it_does_not_know_and_a_method_keeps_every_field() {
    let hub = Hub::open().await;
    let web = Http::with_session(&hub, "/mcp?agent=web&project=shop").await;
    let api = Http::with_session(&hub, "/mcp?agent=api&project=shop").await;
    let call = async |who: &Http, tool, arguments| who.tool(&hub, tool, arguments).await.unwrap();
    assert_eq!(
        fields(&call(&web, "agent_list", json!({})).await["agents"][0]),
        "id name project client status you"
    );

    let sent =
        call(&web, "task_delegate", json!({"title": "T", "description": "D", "to_agent": "api"}))
            .await;
    assert_eq!(fields(&sent), "id status to_agent to_name notice");
    let id = &sent["id"];
    let offer = call(&api, "get_pending_tasks", json!({})).await["tasks"][0].take();
    assert_eq!(fields(&offer), "id title description status from_agent from_name news");
    let done =
        call(&api, "task_update", json!({"task_id": id, "status": "DONE", "result": "R"})).await;
    assert_eq!(fields(&done), "id status");

    let waited = call(&web, "task_wait", json!({"task_ids": [id]})).await["tasks"][0].take();
    assert_eq!(fields(&waited), "id title status result to_agent to_name news");
    let read = call(&web, "task_get", json!({"task_id": id})).await;
    assert_eq!(fields(&read), "id title description status result to_agent to_name updated_at");
    let whole = web.request(&hub, "task.get", json!({"task_id": id})).await["result"].take();
    assert_eq!(whole, hub.task(&sent).await);
}

#[tokio::test]
async fn since_keeps_the_open_tasks_and_those_that_ended_lately() {
    let hub = Hub::open().await;
    let (mut web, mut api) = (hub.agent("web").await, hub.agent("api").await);
    let (open, ended) = (web.delegate("api").await, web.delegate("api").await);
    api.update(&ended, json!({"status": "DONE"})).await;
    let lately = web.ok("task.list", json!({"since": "1d"})).await;
    assert_eq!(column(&lately, "id"), json!([ended["id"], open["id"]]));
    let is_left_out = async || {
        column(&hub.get("/api/tasks?since=10ms").await["tasks"], "id") == json!([open["id"]])
    };
    hub.until("the ended task is too old", is_left_out).await;
}

#[tokio::test]
async fn the_count_of_unread_news_follows_every_change_however_long_the_inbox_gets() {
    let hub = Hub::open().await;
    let api = Http::with_session(&hub, "/mcp?agent=api").await;
    let unread = async || {
        api.tool(&hub, "agent_list", json!({})).await.unwrap()["inbox"].as_u64().unwrap_or(0)
    };
    let (mut web, mut tasks) = (hub.agent("web").await, Vec::new());
    for count in 0..40 {
        assert_eq!(unread().await, count);
        tasks.push(web.delegate("api").await);
    }
    for (task, left) in tasks.iter().zip((0..40).rev()) {
        api.tool(&hub, "task_get", json!({"task_id": task["id"]})).await.unwrap();
        assert_eq!(unread().await, left);
    }
}
