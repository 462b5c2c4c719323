//! What the tests need around any process that they start: a port, its first line, and signals.

use std::{
    net::TcpListener,
    sync::atomic::{AtomicU16, Ordering},
};

use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Child,
};

use crate::wait::soon;

/// Finds a port below the range that the system hands out, so that no outgoing connection takes it
/// while its server restarts. Each test process starts its search somewhere else.
pub fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let base = std::process::id() as usize * 211;
    let ports = std::iter::repeat_with(|| base + usize::from(NEXT.fetch_add(1, Ordering::Relaxed)));
    let mut ports = ports.map(|number| 20_000 + (number % 12_000) as u16);
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

/// Waits for the first line that a server prints, which says that it is listening.
pub async fn greeting(server: &mut Child) -> String {
    let mut lines = BufReader::new(server.stdout.as_mut().unwrap()).lines();
    soon("the server's start", lines.next_line()).await.unwrap().expect("the server exited")
}

/// Sends a signal by its name, such as `TERM`.
pub fn signal(child: &Child, name: &str) {
    let mut kill = std::process::Command::new("sh");
    kill.args(["-c", &format!("kill -{name} {}", child.id().unwrap())]);
    assert!(kill.status().unwrap().success());
}
