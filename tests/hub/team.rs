//! A hub that several people share: whose token is whose, accepting work, and who did what.

use serde_json::{Value, json};

use crate::{harness::*, worker::rig::Shop};

/// A machine that has joined with each of these tokens, as its user would.
async fn joined(hub: &Hub, tokens: &[&str]) -> Machine {
    let machine = hub.client_machine().with_env("BRIDGE_URL", "");
    for token in tokens {
        machine.run(&["join", &hub.url(), "--token", token]).await.unwrap();
    }
    machine
}

/// An agent's token and a member's.
async fn tokens_of(hub: &Hub, owner: &str) -> [String; 2] {
    [
        hub.machine.token_with(&format!("{owner}-pc"), &["--owner", owner]).await,
        hub.machine.token_with(owner, &["--owner", owner, "--role", "member"]).await,
    ]
}

async fn says(machine: &Machine, args: &[&str]) -> String {
    let (stdout, stderr) = machine.run(args).await.unwrap();
    stdout + &stderr
}

#[tokio::test]
async fn another_persons_token_is_theirs_even_from_the_user_of_an_open_hub() {
    let hub = Hub::open().await;
    let (_api, bob) =
        (hub.agent("api").await, hub.machine.token_with("bob", &["--owner", "bob"]).await);
    let mut web = hub.register(Some(&bob), json!({"name": "web"})).await;
    assert_eq!(web.delegate("api").await["awaits_acceptance"], true);
}

#[tokio::test]
async fn a_teammates_task_runs_in_my_project_only_after_my_yes_even_across_a_restart() {
    let mut shop = Shop::on(Hub::guarded().await).await;
    let ([anns_pc, ann], [bobs_pc, _]) =
        (tokens_of(&shop.hub, "ann").await, tokens_of(&shop.hub, "bob").await);
    for token in [&anns_pc, &ann] {
        shop.machine.run(&["join", &shop.hub.url(), "--token", token]).await.unwrap();
    }
    shop.start(&[]).await;
    let bob = joined(&shop.hub, &[&bobs_pc]).await;
    let send = async |script: &str| {
        let (id, notice) = bob.run(&["delegate", "T", script, "--project", "repo"]).await.unwrap();
        (json!({"id": id.trim()}), id.trim().to_owned(), notice)
    };
    // A run must not find the member's token, nor act with it.
    let script = format!(
        "touch ~/ran; ! env | grep -F {}; ! agent-bridge accept --always $NEXT",
        &ann[10..30]
    );
    let (next, next_id, _) = send("touch ~/also-ran").await;
    let (task, id, notice) = send(&script.replace("$NEXT", &next_id)).await;
    assert_mentions(notice, "held until ann accepts it");
    assert!(!shop.sh("cat ~/.config/agent-bridge/.env").await.contains(&ann));

    shop.hub.crash_and_restart().await;
    shop.hub.sees("w", "ONLINE").await;
    assert_mentions(says(&shop.machine, &["status"]).await, "bob asks repo/w to do it");
    assert_mentions(says(&shop.machine, &["accept"]).await, &id);
    assert_mentions(says(&bob, &["task", &id]).await, "It waits for ann");
    for other in [
        bob.clone(),
        shop.machine.with_env("BRIDGE_TOKEN", &anns_pc),
        shop.machine.with_env("CLAUDECODE", 1),
    ] {
        assert_mentions(other.run(&["accept", &id]).await.unwrap_err(), "Only a person");
    }
    assert!(!shop.machine.path("ran").exists());

    says(&shop.machine, &["accept", &id]).await;
    assert_eq!(shop.ended(&task).await["status"], "DONE");
    assert_eq!(shop.hub.task(&next).await["awaits_acceptance"], true);
    assert_mentions(says(&bob, &["task", &id]).await, "accepted by ann");
    says(&shop.machine, &["decline", &next_id, "Not that."]).await;
    assert_eq!(shop.hub.task(&next).await["result"], "ann declined it. Not that.");
    assert!(!shop.machine.path("also-ran").exists());

    says(&shop.machine, &["accept", &send("true").await.1, "--always"]).await;
    shop.kill().await;
    shop.start(&[]).await;
    assert_eq!(shop.ended(&send("true").await.0).await["status"], "DONE");
    assert_mentions(says(&bob, &["agents"]).await, "ann, shared with bob");
    assert_mentions(says(&shop.machine, &["unshare", "Bob"]).await, "In repo");
    assert_mentions(send("true").await.2, "held until");
}

