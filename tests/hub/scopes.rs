//! A token that is limited to projects. `roles.rs` has the status of every route for one.

use serde_json::{Value, json};

use crate::{files::upload, harness::*};

/// In the name or the text of all that is outside the scope.
const HIDDEN: &str = "vault";

/// Gives a project an agent, and a task with a file, a log and an outcome. Returns the task.
async fn fill(hub: &Hub, project: &str) -> (Socket, Value) {
    let repository =
        json!({"remote": format!("example.com/{project}"), "folder": format!("{project}-clone")});
    let me = json!({"name": format!("{project}-api"), "project": project, "skills": ["sql", project], "repository": repository});
    let mut agent = hub.register(hub.token.as_deref(), me).await;
    let file = upload(hub, &format!("name={project}"), project.to_owned()).await.1["id"].take();
    let params = json!({"title": project, "to_agent": agent.agent["id"], "files": file});
    let task = agent.ok("task.delegate", params).await;
    agent.update(&task, json!({"status": "IN_PROGRESS"})).await;
    let line = json!({"seq": 1, "time": "2026-01-01T00:00:00Z", "kind": "output", "text": project});
    agent.ok("task.log", json!({"task_id": task["id"], "lines": [line]})).await;
    agent.update(&task, json!({"status": "DONE", "result": project})).await;
    (agent, task)
}

/// All that a token is told when it asks about the hub, and about this task, its agent and its file.
async fn answers(hub: &Hub, token: &str, task: &Value) -> Vec<String> {
    let [id, agent, file] = [&task["id"], &task["to_agent"], &task["files"][0]["id"]].map(text);
    let sends = [
        json!({"to_agent": agent}),
        json!({"to_agent": "vault-api"}),
        json!({"to_agent": "vault/vault-api"}),
        json!({"to_project": "vault"}),
        json!({"to_project": "vault-clone"}),
        json!({"to_project": "example.com/vault"}),
        json!({"skill": "vault"}),
        json!({"skill": "sql", "provider": "codex"}),
        json!({"to_project": "shop", "files": file}),
        json!({"to_project": "shop", "depends_on": id}),
        json!({"to_project": "shop", "parent_task": id}),
        json!({"to_project": "shop", "base": id}),
        json!({"follows": id}),
        json!({"repeats": id}),
    ];
    let sends = sends.map(|mut params| {
        params["title"] = "T".into();
        params
    });
    let mut requests = vec![
        (format!("PATCH /api/agents/{agent}"), json!({"paused_until": "2000-01-01T00:00:00Z"})),
        (format!("POST /api/agents/{agent}/retire"), Value::Null),
        (format!("POST /api/tasks/{id}/purge"), Value::Null),
    ];
    let updates = [json!({"note": "?"}), json!({"review": "landed"}), json!({"accept": "once"})];
    requests.extend(updates.clone().map(|body| (format!("PATCH /api/tasks/{id}"), body)));
    requests.extend(sends.clone().map(|body| ("POST /api/tasks".into(), body)));
    let reads = format!(
        "tasks/{id} tasks/{id}/events tasks/{id}/log files/{file} agents/{agent} agents?project=vault agents?skill=vault \
         tasks tasks?q=vault tasks?status=DONE tasks?to_agent={agent} usage"
    );
    requests.extend(reads.split(' ').map(|path| (format!("GET /api/{path}"), Value::Null)));

    let mut answers = Vec::new();
    for (route, body) in requests {
        answers.push(format!("{route} {body}: {:?}", hub.ask(token, &route, body.clone()).await));
    }
    let mut link = Socket::open(hub, "/ws_proxy", Some(token)).await;
    // Only some roles can register.
    let _ = link
        .call("agent.register", json!({"name": "ci", "project": "shop", "instance": "ci"}))
        .await;
    let mut calls = Vec::from(sends.map(|params| ("task.delegate", params)));
    calls.extend(updates.map(|mut params| {
        params["task_id"] = id.into();
        ("task.update", params)
    }));
    calls.extend([
        ("task.get", json!({"task_id": id})),
        ("task.wait", json!({"task_ids": id})),
        ("task.log", json!({"task_id": id, "lines": []})),
        ("agent.list", json!({"project": "vault"})),
        ("agent.message", json!({"to_agent": agent, "text": "Hi"})),
        ("agent.message", json!({"to_project": "vault", "text": "Hi"})),
    ]);
    for (method, params) in calls {
        answers.push(format!("{method} {params}: {:?}", link.call(method, params.clone()).await));
    }
    answers
}

