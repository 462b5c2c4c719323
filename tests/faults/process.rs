//! A child that one task starts and another may kill.

use std::sync::Mutex;

use bridge_test_support::signal;
use tokio::process::Child;

/// A proxy or a worker. There is no child between a kill and the next start.
#[derive(Default)]
pub(crate) struct Process(Mutex<Option<Child>>);

impl Process {
    /// Returns whether there was a child already, which therefore had not been killed.
    pub(crate) fn replace(&self, child: Child) -> bool {
        self.0.lock().unwrap().replace(child).is_some()
    }

    pub(crate) fn is_running(&self) -> bool {
        self.0.lock().unwrap().as_mut().is_some_and(|child| child.try_wait().unwrap().is_none())
    }

    pub(crate) fn signal(&self, name: &str) {
        signal(self.0.lock().unwrap().as_ref().unwrap(), name);
    }

    /// Sends `kill -9`.
    pub(crate) async fn kill(&self) {
        let child = self.0.lock().unwrap().take();
        if let Some(mut child) = child {
            // The child may have exited by itself, which is reported elsewhere.
            let _ = child.kill().await;
        }
    }
}
