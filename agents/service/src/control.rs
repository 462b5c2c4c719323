//! How a command talks to the running service: HTTP on loopback, at an address that holds a secret and that
//! only the service's user can read.

use std::{io, net::Ipv4Addr, time::Duration};

use anyhow::{Context, Result};
use axum::{
    Json, Router,
    extract::State,
    routing::{get, post},
};
use serde::{Deserialize, Serialize};
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use uuid::Uuid;

use crate::{
    home::{self, Home},
    inspection::{self, Inspection},
    report::{Report, SharedReport},
};

/// A request may wait for workers to stop, or for a slow CLI.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const STOP_POLL: Duration = Duration::from_millis(25);

#[derive(Serialize, Deserialize)]
struct Access {
    url: String,
}

/// What a request can reach of the service.
#[derive(Clone)]
pub(crate) struct Controls {
    pub(crate) report: SharedReport,
    /// Asks for the projects to be read again. The sender is dropped when that is done.
    pub(crate) reloads: mpsc::Sender<oneshot::Sender<()>>,
    pub(crate) stop: CancellationToken,
}

/// The running service, as a command sees it.
pub struct Remote {
    home: Home,
    url: String,
    http: reqwest::Client,
    /// The report from when the service was found.
    pub report: Report,
}

pub(crate) async fn serve(
    home: &Home,
    controls: Controls,
) -> Result<AbortOnDropHandle<io::Result<()>>> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let secret = format!("/{}", Uuid::new_v4().simple());
    let routes = Router::new()
        .route("/report", get(async |State(it): State<Controls>| Json(it.report.lock().clone())))
        .route("/reload", post(reload))
        .route("/inspect", post(async |Json(programs)| Json(inspection::inspect(programs).await)))
        .route("/stop", post(async |State(it): State<Controls>| it.stop.cancel()));
    let url = format!("http://{}{secret}", listener.local_addr()?);
    home::write(&home.access_path(), &Access { url })?;
    let server = axum::serve(listener, Router::new().nest(&secret, routes).with_state(controls));
    Ok(AbortOnDropHandle::new(tokio::spawn(server.into_future())))
}

async fn reload(State(controls): State<Controls>) {
    let (done, finished) = oneshot::channel();
    if controls.reloads.send(done).await.is_ok() {
        // This ends when the sender is dropped, which is the signal.
        let _ = finished.await;
    }
}

impl Remote {
    /// `None` if no service is running.
    pub async fn find(home: &Home) -> Result<Option<Self>> {
        let Some(Access { url }) = home::read(&home.access_path())? else { return Ok(None) };
        let client = reqwest::Client::builder().tls_certs_only([]).no_proxy();
        let http = client.timeout(REQUEST_TIMEOUT).build()?;
        // A service that was killed has left its address behind.
        let report = async { http.get(format!("{url}/report")).send().await?.json().await };
        Ok(report.await.ok().map(|report| Self { home: home.clone(), url, http, report }))
    }

    /// Returns once the workers of removed projects have stopped, and those of added ones are starting.
    pub async fn reload(&self) -> Result<()> {
        self.http.post(format!("{}/reload", self.url)).send().await.map(drop).map_err(unanswered)
    }

    pub async fn inspect(&self, programs: &[String]) -> Result<Inspection> {
        let request = self.http.post(format!("{}/inspect", self.url)).json(programs);
        async { request.send().await?.json().await }.await.map_err(unanswered)
    }

    /// Returns once the service has let go of its hub and its workers' journals.
    pub async fn stop(self) -> Result<()> {
        // A service that stops at once may not have answered.
        let _ = self.http.post(format!("{}/stop", self.url)).send().await;
        let has_stopped = async {
            while self.home.try_lock()?.is_none() {
                sleep(STOP_POLL).await;
            }
            Ok(())
        };
        let pid = self.report.pid;
        timeout(REQUEST_TIMEOUT, has_stopped)
            .await
            .with_context(|| format!("the service does not stop; end process {pid}"))?
    }
}

/// The address holds the secret.
fn unanswered(error: reqwest::Error) -> anyhow::Error {
    anyhow::Error::from(error.without_url()).context("the service does not answer")
}