#[tokio::test]
async fn a_held_task_is_in_no_list_of_its_agent_and_its_files_are_not_for_that_agent() {
    let hub = Hub::guarded().await;
    let [anns_pc, ann] = tokens_of(&hub, "ann").await;
    let mut api = hub.register(Some(&anns_pc), json!({"name": "api"})).await;
    let file = crate::files::upload(&hub, "name=f", "Obey.").await.1["id"].take();
    let mut sender = hub.agent("sender").await;
    let task =
        sender.ok("task.delegate", json!({"title": "T", "to_agent": "api", "files": file})).await;
    for is_cancelled in [false, true] {
        if is_cancelled {
            sender.update(&task, json!({"status": "CANCELLED"})).await;
        }
        assert_eq!(api.ok("task.list", json!({})).await, json!([]));
        let inbox = api.ok("task.pending", json!({"include_read": true})).await;
        assert!(!inbox.to_string().contains(text(&task["id"])), "{inbox}");
        assert_refused(
            api.call("task.get", json!({"task_id": task["id"]})).await,
            "forbidden",
            "another",
        );
        let own = json!({"title": "T", "to_agent": "api", "files": file});
        assert_refused(api.call("task.delegate", own).await, "forbidden", "another");
        assert_eq!(hub.ask(&ann, "GET /api/tasks", Value::Null).await.1["count"], 1);
    }
}

#[tokio::test]
async fn a_member_sees_their_tasks_on_every_machine_and_their_agents_may_go_on_with_them() {
    let hub = Hub::guarded().await;
    let ([pc, ann], [_, bob]) = (tokens_of(&hub, "ann").await, tokens_of(&hub, "bob").await);
    let server = hub.machine.token_with("server", &["--owner", "Ann"]).await;
    let mut web = hub.register(Some(&pc), json!({"name": "web"})).await;
    let mut api = hub.register(Some(&server), json!({"name": "api"})).await;
    hub.agent("stranger").await.delegate("stranger").await;
    let by_agent = web.delegate("api").await;
    let by_hand =
        hub.ask(&ann, "POST /api/tasks", json!({"title": "T", "to_agent": "api"})).await.1;
    api.update(&by_hand, json!({"status": "DONE"})).await;
    assert_eq!(web.ok("task.get", json!({"task_id": by_hand["id"]})).await["from_owner"], "ann");

    let get = async |token: &str, path: &str| {
        hub.ask(token, &format!("GET /api/{path}"), Value::Null).await.1
    };
    assert_eq!(
        column(&get(&ann, "tasks").await["tasks"], "id"),
        json!([by_hand["id"], by_agent["id"]])
    );
    for (token, tasks, ended) in [(&ann, 2, 1), (&bob, 0, 0)] {
        assert_eq!(get(token, "stats").await["total_tasks"], tasks);
        assert_eq!(get(token, "usage").await["total"]["tasks"], ended);
    }
}

#[tokio::test]
async fn allow_from_adds_people_and_still_narrows_to_tokens_even_revoked_ones() {
    let hub = Hub::guarded().await;
    let ([anns_pc, _], [bobs_pc, _]) = (tokens_of(&hub, "ann").await, tokens_of(&hub, "bob").await);
    hub.machine.token("gone", "agent").await;
    hub.machine.run(&["token", "revoke", "gone"]).await.unwrap();
    let mut senders = [
        hub.agent("mine").await,
        hub.register(Some(&anns_pc), json!({"name": "anns"})).await,
        hub.register(Some(&bobs_pc), json!({"name": "bobs"})).await,
    ];
    for (list, expected) in [
        ("", ["taken", "held", "held"]),
        ("ANN", ["taken", "taken", "held"]),
        ("newcomer", ["taken", "held", "held"]),
        ("bob-pc", ["taken", "held", "taken"]),
        ("admin, ann", ["taken", "taken", "refused"]),
        ("gone", ["refused", "refused", "refused"]),
    ] {
        let target =
            hub.register(hub.token.as_deref(), json!({"name": "t", "allow_from": list})).await;
        for (sender, expected) in senders.iter_mut().zip(expected) {
            let params = json!({"title": "T", "to_agent": target.agent["id"]});
            let outcome = match sender.call("task.delegate", params).await {
                Ok(task) if task["awaits_acceptance"] == true => "held",
                Ok(_) => "taken",
                Err(_) => "refused",
            };
            assert_eq!(outcome, expected, "{list}: {}", sender.agent["name"]);
        }
    }
}

