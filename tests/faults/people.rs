//! The people. They act on the webhook's alerts and look at no list, so a task whose alert is lost never ends.

use std::{collections::HashSet, sync::Arc};

use axum::{Json, Router, http::HeaderMap, routing::post};
use bridge_checker::history::{Intent, question_number};
use bridge_protocol::{Alert, AlertKind, HUB_OWNER};
use bridge_test_support::{Balancing, Relay, client::Endpoint};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::mpsc, task::JoinSet};

use crate::{rest, shared::Shared};

pub(crate) struct Webhook {
    pub(crate) url: String,
    /// Each with its `webhook-id`.
    alerts: mpsc::UnboundedReceiver<(String, Alert)>,
}

impl Webhook {
    pub(crate) async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, (sender, alerts)) =
            (format!("http://{}", listener.local_addr().unwrap()), mpsc::unbounded_channel());
        let receive = async move |headers: HeaderMap, Json(alert): Json<Alert>| {
            // The run may be over.
            let _ = sender.send((headers["webhook-id"].to_str().unwrap().into(), alert));
        };
        tokio::spawn(axum::serve(listener, Router::new().route("/", post(receive))).into_future());
        Self { url, alerts }
    }
}

/// Accepts every task, and answers every approval, as the owner of its agent.
pub(crate) async fn attend(shared: Arc<Shared>, mut webhook: Webhook, hub_ports: Vec<u16>) {
    let relay = Relay::balancing(hub_ports, Balancing::RoundRobin).await;
    let hub = Endpoint::without_keep_alive(relay.port);
    let (mut known, mut answers) = (HashSet::new(), JoinSet::new());
    while let Some((id, Alert { kind, data, .. })) = webhook.alerts.recv().await {
        let Some(task) = data.task_id.filter(|_| known.insert(id)) else { continue };
        shared.history().alerts.push((task, kind));
        let (intent, update) = match kind {
            AlertKind::Acceptance => (Intent::Accept(task), json!({"accept": "once"})),
            AlertKind::Approval => {
                let question = json!(data.question_id);
                let intent = Intent::Answer(task, question_number(&question));
                (intent, json!({"question_id": question, "decision": "approve"}))
            }
            AlertKind::Question | AlertKind::Stalled | AlertKind::Attention => continue,
        };
        let is_ours = data.owner.as_deref() == Some(HUB_OWNER);
        let token = if is_ours { &shared.tokens.operator } else { &shared.tokens.ann };
        let (hub, key) =
            (hub.clone().with_token(Some(token.clone())), format!("person/{}", known.len()));
        answers.spawn(write(shared.clone(), hub, key, intent, update));
        while let Some(answered) = answers.try_join_next() {
            answered.unwrap();
        }
    }
}

async fn write(shared: Arc<Shared>, hub: Endpoint, key: String, intent: Intent, mut update: Value) {
    (update["note"], update["idempotency_key"]) = (key.as_str().into(), key.as_str().into());
    let (index, path) =
        (shared.begin_write(None, key, intent), format!("tasks/{}", intent.task().unwrap()));
    let answer = rest::request(&hub, Method::PATCH, &path, &update.to_string()).await;
    // The task may have been cancelled, or its run cut off, since the alert.
    if let Some(refusal) = answer.as_ref().err().filter(|it| it["kind"] != "conflict") {
        shared.history().anomalies.push(format!("a person's {update} got {refusal}"));
    }
    shared.end_write(index, answer.ok().map(|task| task.parse().unwrap()).as_ref());
}
