//! Whether a long history makes the hub slower or larger.

use std::time::{Duration, Instant};

use bridge_test_support::{client::Endpoint, text};
use reqwest::Method;

use crate::{
    guarded_hub::GuardedHub,
    peer::WebSocketPeer,
    plan::Plan,
    report::{Report, median, timed},
    subject::Transport,
    trips::Pairs,
};

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    let mut old = GuardedHub::start().await;
    let label = |what: &str| format!("after {} tasks: {what}", plan.ended_tasks);
    // The agents that are measured later are among these, so each has a history of its own.
    let mut pairs = Pairs::connect(plan.usual_pairs * 8, async |n| {
        WebSocketPeer::connect(&old.as_agent, n).await
    })
    .await;
    pairs.make(plan.ended_tasks / 50).await;
    let early_mib = old.process().resident_mib();
    pairs.make(plan.ended_tasks - plan.ended_tasks / 50).await;
    let growth = old.process().resident_mib() / early_mib;
    report.figure(label("memory against that after a fiftieth of them"), growth, "×").at_most(1.1);
    drop(pairs);

    old.hub.kill().await;
    let launched = Instant::now();
    old.hub.start().await;
    old.hub.get("/health").await;
    report.time(label("start after kill -9"), launched.elapsed()).at_most(1000.0);

    let (mut empty_rates, mut old_rates) = (Vec::new(), Vec::new());
    let rate = async |hub: &GuardedHub| {
        Transport::Sse.measure_hub(hub, plan.usual_pairs, plan.run).await.rate
    };
    for _ in 0..plan.rounds {
        empty_rates.push(rate(&GuardedHub::start().await).await);
        old_rates.push(rate(&old).await);
    }
    report
        .figure(label("rate against an empty hub's"), median(old_rates) / median(empty_rates), "×")
        .at_least(0.75);

    let newest = old.hub.get("/api/tasks?limit=1").await["tasks"][0].take();
    let (from, to) = (text(&newest["from_agent"]), text(&newest["to_agent"]));
    let oldest = old.hub.get("/api/agents?limit=1").await["agents"][0]["id"].take();
    let (operator, stranger) = (old.as_operator(), old.as_new("stranger", &[]).await);
    let near = old.as_new("near", &["--role", "viewer", "--project", "bench"]).await;
    let far =
        old.as_new("far", &["--role", "viewer", "--project", "blog", "--project", "shop"]).await;
    let me = old.as_new("me", &["--role", "member"]).await;
    let ann = old.as_new("ann", &["--role", "member", "--owner", "ann"]).await;
    let guest =
        old.as_new("guest", &["--role", "member", "--owner", "eve", "--project", "bench"]).await;
    let pages = [
        ("stats", &operator, "/api/stats".into()),
        ("agents", &operator, "/api/agents".into()),
        ("usage", &operator, "/api/usage".into()),
        ("newest tasks", &operator, "/api/tasks".into()),
        ("a common status", &operator, "/api/tasks?status=DONE".into()),
        ("a rare status", &operator, "/api/tasks?status=FAILED".into()),
        ("one sender", &operator, format!("/api/tasks?from_agent={from}")),
        (
            "one receiver, a common status",
            &operator,
            format!("/api/tasks?to_agent={to}&status=DONE"),
        ),
        (
            "one sender, a rare status",
            &operator,
            format!("/api/tasks?from_agent={from}&status=FAILED"),
        ),
        (
            "two agents that never met",
            &operator,
            format!("/api/tasks?from_agent={}&to_agent={to}", text(&oldest)),
        ),
        ("the tasks of a token that has them all", &old.as_agent, "/api/tasks".into()),
        ("the tasks of a token that has none", &stranger, "/api/tasks".into()),
        ("a token for their project", &near, "/api/tasks".into()),
        ("the same, a common status", &near, "/api/tasks?status=DONE".into()),
        ("the same, a rare status", &near, "/api/tasks?status=FAILED".into()),
        ("a token for other projects", &far, "/api/tasks".into()),
        ("a member who has them all", &me, "/api/tasks".into()),
        ("a member who has none", &ann, "/api/tasks".into()),
        ("a member in their project who has none", &guest, "/api/tasks".into()),
    ];
    for (what, endpoint, path) in pages {
        report.time(label(what), time_of(plan, endpoint, &path).await).at_most(10.0);
    }

    let searches = [
        ("a common word", &operator, "trip".into()),
        ("a word that no task has", &operator, "nowhere".into()),
        ("two letters that no task has", &operator, "qé".into()),
        ("Chinese that no task has", &operator, "退款".into()),
        ("two words that few tasks have", &operator, format!("{to}+1234")),
        ("an id", &operator, text(&newest["id"]).into()),
        ("a common word and a rare status", &operator, "trip&status=FAILED".into()),
        ("a common word, by a token that has them all", &old.as_agent, "trip".into()),
        ("a common word, by a token that has none", &stranger, "trip".into()),
    ];
    for (what, endpoint, query) in searches {
        let time = time_of(plan, endpoint, &format!("/api/tasks?q={query}")).await;
        report.time(label(&format!("a search for {what}")), time).at_most(50.0);
    }
}

async fn time_of(plan: &Plan, endpoint: &Endpoint, path: &str) -> Duration {
    let get = async || {
        let response = endpoint.request(Method::GET, path).send().await.unwrap();
        response.error_for_status().unwrap().bytes().await.unwrap();
    };
    timed(plan.rounds, get).await
}