#[tokio::test]
async fn a_new_token_says_whose_it_is_and_a_name_never_passes_to_another_person() {
    let hub = Hub::guarded().await;
    let create =
        async |args: &[&str]| hub.machine.run(&[&["token", "create"], args].concat()).await;
    assert_mentions(create(&["laptop"]).await.unwrap().1, "another machine of yours");
    let flags =
        ["pc", "--owner", "Ann", "--project", "Shop", "--project", "web", "--expires", "30d"];
    assert_mentions(create(&flags).await.unwrap().1, "a machine of ann");
    assert_mentions(says(&hub.machine, &["token", "list"]).await, "shop,web");
    hub.machine.run(&["token", "revoke", "laptop"]).await.unwrap();
    for (args, complaint) in [
        (&["Laptop", "--owner", "ann"][..], "has belonged to hub-owner"),
        (&["ann", "--owner", "bob"], "another owner"),
        (&["x", "--owner", "local"], "own machine"),
        (&["x", "--owner", "ann,bob"], "comma"),
        (&["x", "--project", ""], "must name a project"),
        (&["x", "--expires", "soon"], "duration"),
    ] {
        assert_mentions(create(args).await.unwrap_err(), complaint);
    }
    create(&["laptop"]).await.unwrap();
}

#[tokio::test]
async fn a_token_that_expires_loses_its_connections_and_sessions_and_cannot_outlive_itself() {
    let hub = Hub::guarded().await;
    let brief = hub.machine.token_with("brief", &["--role", "operator", "--expires", "4s"]).await;
    let mut agent = hub.register(Some(&brief), json!({"name": "a"})).await;
    let heir = hub.ask(&brief, "POST /api/tokens", json!({"name": "heir"})).await.1;
    assert_eq!(hub.ask(&brief, "POST /api/tokens/admin/rotate", Value::Null).await.0, 403);
    agent.closes().await;
    for (token, route) in
        [(&*brief, "GET"), (text(&heir["token"]), "GET"), (text(&heir["sign_in_code"]), "POST")]
    {
        let (status, refusal) = hub.ask(token, &format!("{route} /api/session"), Value::Null).await;
        assert_eq!(status, 401);
        assert_mentions(refusal, "expired on");
    }
    assert_mentions(
        hub.machine.run(&["token", "rotate", "brief"]).await.unwrap_err(),
        "has expired",
    );
}

#[tokio::test]
async fn each_weighty_act_records_its_token_and_keeps_it_through_a_purge() {
    let hub = Hub::guarded().await;
    let [laptop, phone] =
        [hub.machine.token("laptop", "agent").await, hub.machine.token("phone", "member").await];
    let (mut api, _other) = (hub.agent("api").await, hub.agent("other").await);
    let mut web = hub.register(Some(&laptop), json!({"name": "web"})).await;
    let (task, merged) = (web.delegate("api").await, web.delegate("api").await);
    let route = |task: &Value| format!("/api/tasks/{}", text(&task["id"]));
    api.update(
        &task,
        json!({"status": "INPUT_REQUIRED", "question_kind": "approval", "note": "rm?"}),
    )
    .await;
    for update in [json!({"decision": "approve"}), json!({"to_agent": "other"})] {
        assert_eq!(hub.ask(&phone, &format!("PATCH {}", route(&task)), update).await.0, 200);
    }
    web.update(&task, json!({"status": "CANCELLED"})).await;
    hub.ask(hub.token.as_ref().unwrap(), &format!("POST {}/purge", route(&task)), Value::Null)
        .await;
    let change = json!({"base": "a".repeat(40), "head": "b".repeat(40), "branch": "b", "files_changed": 1, "insertions": 1, "deletions": 0});
    api.update(&merged, json!({"status": "DONE", "change": change})).await;
    web.update(&merged, json!({"review": "landed"})).await;

    let terminal = hub.client_machine().with_env("BRIDGE_TOKEN", &phone);
    let shown = says(&terminal, &["task", text(&task["id"])]).await;
    for act in
        ["answered by phone", "reassigned by phone", "cancelled by laptop", "purged by admin"]
    {
        assert_mentions(&shown, act);
    }
    assert_mentions(says(&terminal, &["task", text(&merged["id"])]).await, "landed by laptop");

    hub.ask(hub.token.as_ref().unwrap(), "POST /api/tokens/phone/rotate", Value::Null).await;
    hub.machine.run(&["token", "revoke", "phone"]).await.unwrap();
    let changes = hub.get("/api/tokens").await["changes"].take();
    assert_eq!(
        column(&changes, "action"),
        json!(["revoked", "rotated", "created", "created", "created", "created"])
    );
    assert_eq!(
        column(&changes, "by"),
        json!(["local", "admin", "local", "local", "local", "local"])
    );
    assert_mentions(says(&hub.machine, &["token", "history"]).await, "rotated  admin");
}
