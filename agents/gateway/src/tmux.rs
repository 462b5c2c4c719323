//! The gateway's own tmux server. Each window is a session there, named by its id.
//!
//! A person who is attached can split, move and rename anything, and a new server reuses the old
//! server's numbers. So the agent's pane carries its window's id, which every capture checks.

use std::{
    collections::HashMap,
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    time::Duration,
};

use bridge_protocol::Error;
use bridge_providers::{
    footprints,
    terminal::{LaunchCommand, Screen},
};

/// The pane option that holds the window's id.
const TAG: &str = "@bridge_window";
const COMMAND_TIMEOUT: Duration = Duration::from_secs(10);
/// The beginnings of tmux's words for a pane or a server that is not there.
const GONE: [&str; 4] =
    ["can't find", "no server running", "error connecting", "no current target"];

pub struct Tmux {
    pub(crate) socket: PathBuf,
    /// The variables that no window may inherit.
    hidden: Vec<String>,
}

pub(crate) struct Pane {
    tmux: Arc<Tmux>,
    id: String,
    window: String,
}

/// A pane as `list-panes` shows it.
pub(crate) struct Listed {
    pub(crate) pane: String,
    /// When the pane last printed something, in seconds since 1970.
    pub(crate) active_at: i64,
}

pub(crate) struct Capture {
    pub(crate) text: String,
    cursor: (usize, usize),
    shows_cursor: bool,
}

impl Tmux {
    /// `socket` is a path, or a bare name as for `tmux -L`. No window gets the `hidden` variables.
    pub fn new(socket: PathBuf, hidden: Vec<String>) -> Self {
        Self { socket, hidden }
    }

    /// The command that shows a window in this terminal, also from inside another tmux.
    pub fn attach(&self, window: &str) -> Command {
        self.command(&[&["attach-session", "-t", &format!("={window}")]])
    }

    /// Lists the agents' panes by the ids of their windows.
    pub(crate) async fn list(&self) -> Result<HashMap<String, Listed>, Error> {
        let format = format!("#{{{TAG}}} #{{pane_id}} #{{window_activity}}");
        let output = run(self.command(&[&["list-panes", "-a", "-F", &format]]), "").await?;
        let read = |line: &str| {
            let [window, pane, active_at] = fields(line)?;
            Some((window.into(), Listed { pane: pane.into(), active_at: active_at.parse().ok()? }))
        };
        Ok(output.unwrap_or_default().lines().filter_map(read).collect())
    }

    /// Returns the pane's id. tmux runs a command of several words without a shell. The pane closes
    /// when the command ends, because a paste into a dead pane would crash tmux 3.3.
    pub(crate) async fn launch(
        &self,
        window: &str,
        cwd: &Path,
        launch: &LaunchCommand,
    ) -> Result<String, Error> {
        let env: Vec<_> =
            launch.env.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let mut new = vec!["new-session", "-d", "-s", window, "-x", "120", "-y", "50"];
        new.extend(["-P", "-F", "#{pane_id}"]);
        new.extend(env.iter().flat_map(|entry| ["-e", entry]));
        new.extend(launch.argv.iter().map(String::as_str));
        let mut command = self.command(&[
            &new,
            &["set-option", "-p", "-t", &format!("={window}:"), TAG, window],
            &["set-option", "-s", "escape-time", "10"],
            &["set-option", "-g", "status-right", "Ctrl-b d detaches "],
        ]);
        // tmux would expand `#{…}` in a directory that is given with `-c`.
        command.current_dir(cwd);
        let unreachable = || {
            let socket = self.socket.display();
            Error::unavailable(format!(
                "tmux cannot use the socket {socket} (GATEWAY_TMUX_SOCKET)."
            ))
        };
        Ok(run(command, "").await?.ok_or_else(unreachable)?.trim().into())
    }

