//! Tells a webhook when something needs a person. An alert is stored with the change that causes
//! it and delivered from the store, so it outlasts a restart and no write ever waits for it.
//!
//! Requests are signed and retried as <https://www.standardwebhooks.com> describes.

use std::{path::Path, time::Duration};

use anyhow::Context;
use backon::{BackoffBuilder, ExponentialBuilder};
use base64::{Engine, prelude::BASE64_STANDARD};
use bridge_core::Command;
use bridge_protocol::{Alert, Error};
use futures_util::{StreamExt, stream};
use hmac::{Hmac, Mac};
use parking_lot::Mutex;
use reqwest::{
    StatusCode,
    header::{CONTENT_TYPE, RETRY_AFTER},
};
use sha2::Sha256;
use tokio::time::Instant;
use url::Url;
use uuid::Uuid;

use crate::{WebhookConfig, data_dir, hub::Hub, store::Store, to_json};

const SECRET_PREFIX: &str = "whsec_";
const SECRET_FACT: &str = "webhook_secret";
/// How often a replica checks whether it has become the leader.
const LEADER_CHECK_PERIOD: Duration = Duration::from_secs(1);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);
const FIRST_RETRY: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(5 * 60);
/// An alert that is still undelivered at this age is dropped.
const MAX_ALERT_AGE: Duration = Duration::from_secs(3 * 24 * 60 * 60);
/// A longer `Retry-After` is cut to this, so that a mistaken value cannot outlast the alerts.
const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 60 * 60);
const ALERTS_PER_ROUND: usize = 100;
const CONCURRENT_REQUESTS: usize = 8;

pub(crate) struct Webhook {
    url: Url,
    signer: Hmac<Sha256>,
    http: reqwest::Client,
    receiver: Mutex<Receiver>,
}

/// What the receiver has asked of the hub, which holds for all alerts.
#[derive(Clone, Copy, Default)]
struct Receiver {
    /// The end of the pause that the receiver asked for with `Retry-After`.
    paused_until: Option<Instant>,
    /// The receiver answered 410, and wants no more alerts.
    is_gone: bool,
}

impl Webhook {
    pub(crate) fn new(
        config: &WebhookConfig,
        store: &Store,
        data_dir: &Path,
    ) -> anyhow::Result<Self> {
        let secret = config.secret.clone().map_or_else(|| own_secret(store, data_dir), Ok)?;
        let key = match secret.trim().strip_prefix(SECRET_PREFIX) {
            Some(encoded) => BASE64_STANDARD
                .decode(encoded)
                .context("BRIDGE_WEBHOOK_SECRET starts with whsec_, so the rest must be base64")?,
            None => secret.into_bytes(),
        };
        let http = reqwest::Client::builder()
            .timeout(REQUEST_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none())
            .build()?;
        let signer = Hmac::new_from_slice(&key)?;
        Ok(Self { url: config.url.clone(), signer, http, receiver: Mutex::default() })
    }

    /// Delivers alerts for as long as the hub runs. Among replicas, only the leader does.
    pub(crate) async fn run(&self, hub: &Hub) {
        let schedule = ExponentialBuilder::new()
            .with_min_delay(FIRST_RETRY)
            .with_max_delay(LONGEST_RETRY)
            .with_jitter()
            .without_max_times();
        let (mut delays, mut after) = (schedule.build(), 0);
        loop {
            while !hub.writer.is_leader() {
                tokio::time::sleep(LEADER_CHECK_PERIOD).await;
            }
            let paused_until = self.receiver.lock().paused_until;
            if let Some(end) = paused_until {
                tokio::time::sleep_until(end).await;
            }
            match self.round(hub, &mut after).await {
                Ok(Round::Empty) => hub.publisher.alerts.notified().await,
                Ok(Round::Settled) => delays = schedule.build(),
                // A new alert cuts short the delay that older alerts have built up.
                Ok(Round::Failed) | Err(_) => {
                    let delay = delays.next().unwrap_or(LONGEST_RETRY).saturating_sub(FIRST_RETRY);
                    tokio::time::sleep(FIRST_RETRY).await;
                    tokio::select! {
                        () = tokio::time::sleep(delay) => {}
                        () = hub.publisher.alerts.notified() => {}
                    }
                }
            }
        }
    }

