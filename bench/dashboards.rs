//! What ten open dashboards cost the agents, when one of them has stopped reading.

use std::time::Duration;

use bridge_test_support::client::{Endpoint, WebSocket};
use reqwest::Method;
use tokio::task::JoinSet;

use crate::{
    guarded_hub::GuardedHub,
    plan::Plan,
    report::{Report, median},
    subject::Transport,
};

const READING_DASHBOARDS: usize = 9;
/// How often the page asks for the counts while things change.
const STATS_PERIOD: Duration = Duration::from_millis(500);

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    let (mut alone, mut watched) = (Vec::new(), Vec::new());
    let rate = async |hub: &GuardedHub| {
        Transport::Sse.measure_hub(hub, plan.usual_pairs, plan.run).await.rate
    };
    for _ in 0..plan.rounds {
        alone.push(rate(&GuardedHub::start().await).await);

        let hub = GuardedHub::start().await;
        let endpoint = hub.as_operator();
        let _stalled = WebSocket::open(&endpoint, "/ws").await.unwrap();
        let mut dashboards = JoinSet::new();
        for _ in 0..READING_DASHBOARDS {
            let mut socket = WebSocket::with_read_buffer(&endpoint, "/ws", 64 << 10).await.unwrap();
            assert!(socket.receive().await.unwrap().contains("snapshot"));
            dashboards.spawn(read_changes(socket));
            dashboards.spawn(poll_stats(endpoint.clone()));
        }
        watched.push(rate(&hub).await);
        assert!(dashboards.try_join_next().is_none(), "a dashboard was cut off or fell behind");
        dashboards.shutdown().await;
    }
    let ratio = median(watched) / median(alone);
    report.figure("rate with ten dashboards, one stalled, against none", ratio, "×").at_least(0.8);
}

async fn read_changes(mut socket: WebSocket) {
    loop {
        // A second snapshot would mean that the dashboard was spared some of the changes.
        assert!(!socket.receive().await.unwrap().starts_with(r#"{"type":"snapshot""#));
    }
}

async fn poll_stats(endpoint: Endpoint) {
    loop {
        endpoint
            .request(Method::GET, "/api/stats")
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap();
        tokio::time::sleep(STATS_PERIOD).await;
    }
}
