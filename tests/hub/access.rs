//! Open and guarded hubs, tokens, `join` and TLS.

mod logging;
mod network;
mod sign_in;
#[cfg(target_os = "linux")]
mod users;
mod visibility;

use std::os::unix::fs::PermissionsExt;

use reqwest::Method;
use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn an_open_hub_refuses_other_sites_and_undeclared_proxies() {
    let hub = Hub::open().await;
    let cases = [
        ("host", "evil.example", 403),
        ("host", "localhost.evil.example", 403),
        ("host", "LOCALHOST:1", 200),
        ("host", "[::1]", 200),
        ("x-forwarded-for", "192.0.2.1", 403),
        ("forwarded", "for=192.0.2.1", 403),
        ("origin", "https://evil.example", 403),
        ("origin", "null", 403),
        ("origin", "http://localhost:3000", 200),
    ];
    for (name, value, expected) in cases {
        let (status, body) =
            hub.send(hub.request(Method::GET, "/api/stats").header(name, value)).await;
        assert_eq!(status, expected, "{name}: {value}");
        assert_eq!(body.to_string().contains("BRIDGE_PUBLIC_URL"), status == 403);
    }
}

#[tokio::test]
async fn each_way_of_guarding_a_hub_closes_every_route_but_health() {
    let settings = [
        ("BRIDGE_REQUIRE_TOKEN", "1"),
        ("BRIDGE_PUBLIC_URL", "https://hub.example"),
        ("SERVER_HOST", "0.0.0.0"),
    ];
    for (name, value) in settings {
        let hub = Hub::with(name, value).await;
        for path in [
            "/sse",
            "/messages",
            "/mcp",
            "/ws",
            "/ws_proxy",
            "/api/tasks",
            "/api/openapi.json",
            "/metrics",
        ] {
            assert_eq!(hub.send(hub.anonymous(Method::GET, path)).await.0, 401, "{name} {path}");
            assert_eq!(
                hub.send(hub.anonymous(Method::POST, path).bearer_auth("wrong")).await.0,
                401
            );
        }
        assert_eq!(hub.get("/health").await, json!({"status": "ok"}));
    }
}

#[tokio::test]
async fn behind_a_prefix_the_hub_answers_to_its_public_origin_and_names_prefixed_endpoints() {
    let mut hub = Hub::with("BRIDGE_PUBLIC_URL", "https://example.com/bridge/").await;
    let (token, advice) = hub.machine.run(&["token", "create", "laptop"]).await.unwrap();
    assert_mentions(
        advice,
        &format!("agent-bridge join https://example.com/bridge --token {token}"),
    );
    hub.token = Some(token.trim().into());

    for (origin, status) in
        [("https://example.com", 200), (&hub.url(), 200), ("http://localhost:3000", 403)]
    {
        assert_eq!(
            hub.send(hub.request(Method::GET, "/api/stats").header("origin", origin)).await.0,
            status
        );
    }
    let session = Sse::open(&hub, "/sse").await;
    assert!(session.endpoint.starts_with("/bridge/messages?"));
    assert_eq!(session.request("agent.list", json!({})).await.0, 200);
}

