//! Sign-in links and browsers' sessions.

use std::process::Stdio;

use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::harness::*;

const SESSION: &str = "/api/session";

fn code_in(text: &str) -> String {
    text.split_once("#token=").unwrap().1.split_whitespace().next().unwrap().into()
}

async fn new_link(hub: &Hub, name: &[&str]) -> String {
    code_in(&hub.machine.run(&[&["token", "link"], name].concat()).await.unwrap().0)
}

/// The cookie as a browser would send it, if the token or the link's code is good.
async fn sign_in(hub: &Hub, secret: &str) -> Option<String> {
    let response = hub.anonymous(Method::POST, SESSION).bearer_auth(secret).send().await.unwrap();
    let cookie = response.headers().get("set-cookie")?.to_str().unwrap();
    assert_mentions(cookie, "HttpOnly; SameSite=Strict");
    Some(cookie.split(';').next().unwrap().into())
}

/// The name of the token that a browser with this cookie acts as.
async fn name(hub: &Hub, cookie: &str) -> Option<String> {
    let request = hub.anonymous(Method::GET, SESSION).header("cookie", cookie);
    hub.send(request).await.1["name"].as_str().map(Into::into)
}

#[tokio::test]
async fn the_link_that_the_first_start_logs_is_no_token_and_works_once() {
    let mut hub = Hub::stopped(Machine::new());
    let mut serve = hub.machine.command("agent-bridge");
    serve.args(["serve", "--require-token", "--port", &hub.port.to_string()]);
    let process = hub.process.insert(serve.stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
    let mut log = String::new();
    while !log.contains("#token=") {
        log += &soon("the greeting", lines.next_line()).await.unwrap().unwrap();
    }
    let code = code_in(&log);

    assert_eq!(hub.send(hub.anonymous(Method::GET, "/api/tasks").bearer_auth(&code)).await.0, 401);
    let cookie = sign_in(&hub, &code).await.unwrap();
    assert_eq!(name(&hub, &cookie).await.unwrap(), "operator");
    let (status, again) = hub.send(hub.anonymous(Method::POST, SESSION).bearer_auth(&code)).await;
    assert_eq!(status, 401);
    assert_mentions(again, "agent-bridge token link");
    assert!(sign_in(&hub, &new_link(&hub, &[]).await).await.is_some());
}

#[tokio::test]
async fn a_link_expires_within_minutes() {
    let hub = Hub::on(Machine::new().on_sqlite().with_env("BRIDGE_REQUIRE_TOKEN", true)).await;
    let code = new_link(&hub, &[]).await;
    let db = rusqlite::Connection::open(hub.machine.data_dir().join("hub.db")).unwrap();
    db.execute("UPDATE sign_ins SET expires_at = expires_at - 10 * 60 * 1000", []).unwrap();
    assert_eq!(sign_in(&hub, &code).await, None);
    assert_mentions(
        hub.machine.run(&["token", "link", "nobody"]).await.unwrap_err(),
        "no token named",
    );
}

#[tokio::test]
async fn the_cookie_is_a_session_that_outlasts_a_restart_and_ends_with_its_token() {
    let mut hub = Hub::guarded().await;
    let token = hub.token.clone().unwrap();
    let cookie = sign_in(&hub, &token).await.unwrap();
    let (cookie_name, session) = cookie.split_once('=').unwrap();
    assert_ne!(session, token);
    assert_eq!(hub.send(hub.anonymous(Method::GET, SESSION).bearer_auth(session)).await.0, 401);
    assert_eq!(name(&hub, &format!("{cookie_name}={token}")).await, None);
    let renewal = hub.anonymous(Method::POST, SESSION).header("cookie", &cookie).send().await;
    assert!(!renewal.unwrap().headers().contains_key("set-cookie"));

    hub.crash_and_restart().await;
    assert_eq!(name(&hub, &cookie).await.unwrap(), "admin");
    hub.machine.run(&["token", "rotate", "admin"]).await.unwrap();
    eventually("the session's end", async || name(&hub, &cookie).await.is_none()).await;
}

#[tokio::test]
async fn links_and_sessions_hold_across_replicas() {
    let postgres = Postgres::open().await;
    let machine = || postgres.hub_machine().with_env("BRIDGE_REQUIRE_TOKEN", true);
    let (one, other) = tokio::join!(Hub::on(machine()), Hub::on(machine()));
    let token = one.machine.token("wall", "viewer").await;
    let kept = sign_in(&one, &token).await.unwrap();

    let code = new_link(&one, &["wall"]).await;
    let (first, second) = tokio::join!(sign_in(&one, &code), sign_in(&other, &code));
    let cookie = first.xor(second).expect("exactly one use of the link works");
    for hub in [&one, &other] {
        assert_eq!(name(hub, &cookie).await.unwrap(), "wall");
    }

    let sign_out = one.anonymous(Method::DELETE, SESSION).header("cookie", &cookie);
    assert_eq!(one.send(sign_out).await.0, 204);
    assert_eq!(name(&one, &cookie).await, None);
    eventually("the session's end", async || name(&other, &cookie).await.is_none()).await;
    assert_eq!(name(&other, &kept).await.unwrap(), "wall");
}

#[tokio::test]
async fn a_token_made_over_rest_comes_with_a_link_of_its_own() {
    let hub = Hub::guarded().await;
    let request = hub.request(Method::POST, "/api/tokens").json(&json!({"name": "desk"}));
    let issued = hub.send(request).await.1;
    let cookie = sign_in(&hub, text(&issued["sign_in_code"])).await.unwrap();
    assert_eq!(name(&hub, &cookie).await.unwrap(), "desk");
}
