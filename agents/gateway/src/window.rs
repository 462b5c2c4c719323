//! One agent CLI in tmux. Only the window's driver reads the screen and types, one order at a time. Its
//! monitor reads what the CLI writes to files.

mod driver;
mod input;
mod launch;
mod monitor;
mod tail;

use std::{
    collections::{HashMap, VecDeque},
    fs,
    path::PathBuf,
    sync::Arc,
};

use bridge_protocol::Error;
use bridge_providers::gateway::{Status, WindowFiles};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, watch};

pub(crate) use self::driver::Order;
pub use self::{driver::Delivery, input::Key, launch::Launch};
use self::{
    driver::{Driver, Reply},
    input::Prompt,
    monitor::{Monitor, ReadPosition},
};
use crate::{
    Change, Channel, Dialog, EventKind, Identity, Tmux,
    router::Router,
    saved::Saved,
    tmux::{self, Listed, Pane},
};

const RECORD: &str = "window.json";
const HOOK_LOG: &str = "hooks.jsonl";
/// Further callers wait until the driver has taken an order.
const QUEUED_ORDERS: usize = 16;

/// What all windows of a gateway share.
pub(crate) struct Site {
    pub(crate) dir: PathBuf,
    pub(crate) proxy: PathBuf,
    pub(crate) tmux: Arc<Tmux>,
    pub(crate) router: Router,
    pub(crate) panes: watch::Receiver<HashMap<String, Listed>>,
}

/// A window as it is now.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    #[serde(flatten)]
    pub identity: Identity,
    pub status: Status,
    pub dialog: Option<Dialog>,
    /// The CLI's own id for the conversation, by which that can be resumed.
    pub conversation: Option<String>,
    pub channels: Vec<Channel>,
}

pub(crate) struct Window {
    pub(crate) identity: Identity,
    pub(crate) pane: Pane,
    site: Arc<Site>,
    dir: PathBuf,
    record: Saved<Record>,
    shown: Mutex<Shown>,
    orders: mpsc::Sender<Order>,
}

/// What the window's listeners were last told of its screen.
#[derive(Clone, PartialEq)]
struct Shown {
    status: Status,
    dialog: Option<Dialog>,
}

/// A window whose driver and monitor are ready to run.
pub(crate) struct Runner {
    pub(crate) window: Arc<Window>,
    driver: Driver,
}

/// What is kept on disk, so that the next gateway can take the window up.
#[derive(Clone, Serialize, Deserialize)]
struct Record {
    identity: Identity,
    /// The socket of the tmux server that the window runs in.
    socket: PathBuf,
    /// The texts to type once the agent is idle.
    waiting: VecDeque<Prompt>,
    /// The start of the text that is being typed.
    typing: Option<String>,
    /// Every chat has been sent all that comes before this position.
    #[serde(rename = "place")]
    position: ReadPosition,
}

impl Site {
    pub(crate) fn proxy_settings(&self) -> PathBuf {
        self.dir.join("proxy.env")
    }
}

impl Window {
    /// Takes up a window that an earlier gateway left. A window whose pane is gone is loaded too,
    /// so that its last output is delivered.
    pub(crate) async fn load(site: &Arc<Site>, dir: PathBuf) -> anyhow::Result<Option<Runner>> {
        if !dir.is_dir() {
            return Ok(None);
        }
        let Some(record) = Saved::<Record>::load(dir.join(RECORD))? else { return Ok(None) };
        let Record { identity, socket, .. } = record.get().clone();
        let pane = site.panes.borrow().get(&identity.id).map(|it| it.pane.clone());
        if pane.is_none()
            && Tmux::new(socket.clone(), Vec::new()).list().await?.contains_key(&identity.id)
        {
            let (name, socket) = (identity.name, socket.display());
            anyhow::bail!(
                "the window {name} runs in another tmux; set GATEWAY_TMUX_SOCKET to {socket}"
            );
        }
        Ok(Some(Self::assemble(site, dir, record, pane.unwrap_or_default())?))
    }

    pub(crate) fn summary(&self) -> Summary {
        let Shown { status, dialog } = self.shown.lock().clone();
        Summary {
            identity: self.identity.clone(),
            status,
            dialog,
            conversation: self.record.get().position.conversation.clone(),
            channels: self.site.router.channels_of(&self.identity.id),
        }
    }

    /// Gives the driver an order. Once queued, the order is carried out even if the caller leaves.
    pub(crate) async fn order<T>(&self, order: impl FnOnce(Reply<T>) -> Order) -> Result<T, Error> {
        let (reply, outcome) = tokio::sync::oneshot::channel();
        // If the driver has stopped, `reply` is dropped, and that is reported below.
        let _ = self.orders.send(order(reply)).await;
        outcome.await.unwrap_or_else(|_| Err(tmux::ended(&self.identity.id)))
    }

    fn assemble(
        site: &Arc<Site>,
        dir: PathBuf,
        record: Saved<Record>,
        pane: String,
    ) -> std::io::Result<Runner> {
        let identity = record.get().identity.clone();
        let files = WindowFiles::create(&dir)?;
        let pane = Pane::new(site.tmux.clone(), pane, identity.id.clone());
        let shown = Mutex::new(Shown { status: Status::Starting, dialog: None });
        let (orders, queue) = mpsc::channel(QUEUED_ORDERS);
        let window =
            Arc::new(Self { identity, pane, site: site.clone(), dir, record, shown, orders });
        Ok(Runner { driver: Driver::new(window.clone(), files, queue), window })
    }

    fn publish(&self, kind: EventKind) {
        self.site.router.publish(&self.identity, kind);
    }

    /// Waits until every chat has been sent all that was published.
    async fn delivered(&self) {
        self.site.router.delivered(&self.identity.id).await;
    }
}

impl Runner {
    /// Runs the window to its end, and then delivers its last output and removes its files. `unlist` is
    /// called as soon as the pane is gone.
    pub(crate) async fn run(self, unlist: impl FnOnce()) {
        let Self { window, driver } = self;
        let mut monitor = Monitor::new(window.clone());
        tokio::select! {
            () = driver.run() => unlist(),
            () = monitor.run() => {}
        }
        monitor.catch_up().await;
        window.publish(EventKind::Window { change: Change::Ended });
        window.delivered().await;
        window.site.router.forget(&window.identity.id);
        if let Err(error) = fs::remove_dir_all(&window.dir) {
            tracing::warn!("cannot remove {}: {error}", window.dir.display());
        }
    }
}
