//! A holder in an idle conversation. It fetches its inbox only when its proxy wakes it, so a task whose wake is lost
//! never ends.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use serde_json::json;
use tokio::{io::AsyncReadExt, net::UnixListener, sync::Notify, time::timeout};

use crate::{client::Client, holder};

/// How often a sleeper checks that it still has a proxy.
const POLL: Duration = Duration::from_millis(200);

/// `inbox` stands for Claude Code's socket.
pub(crate) async fn sleep_and_hold(mut client: Client, inbox: UnixListener) {
    let (woken, shared) = (Arc::new(Notify::new()), client.shared.clone());
    let listen = async {
        loop {
            let (mut wake, mut line) = (inbox.accept().await.unwrap().0, String::new());
            if wake.read_to_string(&mut line).await.is_ok() && line.contains("get_pending_tasks") {
                shared.wakes.fetch_add(1, Relaxed);
                woken.notify_one();
            }
        }
    };
    let hold = async {
        while !shared.is_over.load(Relaxed) {
            if timeout(POLL, woken.notified()).await.is_ok() {
                while holder::work_through_inbox(&mut client).await {}
            } else if !client.agent().process.is_running() {
                // This starts another proxy, and reads nothing.
                client.call("agent_heartbeat", &json!({})).await;
            }
        }
        while holder::work_through_inbox(&mut client).await {}
    };
    tokio::select! {
        () = listen => {}
        () = hold => {}
    }
}