#[tokio::test]
async fn what_is_outside_a_tokens_projects_gets_the_answer_of_what_does_not_exist() {
    let hub = Hub::guarded().await;
    let _shop = fill(&hub, "shop").await;
    let mut tokens = Vec::new();
    for role in ["agent", "member", "viewer", "operator"] {
        let name = format!("{role}s");
        tokens.push(hub.machine.token_with(&name, &["--role", role, "--project", "SHOP"]).await);
    }
    // These come first, so that every answer that lists the agents in scope has them.
    let mut links = Vec::new();
    let unknown = json!({"id": "t-zzzzz", "to_agent": "a-zzzzz", "files": [{"id": "f-zzzzz"}]});
    for token in [&tokens[0], &tokens[3]] {
        links.push(
            hub.register(Some(token), json!({"name": "ci", "project": "shop", "instance": "ci"}))
                .await,
        );
    }
    // An agent's status is in some answers, and changes as these connections come and go.
    let steady = |answer: String| answer.replace("OFFLINE", "ONLINE");
    let sorted = |answer: String| {
        let mut words: Vec<_> = answer.split([' ', ';', '.']).filter(|it| !it.is_empty()).collect();
        words.sort();
        words.join(" ")
    };
    let mut before = Vec::new();
    for token in &tokens {
        before.push(answers(&hub, token, &unknown).await);
    }
    let (_vault, task) = fill(&hub, HIDDEN).await;
    for (token, before) in tokens.iter().zip(before) {
        for (now, before) in answers(&hub, token, &task).await.into_iter().zip(before) {
            let now = (now.replace(text(&task["id"]), "t-zzzzz"))
                .replace(text(&task["to_agent"]), "a-zzzzz")
                .replace(text(&task["files"][0]["id"]), "f-zzzzz");
            let (now, before) = (steady(now), steady(before));
            assert!(sorted(now.clone()) == sorted(before.clone()), "{now}\n{before}");
        }
    }
}

#[tokio::test]
async fn counts_and_streams_hold_only_a_tokens_projects() {
    let hub = Hub::guarded().await;
    let viewer = hub.machine.token_with("v", &["--role", "viewer", "--project", "shop,web"]).await;
    let _early = fill(&hub, HIDDEN).await;
    let mut watcher = Socket::open(&hub, "/ws", Some(&viewer)).await;
    let _late = fill(&hub, "vault2").await;
    let (_web, (mut shop, task)) = (fill(&hub, "web").await, fill(&hub, "shop").await);
    let mut seen = String::new();
    loop {
        let message = watcher.find(|_| true).await.unwrap();
        seen += &message.to_string();
        if message["data"]["id"] == task["id"] && message["data"]["status"] == "DONE" {
            break;
        }
    }
    assert!(seen.contains("task.log") && !seen.contains(HIDDEN), "{seen}");

    let get = async |path: &str| hub.ask(&viewer, &format!("GET {path}"), Value::Null).await.1;
    let (stats, activity) = (get("/api/stats").await, get("/api/activity").await);
    assert_eq!((&stats["total_agents"], &stats["total_tasks"]), (&json!(2), &json!(2)));
    assert_eq!(
        entries(&activity["throughput"]).filter_map(|it| it["done"].as_u64()).sum::<u64>(),
        2
    );
    assert_eq!(column(&get("/api/tasks").await["tasks"], "title"), json!(["shop", "web"]));
    assert_eq!(get(&format!("/api/files/{}", text(&task["files"][0]["id"]))).await, "shop");
    let metrics = get("/metrics").await.to_string();
    assert!(metrics.contains("bridge_tasks") && !metrics.contains("operations"), "{metrics}");

    shop.ok("agent.register", json!({"name": "a", "project": HIDDEN})).await;
    let snapshot = watcher.find(|message| message["type"] == "snapshot").await.unwrap();
    assert_eq!(column(&snapshot["data"]["agents"], "project"), json!(["web"]));
}

#[tokio::test]
async fn a_holder_hears_that_its_task_has_left_its_projects_and_nothing_of_what_followed() {
    let hub = Hub::guarded().await;
    let token = hub.machine.token_with("ci", &["--project", "shop"]).await;
    let mut inside = hub.register(Some(&token), json!({"name": "inside"})).await;
    let mut outside =
        hub.register(hub.token.as_deref(), json!({"name": "o", "project": "bank"})).await;
    let mut sender = hub.agent("sender").await;
    let task = sender.delegate("inside").await;
    inside.update(&task, json!({"status": "IN_PROGRESS"})).await;
    sender.update(&task, json!({"to_agent": "o"})).await;
    outside.update(&task, json!({"status": "DONE", "result": HIDDEN, "note": HIDDEN})).await;

    let inbox = inside.ok("task.pending", json!({})).await;
    assert!(
        inbox["updates"][0]["news"] == "withdrawn" && !inbox.to_string().contains(HIDDEN),
        "{inbox}"
    );
    assert_refused(
        inside.call("task.get", json!({"task_id": task["id"]})).await,
        "task_not_found",
        "",
    );
    let late = json!({"task_id": task["id"], "status": "DONE", "result": "Mine."});
    assert_refused(inside.call("task.update", late).await, "conflict", "kept as a note");
}

#[tokio::test]
async fn a_terminal_with_a_scoped_token_sends_and_follows_its_tasks() {
    let hub = Hub::guarded().await;
    let token = hub.machine.token_with("ci", &["--project", "shop"]).await;
    let ci = hub.client_machine().with_env("BRIDGE_TOKEN", token);
    let (agent, _) = fill(&hub, "shop").await;
    drop(agent);
    hub.sees("shop-api", "OFFLINE").await;
    let id = ci.run(&["delegate", "Nightly", "--skill", "sql"]).await.unwrap().0;
    assert_mentions(ci.run(&["tasks"]).await.unwrap().0, "Nightly");
    ci.run(&["cancel", id.trim()]).await.unwrap();
    let mut proxy = Proxy::named(&ci.in_dir("blog"), "a").await;
    assert_refused(
        proxy.tool("task_list", json!({})).await,
        "forbidden",
        "these projects only: shop",
    );
}