    /// Tries to deliver the next few alerts. A full round moves `after` on, so that alerts which
    /// keep failing hold up no later alerts.
    async fn round(&self, hub: &Hub, after: &mut i64) -> Result<Round, Error> {
        let start = std::mem::take(after);
        let mut alerts = hub.readers.read(move |db| db.alerts(start, ALERTS_PER_ROUND)).await?;
        if alerts.is_empty() && start > 0 {
            alerts = hub.readers.read(|db| db.alerts(0, ALERTS_PER_ROUND)).await?;
        }
        if let Some((seq, _)) = alerts.get(ALERTS_PER_ROUND - 1) {
            *after = *seq;
        }
        if alerts.is_empty() {
            return Ok(Round::Empty);
        }
        let count = alerts.len();
        let deliveries = stream::iter(alerts)
            .map(async |(seq, alert)| self.deliver(seq, &alert).await.then_some(seq))
            .buffer_unordered(CONCURRENT_REQUESTS);
        let settled: Vec<_> = deliveries.filter_map(std::future::ready).collect().await;
        let round = if settled.len() == count { Round::Settled } else { Round::Failed };
        hub.writer.submit_own(Command::SettleAlerts(settled)).await?;
        Ok(round)
    }

    /// Returns whether the alert is settled, which means delivered or given up.
    async fn deliver(&self, seq: i64, alert: &Alert) -> bool {
        let Receiver { paused_until, is_gone } = *self.receiver.lock();
        if is_gone {
            return true;
        }
        if paused_until.is_some_and(|end| Instant::now() < end) {
            return false;
        }
        // The URL is left out of the log: for many services it is the secret.
        let failure = match self.signed_request(seq, alert).send().await {
            Ok(response) if response.status().is_success() => return true,
            Ok(response) if response.status() == StatusCode::GONE => {
                tracing::warn!("the webhook answered 410 Gone, so it gets no more until a restart");
                self.receiver.lock().is_gone = true;
                return true;
            }
            Ok(response) => {
                let pause = response.headers().get(RETRY_AFTER);
                let pause = pause.and_then(|it| bridge_llm::retry_after(it.to_str().ok()?));
                let end = pause.map(|pause| Instant::now() + pause.min(LONGEST_PAUSE));
                let mut receiver = self.receiver.lock();
                receiver.paused_until = receiver.paused_until.max(end);
                response.status().to_string()
            }
            Err(error) => format!("{:#}", anyhow::Error::from(error.without_url())),
        };
        let will_retry = crate::now() < alert.timestamp + MAX_ALERT_AGE;
        let task = alert.data.task_id.map(tracing::field::display);
        tracing::warn!(
            task,
            will_retry,
            "the webhook did not take a {} alert: {failure}",
            alert.kind
        );
        !will_retry
    }

    fn signed_request(&self, seq: i64, alert: &Alert) -> reqwest::RequestBuilder {
        let id = format!("msg_{}_{seq}", alert.timestamp.timestamp_millis());
        let (timestamp, body) = (crate::now().timestamp(), to_json(alert));
        let signature =
            self.signer.clone().chain_update(format!("{id}.{timestamp}.{body}")).finalize();
        self.http
            .post(self.url.clone())
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", timestamp)
            .header(
                "webhook-signature",
                format!("v1,{}", BASE64_STANDARD.encode(signature.into_bytes())),
            )
            .body(body)
    }
}

enum Round {
    Empty,
    Settled,
    Failed,
}

/// Reads or makes the hub's own signing secret. The secret is kept in the store, so that all
/// replicas sign alike, and in a file for people to read.
fn own_secret(store: &Store, dir: &Path) -> anyhow::Result<String> {
    let key = [Uuid::new_v4().into_bytes(), Uuid::new_v4().into_bytes()].concat();
    store.add_fact(SECRET_FACT, &format!("{SECRET_PREFIX}{}", BASE64_STANDARD.encode(key)))?;
    let secret = store.fact(SECRET_FACT)?.context("the webhook's secret has vanished")?;
    bridge_disk::write_private(&dir.join("webhook-secret"), format!("{secret}\n"))
        .with_context(|| data_dir::unusable(dir))?;
    Ok(secret)
}
