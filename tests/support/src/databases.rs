//! A real MongoDB or Redis, for one test.

use std::process::Stdio;

use tokio::{
    net::TcpStream,
    process::{Child, Command},
};

use crate::{Machine, process::free_port, wait::eventually};

/// A server on loopback, with its data in a scratch directory.
pub struct DatabaseServer {
    pub url: String,
    pub port: u16,
    pub process: Child,
    command: Command,
    _machine: Machine,
}

impl DatabaseServer {
    pub async fn mongodb() -> Self {
        let flags = "--bind_ip 127.0.0.1 --nounixsocket --dbpath . --wiredTigerCacheSizeGB 0.25";
        Self::start("mongod", flags, "mongodb").await
    }

    pub async fn redis() -> Self {
        Self::start("redis-server", "--bind 127.0.0.1", "redis").await
    }

    /// It syncs each write before it acknowledges that.
    pub async fn synced_redis() -> Self {
        Self::start(
            "redis-server",
            "--bind 127.0.0.1 --appendonly yes --appendfsync always",
            "redis",
        )
        .await
    }

    /// `kill -9`.
    pub async fn crash(&mut self) {
        self.process.kill().await.unwrap();
    }

    pub async fn restart(&mut self) {
        self.process = launch(&mut self.command, self.port).await;
    }

    async fn start(program: &str, flags: &str, scheme: &str) -> Self {
        let (machine, port) = (Machine::bare().in_dir("data"), free_port());
        let mut command = machine.command(program);
        command.args(flags.split(' ')).args(["--port", &port.to_string()]).stdout(Stdio::null());
        let process = launch(&mut command, port).await;
        let url = format!("{scheme}://127.0.0.1:{port}");
        Self { url, port, process, command, _machine: machine }
    }
}

async fn launch(command: &mut Command, port: u16) -> Child {
    let process = command.spawn().expect("the server is not installed; run scripts/test");
    let listens = async || TcpStream::connect(("127.0.0.1", port)).await.is_ok();
    eventually("the database's start", listens).await;
    process
}
