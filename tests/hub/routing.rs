//! Routing, with real connections and proxies.

use std::collections::HashSet;

use futures_util::future::join_all;
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn with_twenty_agents_and_two_hundred_routed_tasks_each_task_has_one_holder() {
    let hub = Hub::open().await;
    let mut sender = hub.agent("sender").await;
    let workers =
        join_all((0..20).map(|_| hub.register(None, json!({"name": "w", "skills": "sql"})))).await;
    let mut ids = Vec::new();
    for _ in 0..200 {
        ids.push(
            sender.ok("task.delegate", json!({"title": "T", "skill": "sql"})).await["id"].take(),
        );
    }
    // Every agent tries to start every task.
    let won = join_all(workers.into_iter().map(async |mut worker| {
        let mut won = Vec::new();
        for id in &ids {
            let start =
                worker.call("task.update", json!({"task_id": id, "status": "IN_PROGRESS"})).await;
            won.extend(start.ok().map(|_| id.to_string()));
        }
        (worker, won)
    }))
    .await;
    assert!(won.iter().all(|(_, tasks)| tasks.len() == 10));
    assert_eq!(won.iter().flat_map(|(_, tasks)| tasks).collect::<HashSet<_>>().len(), 200);
}

#[tokio::test]
async fn the_proxy_finds_skills_and_server_names_but_sends_no_settings() {
    let hub = Hub::open().await;
    let machine = hub.client_machine();
    machine.write(
        "shop/.claude/skills/db/SKILL.md",
        "\u{feff}---\r\nName: \"migrate\"\r\n---\r\nname: no",
    );
    machine.write("shop/.agents/skills/review/skill.md", "No front matter");
    machine.write("shop/.claude/skills/empty/notes.txt", "");
    machine.write(
        "shop/.mcp.json",
        r#"{"mcpServers": {"agent-bridge": {}, "pg": {"env": {"KEY": "hunter2"}}}}"#,
    );
    machine.write("shop/.gemini/settings.json", "// mine\n{\"mcpServers\": {\"figma\": {},}}");
    machine.write("shop/.codex/config.toml", "[mcp_servers.sentry]\nurl = \"hunter2\"");
    machine.shell("git init -q shop").await;

    let me = Proxy::named(&machine.in_dir("shop/src"), "a").await.me().await;
    assert_eq!(me["capabilities"]["skills"], json!(["migrate", "review"]));
    assert_eq!(me["capabilities"]["mcp_servers"], json!(["figma", "pg", "sentry"]));
    assert!(!me.to_string().contains("hunter2"));
}

#[tokio::test]
async fn remote_skill_delegates_by_skill_and_returns_the_result() {
    let hub = Hub::open().await;
    let mut expert = hub.register(None, json!({"name": "expert", "skills": "sql"})).await;
    let mut proxy = Proxy::named(&hub.client_machine(), "asker").await;
    let call = proxy
        .begin_tool(
            "remote_skill",
            json!({"skill": "sql", "action": "Count rows", "params": {"table": "orders"}}),
        )
        .await;

    let task = expert.event("task.assigned").await;
    assert_mentions(text(&task["description"]), r#"{"table":"orders"}"#);
    expert.update(&task, json!({"status": "DONE", "result": "42"})).await;
    assert_eq!(tool_result(&proxy.finish(call).await).unwrap()["result"], "42");

    let slow = proxy
        .ok("remote_skill", json!({"skill": "sql", "action": "Again", "timeout_seconds": 0}))
        .await;
    assert_mentions(&slow["notice"], "task_wait");
    assert_refused(
        proxy.tool("remote_skill", json!({"skill": "sqll", "action": "x"})).await,
        "agent_not_found",
        "sql",
    );
}

#[tokio::test]
async fn list_remote_agents_puts_other_machines_first_and_goes_stale_with_the_hub() {
    let mut hub = Hub::open().await;
    let mut proxy = Proxy::named(&hub.client_machine(), "me").await;
    let here = proxy.me().await["machine"].take();
    let _near = hub.register(None, json!({"name": "near", "machine": here})).await;
    let _far = hub.register(None, json!({"name": "far", "machine": "elsewhere"})).await;
    drop(hub.agent("gone").await);
    hub.sees("gone", "OFFLINE").await;

    for stale in [false, true] {
        let list = proxy.ok("list_remote_agents", json!({})).await;
        assert_eq!(
            (column(&list["agents"], "name"), &list["stale"]),
            (json!(["far", "near"]), &json!(stale))
        );
        if !stale {
            hub.kill().await;
        }
    }
}

#[tokio::test]
async fn allow_from_goes_by_the_token_and_a_model_cannot_lift_it() {
    let hub = Hub::guarded().await;
    let [own, guest] =
        [hub.machine.token("own", "agent").await, hub.machine.token("guest", "agent").await];
    let machine = hub
        .client_machine()
        .with_env("BRIDGE_TOKEN", own)
        .with_env("BRIDGE_ALLOW_FROM", "own, admin");
    let mut picky = Proxy::named(&machine, "picky").await;
    picky.ok("agent_register", json!({"allow_from": ["guest"]})).await;

    let mut impostor = hub.register(Some(&guest), json!({"name": "own"})).await;
    assert_refused(
        impostor.call("task.delegate", json!({"title": "T", "to_agent": "picky"})).await,
        "forbidden",
        "guest",
    );
    hub.agent("friend").await.delegate("picky").await;
}

#[tokio::test]
async fn the_proxy_stamps_the_source_and_warns_of_unpushed_work() {
    let hub = Hub::open().await;
    let machine = hub.client_machine();
    let commit = "git -c user.name=t -c user.email=t@t commit -qm t --allow-empty";
    machine
        .shell(&format!(
            "git init -q --bare origin; git init -qb topic shop; cd shop; {commit}
                            git remote add origin ../origin; git push -q origin topic"
        ))
        .await;
    let shop = machine.in_dir("shop");
    let mut proxy = Proxy::named(&shop, "a").await;
    for (change, unpushed) in
        [("true", false), ("touch new", true), (&format!("rm new; {commit}"), true)]
    {
        let head = shop.shell(&format!("{change}; git rev-parse HEAD")).await;
        let task = proxy.ok("task_delegate", json!({"title": "T", "to_agent": "a"})).await;
        assert_eq!(
            hub.task(&task).await["source"],
            json!({"branch": "topic", "commit": head.trim(), "unpushed": unpushed})
        );
        assert_eq!(task.get("warning").is_some(), unpushed);
    }
}
