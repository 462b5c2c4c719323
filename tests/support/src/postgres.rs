//! A real PostgreSQL for one test: a database on the shared server, or a whole server.

use std::process::Stdio;

use tokio::process::{Child, Command};

use crate::{
    Machine,
    cluster::{INITDB, SHARED, UNPRIVILEGED_SHELL},
    process::{free_port, signal},
    wait::{eventually, soon},
};

/// A database that no other test uses.
pub struct Postgres {
    /// The machine on which the test runs `psql` and `pg_dump`.
    pub machine: Machine,
    url: String,
}

/// A server for a test that configures, crashes or measures it.
pub struct PostgresServer {
    /// The home of this database's machine holds the server's `cluster` and `postgres.log`.
    pub database: Postgres,
    pub port: u16,
    pub process: Option<Child>,
}

impl Postgres {
    /// Makes an empty database on the shared server.
    pub async fn open() -> Self {
        let url = tokio::task::spawn_blocking(|| SHARED.new_database()).await.unwrap();
        Self { machine: Machine::bare(), url }
    }

    pub fn url(&self) -> String {
        self.url.clone()
    }

    /// A new machine whose hub keeps its data here.
    pub fn hub_machine(&self) -> Machine {
        Machine::bare().with_env("BRIDGE_DATABASE_URL", &self.url)
    }

    /// Runs the statements, and returns their rows as `psql` prints them with no alignment.
    pub async fn sql(&self, statements: &str) -> String {
        let script = format!("exec psql -qAt -v ON_ERROR_STOP=1 -c \"$SQL\" {}", self.url);
        self.machine.with_env("SQL", statements).shell(&script).await
    }
}

impl PostgresServer {
    pub async fn open() -> Self {
        let mut server = Self::stopped().await;
        server.start().await;
        server
    }

    /// Makes the cluster, whose configuration the test may change before it starts the server.
    pub async fn stopped() -> Self {
        let port = free_port();
        let url = format!("postgres://bridge@127.0.0.1:{port}/postgres");
        let database = Postgres { machine: Machine::bare(), url };
        let server = Self { database, port, process: None };
        let output = soon("initdb", server.unprivileged(INITDB).output()).await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        server
    }

    pub async fn start(&mut self) {
        let Postgres { machine, url } = &self.database;
        let log = std::fs::File::create(machine.path("postgres.log")).unwrap();
        let script = format!("exec postgres -D cluster -h 127.0.0.1 -k '' -p {}", self.port);
        let mut server = self.unprivileged(&script);
        server.stdout(Stdio::null()).stderr(log).kill_on_drop(false);
        self.process = Some(server.spawn().unwrap());

        let mut probe = machine.command("pg_isready");
        probe.args(["--quiet", "--dbname", url]);
        eventually("PostgreSQL is ready", async || probe.status().await.unwrap().success()).await;
    }

    /// Stops the server as a crash of its machine would: with no goodbye and no checkpoint.
    pub async fn crash(&mut self) {
        let mut process = self.process.take().unwrap();
        signal(&process, "QUIT");
        soon("PostgreSQL's exit", process.wait()).await.unwrap();
    }

    fn unprivileged(&self, script: &str) -> Command {
        let mut command = self.database.machine.command("unshare");
        command.args(UNPRIVILEGED_SHELL).arg(script);
        command
    }
}

/// `kill -9` would leave the server's children and its shared memory behind.
impl Drop for PostgresServer {
    fn drop(&mut self) {
        if let Some(process) = &self.process {
            signal(process, "QUIT");
        }
    }
}
