//! `agent-bridge-proxy`.

use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn it_registers_by_itself_under_its_client_host_and_repository() {
    let hub = Hub::open().await;
    let machine = hub.client_machine().with_env("BRIDGE_SKILLS", "sql, rust,");
    let script =
        "git init -q shop; cd shop; git -c user.name=t -c user.email=t@t commit -qm t --allow-empty
                  git worktree add -q ../feature; uname -n";
    let host = machine.shell(script).await;
    let name = format!("codex-{}", host.trim().split('.').next().unwrap());

    let _first = Proxy::start(&machine.in_dir("feature/src"), "codex-mcp-client").await;
    let agent = hub.sees(&name, "ONLINE").await;
    assert_eq!((&agent["project"], &agent["client"]), (&json!("shop"), &json!("codex")));
    assert_eq!(agent["capabilities"]["skills"], json!(["sql", "rust"]));

    let second = Proxy::start(&machine.in_dir("shop"), "codex-mcp-client").await.me().await;
    assert_eq!(second["name"], format!("{name}-2"));
    assert_eq!(
        Proxy::named(&machine.in_dir("my notes"), "n").await.me().await["project"],
        "my notes"
    );
}

#[tokio::test]
async fn it_lists_its_tools_before_the_hub_starts_and_holds_a_call_until_it_does() {
    let mut hub = Hub::stopped(Machine::new());
    let mut proxy =
        Proxy::named(&hub.client_machine().with_env("LOG_LEVEL", "trace"), "early").await;
    assert_mentions(proxy.request("tools/list", json!({})).await, "task_delegate");

    let call = proxy.begin_tool("agent_list", json!({})).await;
    hub.start().await;
    assert_eq!(tool_result(&proxy.finish(call).await).unwrap()["agents"][0]["you"], true);
}

#[tokio::test]
async fn a_long_outage_fails_a_call_clearly_and_the_link_still_comes_back() {
    let mut hub = Hub::open().await;
    let mut proxy =
        Proxy::named(&hub.client_machine().with_env("BRIDGE_OUTAGE_WAIT", "300ms"), "a").await;
    let before = hub.sees("a", "ONLINE").await;
    hub.kill().await;
    assert_refused(proxy.tool("task_list", json!({})).await, "unavailable", &hub.url());

    hub.start().await;
    assert_eq!(hub.sees("a", "ONLINE").await["id"], before["id"]);
}

#[tokio::test]
async fn a_lost_reply_makes_no_second_task() {
    let hub = Hub::open().await;
    let relay = Relay::to(&hub).await;
    let _api = hub.agent("api").await;
    let mut web = Proxy::named(&relay.client_machine(), "web").await;
    let connected_at = web.me().await["connected_at"].take();

    relay.lose_next_reply();
    let task = web.ok("task_delegate", json!({"title": "T", "to_agent": "api"})).await;
    assert_eq!(column(&hub.get("/api/tasks").await["tasks"], "id"), json!([task["id"]]));
    assert_ne!(web.me().await["connected_at"], connected_at);
}

#[tokio::test]
async fn both_ends_notice_a_link_that_silently_drops_packets() {
    let hub = Hub::with("BRIDGE_HEARTBEAT_TIMEOUT", "2s").await;
    let relay = Relay::to(&hub).await;
    let mut proxy = Proxy::named(&relay.client_machine(), "a").await;
    let id = proxy.me().await["id"].take();

    relay.swallow();
    hub.sees("a", "OFFLINE").await;
    assert_eq!(hub.sees("a", "ONLINE").await["id"], id);
}

#[tokio::test]
async fn it_exits_with_its_client() {
    let hub = Hub::open().await;
    let mut proxy = Proxy::named(&hub.client_machine(), "a").await;
    hub.sees("a", "ONLINE").await;
    proxy.begin_tool("get_pending_tasks", json!({"wait_seconds": 200})).await;

    proxy.pipes.close_stdin();
    assert!(soon("its exit", proxy.process.wait()).await.unwrap().success());
    hub.sees("a", "OFFLINE").await;
}

