//! The windows of one gateway, and all that can be done with them.

use std::{
    collections::HashMap,
    fs::{self, File},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use bridge_protocol::Error;
use parking_lot::Mutex;
use tokio::sync::{broadcast, watch};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{
    Change, Channel, Delivery, Event, EventKind, Key, Launch, Summary, Tmux,
    roots::Roots,
    router::Router,
    service::Service,
    tmux::Listed,
    window::{Order, Runner, Site, Window},
};

const WINDOWS: usize = 100;
/// How often tmux is asked which panes have printed something.
const PANE_POLL_PERIOD: Duration = Duration::from_millis(500);

pub struct Config {
    /// Its own part of the data directory.
    pub dir: PathBuf,
    pub roots: Vec<PathBuf>,
    pub tmux: Tmux,
    /// `agent-bridge-proxy`, and the text of the settings file that it is to read in a window.
    pub proxy: PathBuf,
    pub proxy_settings: String,
    pub chats: Vec<Service>,
}

/// Dropping it leaves the windows alive in tmux. A `window` is an id or a name.
pub struct Gateway {
    pub(crate) site: Arc<Site>,
    pub(crate) chats: Vec<Service>,
    roots: Roots,
    /// Oldest first.
    windows: Arc<Mutex<Vec<Arc<Window>>>>,
    /// Held from checking a new window's name until it is listed.
    launching: tokio::sync::Mutex<()>,
    stop: DropGuard,
    _lock: File,
}

impl Gateway {
    /// Takes up the windows and bindings that an earlier gateway left.
    pub async fn open(config: Config) -> anyhow::Result<Self> {
        let Config { dir, roots, tmux, proxy, proxy_settings, chats } = config;
        which::which("tmux").ok().context(
            "the gateway needs tmux 3.2 or later; install it, as with `apt install tmux` or `brew install tmux`",
        )?;
        let roots = Roots::new(&roots)?;
        let _lock = lock(&dir).with_context(|| format!("cannot use {}", dir.display()))?;
        let router = Router::load(dir.join("state.json"), &chats)?;
        let (pane_sender, panes) = watch::channel(tmux.list().await?);
        let site = Arc::new(Site { dir, proxy, tmux: tmux.into(), router, panes });
        bridge_disk::write_private(&site.proxy_settings(), proxy_settings)?;

        let mut found = Vec::new();
        for entry in fs::read_dir(site.dir.join("windows"))? {
            found.extend(Window::load(&site, entry?.path()).await?);
        }
        found.sort_by_key(|runner| runner.window.identity.created_at);
        let (windows, launching) = Default::default();
        let stop = CancellationToken::new().drop_guard();
        let gateway = Self { site, chats, roots, windows, launching, stop, _lock };
        found.into_iter().for_each(|runner| gateway.adopt(runner));
        gateway.spawn(poll_panes(gateway.site.tmux.clone(), gateway.windows.clone(), pane_sender));
        Ok(gateway)
    }

    pub(crate) async fn create(&self, mut launch: Launch) -> Result<Summary, Error> {
        launch.cwd = self.roots.resolve(&launch.cwd)?;
        let _launching = self.launching.lock().await;
        if self.windows.lock().len() >= WINDOWS {
            return Err(Error::limit(format!("There are {WINDOWS} windows. Close one first.")));
        }
        if let Some(name) = launch.name.as_ref().filter(|name| self.find(name).is_ok()) {
            return Err(Error::conflict(format!("A window has the name {name} already.")));
        }
        let runner = Window::launch(&self.site, launch).await?;
        let window = runner.window.clone();
        self.site.router.publish(&window.identity, EventKind::Window { change: Change::Created });
        self.adopt(runner);
        Ok(window.summary())
    }

    pub(crate) fn list(&self) -> Vec<Summary> {
        self.windows.lock().iter().map(|window| window.summary()).collect()
    }

    pub(crate) fn show(&self, window: &str) -> Result<Summary, Error> {
        Ok(self.find(window)?.summary())
    }

    pub(crate) async fn kill(&self, window: &str) -> Result<(), Error> {
        self.find(window)?.order(Order::Kill).await
    }

    pub(crate) async fn send_text(&self, window: &str, text: &str) -> Result<Delivery, Error> {
        let prompt = text.parse()?;
        self.find(window)?.order(|reply| Order::Say(prompt, reply)).await
    }

    /// While a dialog shows, any key but Escape needs its id.
    pub(crate) async fn send_key(
        &self,
        window: &str,
        key: Key,
        dialog: Option<String>,
    ) -> Result<(), Error> {
        self.find(window)?.order(|reply| Order::Press(key, dialog, reply)).await
    }

    /// Options count from 1.
    pub(crate) async fn answer(
        &self,
        window: &str,
        dialog: String,
        option: usize,
    ) -> Result<(), Error> {
        self.find(window)?.order(|reply| Order::Answer(dialog, option, reply)).await
    }

    pub(crate) async fn screen(&self, window: &str) -> Result<String, Error> {
        Ok(self.find(window)?.pane.capture().await?.text.trim_end().into())
    }

    /// The channel is told the window's status at once, so that it sees a dialog that is open.
    pub(crate) fn bind(&self, channel: &Channel, window: &str) -> Result<Summary, Error> {
        let window = self.find(window)?;
        self.site.router.bind(channel, &window.identity.id)?;
        let summary = window.summary();
        let kind = EventKind::Status { status: summary.status, dialog: summary.dialog.clone() };
        let event = Event { window: window.identity.id.clone(), kind };
        self.site.router.tell(channel, &window.identity, event.into());
        Ok(summary)
    }

    pub(crate) fn unbind(&self, channel: &Channel) -> Result<(), Error> {
        self.site.router.unbind(channel)
    }

    /// The events of all windows, from now on.
    pub(crate) fn events(&self) -> broadcast::Receiver<Arc<Event>> {
        self.site.router.subscribe()
    }

    /// Runs until its end, or the gateway's.
    pub(crate) fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.stop.token().clone().run_until_cancelled_owned(work));
    }

    fn find(&self, wanted: &str) -> Result<Arc<Window>, Error> {
        let found = self.windows.lock().iter().find(|it| it.identity.is_called(wanted)).cloned();
        found.ok_or_else(|| {
            let wanted = bridge_text::shorten(wanted, 100);
            Error::agent_not_found(format!("There is no window {wanted}. It may have ended."))
        })
    }

    fn adopt(&self, runner: Runner) {
        let (windows, window) = (self.windows.clone(), runner.window.clone());
        windows.lock().push(window.clone());
        self.spawn(runner.run(move || windows.lock().retain(|it| !Arc::ptr_eq(it, &window))));
    }
}

/// One look at all panes costs as much as a capture of one, and spares that of each that is quiet.
async fn poll_panes(
    tmux: Arc<Tmux>,
    windows: Arc<Mutex<Vec<Arc<Window>>>>,
    panes: watch::Sender<HashMap<String, Listed>>,
) {
    let mut has_failed = false;
    loop {
        tokio::time::sleep(PANE_POLL_PERIOD).await;
        if windows.lock().is_empty() {
            continue;
        }
        let listed = tmux.list().await.map(|listed| panes.send_replace(listed));
        if let (Err(error), false) = (&listed, has_failed) {
            tracing::warn!("{error}");
        }
        has_failed = listed.is_err();
    }
}

fn lock(dir: &std::path::Path) -> anyhow::Result<File> {
    bridge_disk::create_private_dir(&dir.join("windows"))?;
    bridge_disk::try_lock(&dir.join("lock"))?.context("another gateway is using it already")
}
