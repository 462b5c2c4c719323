//! Desktop notifications.

use std::time::Duration;

use notify_rust::Notification;
use tokio::sync::mpsc;
use tokio_stream::{StreamExt, wrappers::ReceiverStream};

/// Notices that come within this time are shown as one, if there are more than a few.
const BURST: Duration = Duration::from_millis(500);
const FEW: usize = 3;
/// While the desktop does not answer, further notices are dropped.
const QUEUE: usize = 1_000;
const BODY_CHARS: usize = 200;

#[derive(Debug, PartialEq)]
pub(crate) struct Notice {
    pub(crate) summary: String,
    pub(crate) body: String,
}

#[derive(Clone)]
pub(crate) struct Desktop(Option<mpsc::Sender<Notice>>);

impl Desktop {
    pub(crate) fn new(is_on: bool) -> Self {
        Self(is_on.then(|| {
            let (sender, notices) = mpsc::channel(QUEUE);
            tokio::spawn(deliver(notices));
            sender
        }))
    }

    pub(crate) fn show(&self, notice: Notice) {
        if let Some(Err(error)) = self.0.as_ref().map(|queue| queue.try_send(notice)) {
            tracing::debug!("a notification is dropped: {error}");
        }
    }
}

async fn deliver(notices: mpsc::Receiver<Notice>) {
    // Only an application can notify there. With none named, the library opens a dialog to ask for one.
    #[cfg(target_os = "macos")]
    if let Err(error) = notify_rust::set_application("com.apple.Terminal") {
        tracing::debug!("cannot notify in Terminal's name: {error}");
    }
    let mut bursts = std::pin::pin!(ReceiverStream::new(notices).chunks_timeout(QUEUE, BURST));
    while let Some(mut burst) = bursts.next().await {
        if burst.len() > FEW {
            let summary = format!("{} things have happened", burst.len());
            burst = vec![Notice {
                summary,
                body: "`agent-bridge status` shows what needs you.".into(),
            }];
        }
        for notice in burst {
            // A server has no desktop, which is no fault.
            if let Ok(Err(error)) = tokio::task::spawn_blocking(move || send(&notice)).await {
                tracing::debug!("cannot show a notification: {error}");
            }
        }
    }
}

fn send(Notice { summary, body }: &Notice) -> notify_rust::error::Result<()> {
    let body = bridge_text::escape_controls(bridge_text::prefix(body, BODY_CHARS));
    // A freedesktop.org notification's body is markup, with links and images.
    let is_markup = cfg!(all(unix, not(target_os = "macos")));
    let body = if is_markup { bridge_text::escape_markup(&body) } else { body.to_string() };
    Notification::new().appname("Agent Bridge").summary(summary).body(&body).show().map(drop)
}