#[tokio::test]
async fn a_fetch_whose_result_cannot_be_written_leaves_it_unread() {
    let hub = Hub::open().await;
    let mut proxy = Proxy::named(&hub.client_machine(), "api").await;
    proxy.me().await;
    let task = hub.agent("web").await.delegate("api").await;

    proxy.pipes.close_stdout();
    proxy.begin_tool("get_pending_tasks", json!({})).await;
    proxy.pipes.close_stdin();
    soon("its exit", proxy.process.wait()).await.unwrap();
    assert_mentions(text(&hub.get("/metrics").await), r#"method="task.pending",outcome="ok"} 1"#);
    assert_eq!(hub.task(&task).await["delivery"], "notified");
}

#[tokio::test]
async fn a_resumed_conversation_takes_its_agent_and_the_old_process_yields() {
    let hub = Hub::open().await;
    let machine = hub.client_machine().with_env("CLAUDE_CODE_SESSION_ID", "s1");
    let mut old = Proxy::start(&machine, "claude-code").await;
    let me = old.ok("agent_register", json!({"name": "backend"})).await;
    let nested = Proxy::start(&machine, "codex-mcp-client").await.me().await;
    assert_ne!(nested["id"], me["id"]);

    let mut new = Proxy::start(&machine, "claude-code").await;
    let resumed = new.me().await;
    assert_eq!((&resumed["id"], &resumed["name"]), (&me["id"], &json!("backend")));
    let is_told =
        async || old.tool("task_list", json!({})).await.is_err_and(|it| it["kind"] == "conflict");
    eventually("the old process yields", is_told).await;
    assert_eq!(new.me().await["connected_at"], resumed["connected_at"]);

    assert_eq!(old.me().await["id"], me["id"]);
}

#[tokio::test]
async fn results_count_what_is_unread_and_carry_an_order_to_stop() {
    let hub = Hub::open().await;
    let (mut web, mut api) =
        (hub.agent("web").await, Proxy::named(&hub.client_machine(), "api").await);
    api.me().await;
    let task = web.delegate("api").await;
    assert_eq!(api.ok("agent_list", json!({})).await["inbox"], 1);
    assert_eq!(api.ok("get_pending_tasks", json!({})).await.get("inbox"), None);
    assert_eq!(
        api.ok("task_update", json!({"task_id": task["id"], "status": "in progress"}))
            .await
            .get("inbox"),
        None
    );

    web.update(&task, json!({"status": "CANCELLED"})).await;
    assert_mentions(&api.ok("agent_list", json!({})).await["stop"], text(&task["id"]));
    assert_eq!(hub.task(&task).await["delivery"], "notified");
    assert_eq!(api.ok("get_pending_tasks", json!({})).await["updates"][0]["news"], "withdrawn");
    assert_eq!(api.ok("get_pending_tasks", json!({})).await["updates"], json!([]));
    assert_eq!(hub.task(&task).await["delivery"], "read");
}

#[tokio::test]
async fn a_long_task_stays_unread_until_its_last_page() {
    let hub = Hub::open().await;
    let (mut web, mut api) =
        (hub.agent("web").await, Proxy::named(&hub.client_machine(), "api").await);
    api.me().await;
    let description = "line \"漢\"\n".repeat(8_000);
    let task = web
        .ok("task.delegate", json!({"title": "T", "to_agent": "api", "description": description}))
        .await;
    assert_mentions(&api.ok("get_pending_tasks", json!({})).await["tasks"][0]["cut"], "task_get");

    let (mut read, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        assert_eq!(api.ok("agent_heartbeat", json!({})).await["inbox"], 1);
        let mut page = api.ok("task_get", json!({"task_id": task["id"], "offset": offset})).await;
        read += text(&page["description"]);
        offset = page["next_offset"].take();
    }
    assert!(read == description);
    assert_eq!(api.ok("agent_heartbeat", json!({})).await.get("inbox"), None);
}

#[tokio::test]
async fn bad_input_is_answered_and_costs_no_connection() {
    let hub = Hub::open().await;
    let mut proxy = Proxy::named(&hub.client_machine(), "a").await;
    let connected_at = proxy.me().await["connected_at"].take();
    proxy.write("not json").await;
    proxy.write("").await;

    assert_refused(
        proxy.tool("task_list", json!({"status": "soon"})).await,
        "invalid_params",
        "PENDING",
    );
    let swelling = json!({"title": "T", "to_agent": "a", "description": "\u{1}".repeat(1 << 20)});
    assert_refused(proxy.tool("task_delegate", swelling).await, "limit", "4 MiB");
    assert_mentions(
        &proxy.request("tools/call", json!({"name": "nope"})).await["error"],
        "get_pending_tasks, list_remote_agents, remote_skill",
    );
    for blank in [json!(null), json!("")] {
        assert_eq!(proxy.ok("agent_heartbeat", blank).await["status"], "ok");
    }
    assert_eq!(proxy.me().await["connected_at"], connected_at);
}
