//! PostgreSQL clusters: how one is made, and the one that all tests of a process share.

use std::{
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering},
    },
};

/// Makes a cluster in the directory `cluster`, with the superuser `bridge`.
pub(crate) const INITDB: &str =
    "initdb --username=bridge --auth=trust --encoding=UTF8 --no-sync cluster >/dev/null";

/// The arguments with which `unshare` runs a script. PostgreSQL refuses to run as root, and in a
/// user namespace it sees another id.
pub(crate) const UNPRIVILEGED_SHELL: [&str; 4] = ["--user", "--map-user=65534", "sh", "-ec"];

/// Runs the shared server until the script's stdin closes, which happens when the test process
/// ends in any way. No test crashes this server, so it need not sync.
const SERVE_UNTIL_STDIN_CLOSES: &str = r#"
    trap 'pg_ctl stop -s -D cluster -m immediate || :; rm -rf "$PWD"' EXIT
    pg_ctl start -s -D cluster -l log -o "-h '' -k '$PWD' -N 1000 -c fsync=off -c autovacuum=off"
    echo ready
    read -r _ || :"#;

/// A server on a Unix socket, started by the first test that needs it.
pub(crate) static SHARED: LazyLock<SharedServer> = LazyLock::new(SharedServer::start);

pub(crate) struct SharedServer {
    /// The directory of the socket, encoded as the host of a URL.
    host: String,
    next_number: AtomicUsize,
    _script: Child,
}

impl SharedServer {
    fn start() -> Self {
        let dir = tempfile::tempdir().unwrap().keep();
        let mut script = Command::new("unshare")
            .args(UNPRIVILEGED_SHELL)
            .arg(format!("{INITDB}{SERVE_UNTIL_STDIN_CLOSES}"))
            .env_clear()
            .env("PATH", std::env::var("PATH").unwrap())
            .current_dir(&dir)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            // Ctrl-C must not end the script before it has cleaned up.
            .process_group(0)
            .spawn()
            .unwrap();
        let is_ready = BufReader::new(script.stdout.take().unwrap()).lines().next().is_some();
        assert!(is_ready, "PostgreSQL did not start");
        let host = dir.to_str().unwrap().replace('/', "%2F");
        Self { host, next_number: AtomicUsize::new(0), _script: script }
    }

    /// Makes a database with a superuser of its own, and returns its URL.
    pub(crate) fn new_database(&self) -> String {
        let name = self.new_name();
        self.run(&format!("CREATE USER {name} SUPERUSER"));
        self.run(&format!("CREATE DATABASE {name}"));
        self.url(&name, &name)
    }

    /// Makes a schema, which is much cheaper than a database and enough for one hub, and returns
    /// its URL.
    pub(crate) fn new_schema(&self) -> String {
        let name = self.new_name();
        self.run(&format!("CREATE SCHEMA {name}"));
        format!("{}?options=-csearch_path%3D{name}", self.url("bridge", "postgres"))
    }

    fn new_name(&self) -> String {
        format!("test_{}", self.next_number.fetch_add(1, Ordering::Relaxed))
    }

    fn url(&self, user: &str, database: &str) -> String {
        format!("postgres://{user}@{}/{database}", self.host)
    }

    fn run(&self, statement: &str) {
        let mut psql = Command::new("psql");
        psql.args(["-qXc", statement, &self.url("bridge", "postgres")]);
        psql.env_clear().env("PATH", std::env::var("PATH").unwrap());
        assert!(psql.status().unwrap().success());
    }
}
