//! A user's account on a machine: an empty home, and an environment with nothing else in it.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
};

use tempfile::TempDir;
use tokio::process::Command;

use crate::{cluster::SHARED, wait::soon};

#[derive(Clone)]
pub struct Machine {
    home: Arc<TempDir>,
    dir: PathBuf,
    env: Vec<(String, String)>,
}

/// Dropping it runs `agent-bridge down` on its machine.
pub struct StopsService(pub Machine);

impl Drop for StopsService {
    fn drop(&mut self) {
        self.0.command("agent-bridge").arg("down").as_std_mut().output().unwrap();
    }
}

impl Machine {
    /// A machine that can run a hub. That hub uses SQLite, unless `BRIDGE_TEST_STORE=postgres` puts
    /// the whole suite on PostgreSQL.
    #[expect(clippy::new_without_default, reason = "it makes a directory, and perhaps a schema")]
    pub fn new() -> Self {
        if std::env::var("BRIDGE_TEST_STORE").is_ok_and(|store| store == "postgres") {
            return Self::bare().with_env("BRIDGE_DATABASE_URL", SHARED.new_schema());
        }
        Self::bare()
    }

    /// A machine whose programs use the hub at this URL.
    pub fn client_of(hub_url: &str) -> Self {
        Self::bare().with_env("BRIDGE_URL", hub_url)
    }

    /// The home's name has a space, which finds scripts that do not quote a path.
    pub(crate) fn bare() -> Self {
        let home = Arc::new(TempDir::with_prefix("a home ").unwrap());
        Self { dir: home.path().into(), home, env: Vec::new() }
    }

    /// The same machine with its hub on SQLite, whichever store the suite is run on.
    pub fn on_sqlite(&self) -> Self {
        self.with_env("BRIDGE_DATABASE_URL", "")
    }

    /// The URL of the PostgreSQL that a hub here would use, or `None` for SQLite.
    pub fn database_url(&self) -> Option<&str> {
        let (_, url) = self.env.iter().rfind(|(name, _)| name == "BRIDGE_DATABASE_URL")?;
        Some(url.as_str()).filter(|url| !url.is_empty())
    }

    pub fn with_env(&self, name: &str, value: impl ToString) -> Self {
        let mut machine = self.clone();
        machine.env.push((name.into(), value.to_string()));
        machine
    }

    /// The same account, working in a folder of its home.
    pub fn in_dir(&self, name: &str) -> Self {
        std::fs::create_dir_all(self.path(name)).unwrap();
        Self { dir: self.path(name), ..self.clone() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn data_dir(&self) -> PathBuf {
        self.path(".local/share/agent-bridge")
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Puts a shell script on the machine's `PATH`.
    pub fn install(&self, name: &str, script: &str) {
        // Another process writes the executable. If one of our threads forked while we had the file
        // open for writing, the file could not be run.
        self.write(&format!("bin/{name}.sh"), format!("#!/bin/sh\n{script}\n"));
        let mut install = std::process::Command::new("install");
        install.current_dir(self.path("bin")).args([&format!("{name}.sh"), name]);
        assert!(install.status().unwrap().success());
    }

    /// The same machine without the system's programs, which may include real agent CLIs.
    pub fn with_own_programs_only(&self) -> Self {
        self.with_env("PATH", self.own_path())
    }

    /// The same, but with these of the system's programs.
    pub fn with_only(&self, programs: &[&str]) -> Self {
        std::fs::create_dir_all(self.path("system")).unwrap();
        let path = std::env::var("PATH").unwrap();
        for program in programs {
            let found =
                std::env::split_paths(&path).map(|dir| dir.join(program)).find(|it| it.is_file());
            let found = found.unwrap_or_else(|| panic!("{program} is not installed"));
            std::os::unix::fs::symlink(found, self.path("system").join(program)).unwrap();
        }
        self.with_env("PATH", format!("{}:{}", self.own_path(), self.path("system").display()))
    }

    pub fn with_first_on_path(&self, dir: &Path) -> Self {
        let set = self.env.iter().rfind(|(name, _)| name == "PATH").map(|(_, path)| path.clone());
        let rest = set.unwrap_or_else(|| std::env::var("PATH").unwrap());
        self.with_env("PATH", format!("{}:{rest}", dir.display()))
    }

    fn own_path(&self) -> String {
        format!("{}:{}", binaries_dir().display(), self.path("bin").display())
    }

    /// A command in this machine's environment. Our two programs and the installed scripts come
    /// first on its `PATH`.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", self.home.path())
            .env("PATH", format!("{}:{}", self.own_path(), std::env::var("PATH").unwrap()))
            .envs(self.env.iter().cloned())
            .current_dir(&self.dir)
            .stdin(Stdio::null())
            .kill_on_drop(true);
        command
    }

    /// Runs `agent-bridge`. Returns its stdout and stderr, or its stderr alone if it fails.
    pub async fn run(&self, args: &[&str]) -> Result<(String, String), String> {
        let output =
            soon("the command", self.command("agent-bridge").args(args).output()).await.unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        if output.status.success() { Ok((stdout, stderr)) } else { Err(stderr) }
    }

    /// Runs a Bash script that must succeed, and returns its stdout.
    pub async fn shell(&self, script: &str) -> String {
        let output =
            soon("the script", self.command("bash").args(["-ec", script]).output()).await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Creates a token in the store of this machine's hub.
    pub async fn token(&self, name: &str, role: &str) -> String {
        self.token_with(name, &["--role", role]).await
    }

    pub async fn token_with(&self, name: &str, flags: &[&str]) -> String {
        self.run(&[&["token", "create", name], flags].concat()).await.unwrap().0.trim().into()
    }
}

/// Cargo names the binary to the tests that it runs. A test that is run by hand, as under a
/// debugger, is in `deps` below the binaries, and the benchmark is beside them.
fn binaries_dir() -> PathBuf {
    let mut path = match std::env::var_os("CARGO_BIN_EXE_agent-bridge") {
        Some(binary) => PathBuf::from(binary),
        None => std::env::current_exe().unwrap().parent().unwrap().into(),
    };
    if path.ends_with("deps") || path.is_file() {
        path.pop();
    }
    path
}