#[tokio::test]
async fn each_role_reads_and_writes_only_what_it_may() {
    let hub = Hub::guarded().await;
    let machine = &hub.machine;
    let (ours, theirs) =
        (machine.token("ours", "agent").await, machine.token("theirs", "agent").await);
    let viewer = machine.token("screen", "viewer").await;
    let mut outsider = Socket::open(&hub, "/ws", Some(&theirs)).await;
    outsider.find(|message| message["type"] == "snapshot").await;
    let mut agent = hub.register(Some(&ours), json!({"name": "a"})).await;
    assert_eq!(agent.agent["owner"], "ours");
    let path = format!("/api/tasks/{}", text(&agent.delegate("a").await["id"]));

    let operator = hub.token.clone().unwrap();
    for (token, reads, writes) in [
        (&ours, true, false),
        (&theirs, false, false),
        (&viewer, true, false),
        (&operator, true, true),
    ] {
        let ask = async |method, path: &str| {
            hub.send(hub.anonymous(method, path).bearer_auth(token).json(&json!({"note": "hi"})))
                .await
        };
        let status = |allowed| if allowed { 200 } else { 403 };
        assert_eq!(ask(Method::GET, &path).await.0, status(reads));
        assert_eq!(ask(Method::GET, &format!("{path}/events")).await.0, status(reads));
        assert_eq!(ask(Method::GET, "/api/tasks").await.1["count"], usize::from(reads));
        assert_eq!(ask(Method::GET, "/api/agents").await.1["count"], 1);
        assert_eq!(ask(Method::PATCH, &path).await.0, status(writes));
    }
    let mut screen = Socket::open(&hub, "/ws_proxy", Some(&viewer)).await;
    assert_refused(
        screen.call("agent.register", json!({"name": "v"})).await,
        "forbidden",
        "viewer",
    );

    drop(agent);
    for kind in ["agent.online", "agent.offline"] {
        assert_eq!(outsider.find(|_| true).await.unwrap()["type"], kind);
    }
}

#[tokio::test]
async fn a_session_is_of_no_use_under_another_token() {
    let hub = Hub::guarded().await;
    let session = Sse::open(&hub, "/sse?agent=a").await;
    let other = hub.machine.token("other", "operator").await;
    let beat = json!({"jsonrpc": "2.0", "id": 1, "method": "agent.heartbeat"});
    assert_eq!(
        hub.send(hub.anonymous(Method::POST, &session.endpoint).bearer_auth(other).json(&beat))
            .await
            .0,
        404
    );
    assert_eq!(session.post(beat).await.0, 200);
}

#[tokio::test]
async fn rotating_a_token_keeps_its_agents_and_revoking_it_closes_its_connections() {
    let mut hub = Hub::guarded().await;
    let old = hub.machine.token("laptop", "agent").await;
    let mut before = hub.register(Some(&old), json!({"name": "a"})).await;
    let new = hub.machine.run(&["token", "rotate", "laptop"]).await.unwrap().0.trim().to_owned();
    before.closes().await;
    hub.sees("a", "OFFLINE").await;
    assert_eq!(hub.send(hub.anonymous(Method::GET, "/api/stats").bearer_auth(&old)).await.0, 401);

    hub.token = Some(new);
    let mut after = hub.agent("a").await;
    assert_eq!(after.agent["id"], before.agent["id"]);
    let (mut stream, mut watcher) =
        (Sse::open(&hub, "/sse").await, Socket::open(&hub, "/ws", hub.token.as_deref()).await);
    hub.machine.run(&["token", "revoke", "laptop"]).await.unwrap();
    tokio::join!(after.closes(), watcher.closes(), stream.find("never"));
    assert_eq!(hub.send(hub.request(Method::GET, "/api/stats")).await.0, 401);
}

#[tokio::test]
async fn tokens_are_made_without_a_hub_and_kept_hashed_in_a_private_directory() {
    let machine = Machine::new();
    let token = machine.token("laptop", "viewer").await;
    assert_mentions(
        machine.run(&["token", "create", "LAPTOP"]).await.unwrap_err(),
        "already exists",
    );
    assert_mentions(
        machine.run(&["token", "create", "local"]).await.unwrap_err(),
        "choose another",
    );
    assert_mentions(machine.run(&["token", "revoke", "desk"]).await.unwrap_err(), "no token named");
    assert_mentions(machine.run(&["token", "list"]).await.unwrap().0, "laptop  viewer");

    let hub = Hub::on(machine.with_env("BRIDGE_REQUIRE_TOKEN", "true")).await;
    assert_eq!(hub.send(hub.anonymous(Method::GET, "/api/stats").bearer_auth(&token)).await.0, 200);
    assert_eq!(machine.data_dir().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    for file in machine.data_dir().read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0, "{file:?}");
        assert!(
            !String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).contains(&token)
        );
    }
}