    /// One run of tmux that carries out `steps` in order.
    fn command(&self, steps: &[&[&str]]) -> Command {
        let is_name = self.socket.parent() == Some(Path::new(""));
        let mut command = Command::new("tmux");
        command
            .args(["-u", "-f", "/dev/null", if is_name { "-L" } else { "-S" }])
            .arg(&self.socket);
        for step in steps {
            command.args(step.iter().copied().map(literal)).arg(";");
        }
        let hidden = self.hidden.iter().map(String::as_str);
        let of_conversations =
            footprints().flat_map(|cli| cli.conversation_variables).map(|name| &**name);
        for name in hidden.chain(of_conversations).chain(["TMUX", "TMUX_PANE"]) {
            command.env_remove(name);
        }
        command
    }
}

impl Pane {
    pub(crate) fn new(tmux: Arc<Tmux>, id: String, window: String) -> Self {
        Self { tmux, id, window }
    }

    /// Like every method here, it fails with [`ended`] once the pane is gone.
    pub(crate) async fn capture(&self) -> Result<Capture, Error> {
        let format = format!("#{{{TAG}}} #{{cursor_x}} #{{cursor_y}} #{{cursor_flag}}");
        let facts = ["display-message", "-p", "-t", &self.id, &format];
        let output = self.run(&[&facts, &["capture-pane", "-p", "-t", &self.id]], "").await?;
        let read = || {
            let (facts, text) = output.split_once('\n')?;
            let [window, x, y, flag] = fields(facts)?;
            let cursor = (x.parse().ok()?, y.parse().ok()?);
            (window == self.window).then(|| Capture {
                text: text.into(),
                cursor,
                shows_cursor: flag == "1",
            })
        };
        read().ok_or_else(|| ended(&self.window))
    }

    pub(crate) async fn paste(&self, text: &str) -> Result<(), Error> {
        let load = ["load-buffer", "-b", &self.window, "-"];
        let paste = ["paste-buffer", "-d", "-p", "-b", &self.window, "-t", &self.id];
        self.run(&[&load, &self.leave_copy_mode(), &paste], text).await.map(drop)
    }

    pub(crate) async fn press(&self, key: &str) -> Result<(), Error> {
        let press = ["send-keys", "-t", &self.id, key];
        self.run(&[&self.leave_copy_mode(), &press], "").await.map(drop)
    }

    pub(crate) async fn kill(&self) -> Result<(), Error> {
        self.capture().await?;
        self.run(&[&["kill-pane", "-t", &self.id]], "").await.map(drop)
    }

    fn leave_copy_mode(&self) -> [&str; 4] {
        ["copy-mode", "-q", "-t", &self.id]
    }

    async fn run(&self, steps: &[&[&str]], input: &str) -> Result<String, Error> {
        run(self.tmux.command(steps), input).await?.ok_or_else(|| ended(&self.window))
    }
}

impl Capture {
    pub(crate) fn screen(&self) -> Screen<'_> {
        Screen { text: &self.text, cursor: self.cursor, shows_cursor: self.shows_cursor }
    }
}

pub(crate) fn ended(window: &str) -> Error {
    Error::agent_not_found(format!("The window {window} has ended."))
}

/// Returns tmux's stdout, or `None` if the pane or the server is not there.
async fn run(command: Command, input: &str) -> Result<Option<String>, Error> {
    let failed =
        |cause: &dyn std::fmt::Display| Error::unavailable(format!("tmux failed: {cause}."));
    let output =
        bridge_process::capture_within(COMMAND_TIMEOUT, &mut command.into(), input.as_bytes())
            .await;
    let output = output.map_err(|error| failed(&error))?;
    if output.status.success() {
        return Ok(Some(String::from_utf8_lossy(&output.stdout).into()));
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let stderr = stderr.trim();
    if GONE.iter().any(|words| stderr.starts_with(words)) { Ok(None) } else { Err(failed(&stderr)) }
}

/// Escapes a `;` at the end of an argument, which tmux would take for the end of a command.
fn literal(argument: &str) -> OsString {
    argument.strip_suffix(';').map_or(argument.into(), |rest| format!("{rest}\\;").into())
}

fn fields<const N: usize>(line: &str) -> Option<[&str; N]> {
    line.split(' ').collect::<Vec<_>>().try_into().ok()
}
