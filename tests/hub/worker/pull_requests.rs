//! `pr`, with the real `gh` against a mock of GitHub's API.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode},
};

use super::{laptop::*, rig::*};

const URL: &str = "https://github.localhost/acme/shop/pull/7";

/// The inputs of the pull requests that were opened.
type Opened = Arc<Mutex<Vec<Value>>>;

async fn graphql(
    State(opened): State<Opened>,
    headers: HeaderMap,
    body: String,
) -> Result<Json<Value>, StatusCode> {
    headers
        .get("authorization")
        .filter(|it| *it == "token dummy")
        .ok_or(StatusCode::UNAUTHORIZED)?;
    let (request, mut opened) = (body.parse::<Value>().unwrap(), opened.lock().unwrap());
    if text(&request["query"]).contains("createPullRequest") {
        opened.push(request["variables"]["input"].clone());
        return Ok(Json(
            json!({"data": {"createPullRequest": {"pullRequest": {"id": "P", "url": URL}}}}),
        ));
    }
    let nodes: Vec<_> = opened.iter().map(|_| json!({"url": URL})).collect();
    let repository = json!({
        "id": "R", "name": "shop", "owner": {"login": "acme"}, "viewerPermission": "WRITE",
        "defaultBranchRef": {"name": "main"}, "pullRequests": {"nodes": nodes},
    });
    Ok(Json(json!({"data": {"repository": repository}})))
}

#[tokio::test]
async fn a_change_becomes_a_pull_request_to_which_its_follow_up_is_added() {
    let (opened, listener) =
        (Opened::default(), tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
    let (github, routes) = (
        listener.local_addr().unwrap(),
        Router::new().fallback(graphql).with_state(opened.clone()),
    );
    tokio::spawn(axum::serve(listener, routes).into_future());
    let (shop, laptop) = two_machines().await;
    laptop.sh("echo sent > new").await;
    let task = shop
        .ended(
            &laptop
                .sends(&["delegate", "--to", "w", "--", "--web $(touch x)", "echo @all > e; cat e"])
                .await,
        )
        .await;
    assert_mentions(laptop.refuses("pr", &task, &[]).await, "has no remote");

    // For this one host, `gh` speaks plain HTTP.
    let signed_out = laptop
        .with_env("GH_HOST", "github.localhost")
        .with_env("HTTP_PROXY", format!("http://{github}"));
    let signed_out =
        Laptop(signed_out.with_env("NO_PROXY", "127.0.0.1").with_env("GH_NO_UPDATE_NOTIFIER", 1));
    let url = "http://github.localhost/acme/shop.git";
    laptop.sh(&format!("git init -q --bare ~/origin; git remote add origin {url}; git config url.\"$HOME/origin\".pushInsteadOf {url}
                        git push -qu origin main")).await;
    assert_mentions(signed_out.refuses("pr", &task, &["--yes"]).await, "gh auth login");
    let laptop = Laptop(signed_out.with_env("GH_TOKEN", "dummy"));
    assert_mentions(laptop.refuses("pr", &task, &[]).await, "nothing was pushed");

    assert_eq!(laptop.lands("pr", &task, &["--yes"]).await.trim(), URL);
    let revised =
        shop.ended(&laptop.sends(&["followup", text(&task["id"]), "echo x > f"]).await).await;
    laptop.lands("pr", &revised, &["--yes"]).await;
    let [request] = &opened.lock().unwrap().clone()[..] else { panic!("not one pull request") };
    let branch = text(&task["change"]["branch"]);
    assert_eq!(
        json!([request["title"], request["headRefName"], request["baseRefName"]]),
        json!(["--web $(touch x)", branch, "main"])
    );
    assert_mentions(text(&request["body"]), "\n    @all\n");
    assert_eq!(
        laptop.sh(&format!("git -C ~/origin rev-parse {branch}")).await,
        revised["change"]["head"]
    );
    let change = shop.hub.task(&task).await["change"].take();
    assert_eq!(json!([change["review"], change["url"]]), json!(["landed", URL]));
}