#[tokio::test]
async fn join_saves_a_checked_token_which_then_goes_to_that_hub_alone() {
    let hub = Hub::guarded().await;
    let (laptop, token) = (Machine::new(), hub.machine.token("laptop", "agent").await);
    let file = laptop.write(
        ".config/agent-bridge/.env",
        "# mine\r\nBRIDGE_PROJECT=shop\r\nBRIDGE_TOKEN=old\r\n",
    );
    assert_mentions(
        laptop.run(&["join", &hub.url(), "--token", "wrong"]).await.unwrap_err(),
        "not valid",
    );
    assert_mentions(std::fs::read_to_string(&file).unwrap(), "BRIDGE_TOKEN=old");

    laptop.run(&["join", &hub.url(), "--token", &token]).await.unwrap();
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let me = Proxy::named(&laptop, "a").await.me().await;
    assert_eq!((&me["owner"], &me["project"]), (&json!("laptop"), &json!("shop")));

    let elsewhere = laptop.with_env("BRIDGE_URL", format!("http://localhost:{}", hub.port));
    assert_refused(
        Proxy::named(&elsewhere, "b").await.tool("agent_list", json!({})).await,
        "forbidden",
        "join",
    );
}

#[tokio::test]
async fn tls_lets_a_second_machine_in_without_breaking_the_first() {
    let mut hub = Hub::open().await;
    let mut local = Proxy::named(&hub.machine.with_env("BRIDGE_URL", hub.url()), "first").await;
    let before = local.me().await;
    hub.stop().await;

    let identity = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let certificate = hub.machine.write("cert.pem", identity.cert.pem()).display().to_string();
    let key = hub.machine.write("key.pem", identity.signing_key.serialize_pem());
    let secured = hub
        .machine
        .with_env("BRIDGE_TLS_CERT", &certificate)
        .with_env("BRIDGE_TLS_KEY", key.display());
    hub.machine = secured.with_env("BRIDGE_REQUIRE_TOKEN", "true");
    hub.start().await;

    let (laptop, token) = (Machine::new(), hub.machine.token("laptop", "agent").await);
    let url = format!("https://localhost:{}", hub.port);
    assert_mentions(
        laptop.run(&["join", &url, "--token", &token]).await.unwrap_err(),
        "certificate",
    );
    laptop.run(&["join", &url, "--token", &token, "--tls-ca", &certificate]).await.unwrap();
    let task = Proxy::named(&laptop, "second")
        .await
        .ok("task_delegate", json!({"title": "T", "to_agent": before["id"]}))
        .await;
    assert_eq!(local.ok("get_pending_tasks", json!({})).await["tasks"][0]["id"], task["id"]);
}

#[tokio::test]
async fn only_an_operator_manages_tokens_over_rest() {
    let hub = Hub::guarded().await;
    let create = |request: reqwest::RequestBuilder| request.json(&json!({"name": "laptop"}));
    let (status, issued) = hub.send(create(hub.request(Method::POST, "/api/tokens"))).await;
    assert_eq!(
        (status, hub.send(create(hub.request(Method::POST, "/api/tokens"))).await.0),
        (201, 409)
    );
    assert_eq!(
        issued["join"],
        format!("agent-bridge join {} --token {}", hub.url(), text(&issued["token"]))
    );

    let routes = [
        (Method::GET, "/api/tokens", 200),
        (Method::POST, "/api/tokens/admin/rotate", 200),
        (Method::DELETE, "/api/tokens/laptop", 204),
    ];
    for (method, path, _) in routes.clone() {
        assert_eq!(
            hub.send(hub.anonymous(method, path).bearer_auth(text(&issued["token"]))).await.0,
            403
        );
    }
    let operator = hub.machine.token("second", "operator").await;
    for (method, path, status) in routes {
        assert_eq!(hub.send(hub.anonymous(method, path).bearer_auth(&operator)).await.0, status);
    }
}
