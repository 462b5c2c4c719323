//! A gateway's process with a real tmux, in whose windows `claude.bash` stands in for Claude Code.

use std::{fs, io::Write, path::PathBuf, process::Stdio};

use reqwest::Method;
use serde_json::{Value, json};

use crate::{Hub, Machine, Socket, assertions::text, process::greeting, wait::eventually};

const TOKEN: &str = "the-token-of-this-gateway";
/// The stand-in records Ctrl-L, and does nothing else on it.
const CTRL_L: char = '\x0c';

pub struct Gateway {
    /// The gateway's process and its HTTP API, which a test handles as it does a hub's.
    pub api: Hub,
    _hub: Hub,
}

pub struct Window {
    pub id: String,
    pub dir: PathBuf,
    /// tmux's id of the agent's pane.
    pub pane: String,
}

/// The process id of a gateway that `gateway open` started. Dropping this stops that gateway.
pub struct Background(String);

impl Gateway {
    pub async fn open() -> Self {
        let mut gateway = Self::stopped().await;
        gateway.start().await;
        gateway
    }

    /// The gateway's only root is the folder `code` in its home.
    pub async fn stopped() -> Self {
        let hub = Hub::on(Machine::bare()).await;
        let machine = hub.client_machine().in_dir("code").with_env("GATEWAY_TOKEN", TOKEN);
        let machine = machine.with_env("GATEWAY_ROOTS", machine.path("code").display());
        machine.write("claude.bash", include_str!("claude.bash"));
        machine.install("claude", r#"exec bash "$HOME/claude.bash" "$@""#);
        let mut api = Hub::stopped(machine);
        api.token = Some(TOKEN.into());
        Self { api, _hub: hub }
    }

    pub async fn start(&mut self) {
        let log = fs::File::options().create(true).append(true).open(self.path("log")).unwrap();
        let mut command = self.api.machine.command("agent-bridge");
        command.args(["gateway", "--port", "0"]).stdout(Stdio::piped()).stderr(log);
        let process = self.api.process.insert(command.spawn().unwrap());
        let greeting = greeting(process).await;
        let (_, port) = greeting.split_once("http://127.0.0.1:").expect(&greeting);
        self.api.port =
            port.split(|it: char| !it.is_ascii_digit()).next().unwrap().parse().unwrap();
    }

    /// A path in the gateway's home.
    pub fn path(&self, name: &str) -> PathBuf {
        self.api.machine.path(name)
    }

    /// A path in the gateway's part of the data directory.
    pub fn data(&self, name: &str) -> PathBuf {
        self.api.machine.data_dir().join("gateway").join(name)
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap_or_default()
    }

    /// Returns the response's body, as an error if the status is not a success.
    pub async fn call(&self, method: Method, path: &str, body: Value) -> Result<Value, Value> {
        let (status, body) = self.api.send(self.api.request(method, path).json(&body)).await;
        if status < 300 { Ok(body) } else { Err(body) }
    }

    pub async fn post(&self, window: &Window, what: &str, body: Value) -> Result<Value, Value> {
        self.call(Method::POST, &format!("/api/windows/{}/{what}", window.id), body).await
    }

    pub async fn say(&self, window: &Window, text: &str) -> Result<Value, Value> {
        self.post(window, "text", json!({"text": text})).await
    }

    /// Opens a window in a new folder of the root, and waits until it is idle.
    pub async fn window(&self, folder: &str) -> Window {
        let dir = self.path("code").join(folder);
        fs::create_dir_all(&dir).unwrap();
        let before = self.panes();
        let launch = json!({"cwd": dir, "provider": "claude"});
        let created = self.call(Method::POST, "/api/windows", launch).await.unwrap();
        let pane = self.panes().into_iter().rfind(|pane| !before.contains(pane)).unwrap();
        let window = Window { id: text(&created["id"]).into(), dir, pane };
        self.reaches(&window, "idle").await;
        window
    }

    /// Waits until the window has this status, and returns it as the API shows it.
    pub async fn reaches(&self, window: &Window, status: &str) -> Value {
        let mut shown = Value::Null;
        eventually(&format!("the window is {status}"), async || {
            shown = self.api.get(&format!("/api/windows/{}", window.id)).await;
            shown["status"] == status
        })
        .await;
        shown
    }

    /// Opens a socket on a `/ws` path. The answer to a bad message shows that the gateway has
    /// subscribed the socket, which therefore misses nothing from now on.
    pub async fn listen(&self, path: &str) -> Socket {
        let mut socket = Socket::open(&self.api, path, self.api.token.as_deref()).await;
        socket.send_text("not JSON").await;
        socket.find(|event| event["type"] == "error").await.unwrap();
        socket
    }

    /// Runs a command on the gateway's tmux server, as a person might.
    pub fn tmux(&self, args: &[&str]) -> String {
        let output = self.try_tmux(args).expect("the tests need tmux");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    pub fn press(&self, window: &Window, key: &str) {
        self.tmux(&["send-keys", "-t", &window.pane, key]);
    }

    /// Everything that was typed into the window so far. This presses a key and waits for it to
    /// arrive, so that no earlier key is still on its way.
    pub async fn typed(&self, window: &Window) -> String {
        let read = || fs::read_to_string(window.dir.join("typed")).unwrap();
        let marks = read().matches(CTRL_L).count();
        self.press(window, "C-l");
        eventually("a key's arrival", async || read().matches(CTRL_L).count() > marks).await;
        read().replace(CTRL_L, "")
    }

    /// The ids of all panes. There are none if no tmux server runs.
    pub fn panes(&self) -> Vec<String> {
        let output = self.try_tmux(&["list-panes", "-a", "-F", "#{pane_id}"]);
        let panes = String::from_utf8(output.expect("the tests need tmux").stdout).unwrap();
        panes.lines().map(String::from).collect()
    }

    fn try_tmux(&self, args: &[&str]) -> std::io::Result<std::process::Output> {
        let mut tmux = self.api.machine.command("tmux");
        tmux.args(["-u", "-N", "-S"]).arg(self.data("tmux")).args(args).as_std_mut().output()
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The gateway's log:\n{}", self.log());
            if let Ok(screen) = self.try_tmux(&["capture-pane", "-p"]) {
                eprintln!("A screen:\n{}", String::from_utf8_lossy(&screen.stdout).trim_end());
            }
        }
        drop(self.api.process.take());
        // The test may have started no tmux server, or ended it already.
        let _ = self.try_tmux(&["kill-server"]);
    }
}

impl Background {
    pub fn announced_in(notice: &str) -> Self {
        let process = notice.split_once("process ").and_then(|(_, rest)| rest.split_once('.'));
        Self(process.expect(notice).0.into())
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        // The test may have stopped the gateway already.
        let _ = std::process::Command::new("sh").args(["-c", "kill $0", &self.0]).status();
    }
}

impl Window {
    pub fn transcript(&self) -> PathBuf {
        self.dir.join("transcript.jsonl")
    }

    pub fn append(&self, bytes: impl AsRef<[u8]>) {
        let transcript = fs::File::options().create(true).append(true).open(self.transcript());
        transcript.unwrap().write_all(bytes.as_ref()).unwrap();
    }
}

/// The line of Claude Code's transcript for a reply.
pub fn reply_line(text: &str) -> String {
    let message = json!({"role": "assistant", "content": [{"type": "text", "text": text}]});
    format!("{}\n", json!({"type": "assistant", "message": message}))
}

/// The text of the next reply on one of the gateway's sockets.
pub async fn next_reply(socket: &mut Socket) -> String {
    text(&socket.find(|event| event["role"] == "assistant").await.unwrap()["text"]).into()
}
