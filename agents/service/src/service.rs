//! Starts the parts of the service, and stops them in order.

use std::{collections::BTreeMap, fs::File, sync::Arc, time::Duration};

use anyhow::{Result, bail};
use bridge_client::Rest;
use bridge_worker::Pool;
use futures_util::future::OptionFuture;
use parking_lot::Mutex;
use tokio::{sync::mpsc, task::LocalSet, time::sleep};
use tokio_util::sync::CancellationToken;

use crate::{
    control::{self, Controls},
    desktop::Desktop,
    home::Home,
    hub::{self, HubConfig},
    news,
    report::{HubState, Report},
    workers::{Configure, Shared, Workers},
};

/// A command that looks whether the service has stopped holds the lock for a moment.
const LOCK_TRIES: u32 = 10;
const LOCK_RETRY: Duration = Duration::from_millis(50);

pub struct Config {
    pub home: Home,
    /// `None` if the machine has joined another hub.
    pub hub: Option<HubConfig>,
    /// The hub's routes, wherever it is.
    pub rest: Rest,
    pub configure: Configure,
    /// How many runs there may be at once, in all projects together.
    pub max_runs: usize,
    pub notifies: bool,
}

/// Runs until `shutdown`, or until a command asks it to stop.
pub async fn run(config: Config, shutdown: impl Future<Output = ()>) -> Result<()> {
    let Config { home, hub, rest, configure, max_runs, notifies } = config;
    let _lock = lock(&home).await?;
    let report = Arc::new(Mutex::new(Report {
        version: env!("CARGO_PKG_VERSION").into(),
        pid: std::process::id(),
        max_runs,
        hub: if hub.is_some() { HubState::Starting } else { HubState::Joined },
        projects: BTreeMap::new(),
    }));
    let ((reloads, mut requested), stop) = (mpsc::channel(1), CancellationToken::new());
    let controls = Controls { report: report.clone(), reloads, stop: stop.clone() };
    let _control = control::serve(&home, controls).await?;
    tracing::info!("the service has started");

    let (desktop, hub_stops) = (Desktop::new(notifies), CancellationToken::new());
    let keep_hub = hub.map(|it| hub::keep(it, report.clone(), desktop.clone(), hub_stops.clone()));
    let slots = Arc::new(Pool::new(max_runs));
    let shared = Shared { home: home.clone(), configure, slots, report, desktop: desktop.clone() };
    let keep_workers = async {
        // The workers report to the hub as they stop.
        let (_then_the_hub, mut workers) = (hub_stops.drop_guard_ref(), Workers::new(shared));
        let mut shutdown = std::pin::pin!(shutdown);
        let mut done = None;
        loop {
            workers.reconcile(home.projects()).await;
            drop(done);
            tokio::select! {
                request = requested.recv() => done = request,
                () = &mut shutdown => break,
                () = stop.cancelled() => break,
            }
        }
        workers.reconcile(Vec::new()).await;
    };
    let tell_news = notifies.then(|| hub_stops.run_until_cancelled(news::tell(&rest, &desktop)));
    let workers_thread = LocalSet::new();
    tokio::join!(
        OptionFuture::from(keep_hub),
        workers_thread.run_until(keep_workers),
        OptionFuture::from(tell_news)
    );
    tracing::info!("the service has stopped");
    Ok(())
}

async fn lock(home: &Home) -> Result<File> {
    for _ in 0..LOCK_TRIES {
        if let Some(lock) = home.try_lock()? {
            return Ok(lock);
        }
        sleep(LOCK_RETRY).await;
    }
    bail!("the service is running already; `agent-bridge down` stops it")
}
