//! The way from another machine: TLS, plain HTTP and proxies.

use std::{
    process::Stdio,
    sync::{Arc, Mutex},
};

use reqwest::Method;
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

use crate::harness::*;

/// An HTTP proxy that leads to one hub, whatever host is asked for.
struct Corporate {
    url: String,
    /// All that clients have sent.
    heard: Arc<Mutex<String>>,
}

impl Corporate {
    async fn before(hub: &Hub) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://me:secret@{}", listener.local_addr().unwrap());
        let proxy = Self { url, heard: Arc::default() };
        let (port, heard) = (hub.port, proxy.heard.clone());
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(Self::carry(client, port, heard.clone()));
            }
        });
        proxy
    }

    async fn carry(client: TcpStream, port: u16, heard: Arc<Mutex<String>>) -> std::io::Result<()> {
        let (from_client, mut to_client) = client.into_split();
        let (mut from_client, mut head) = (BufReader::new(from_client), String::new());
        while from_client.read_line(&mut head).await? > 2 {}
        heard.lock().unwrap().push_str(&head);
        // That is me:secret.
        if !head.contains("Basic bWU6c2VjcmV0") {
            return to_client.write_all(b"HTTP/1.1 407 Who\r\n\r\n").await;
        }
        let (mut from_hub, mut to_hub) =
            TcpStream::connect(("127.0.0.1", port)).await?.into_split();
        match head.starts_with("CONNECT") {
            true => to_client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?,
            false => to_hub.write_all(head.as_bytes()).await?,
        }
        tokio::spawn(async move { tokio::io::copy(&mut from_hub, &mut to_client).await });
        let mut bytes = Vec::new();
        while from_client.read_buf(&mut bytes).await? > 0 {
            heard.lock().unwrap().push_str(&String::from_utf8_lossy(&bytes));
            to_hub.write_all(&std::mem::take(&mut bytes)).await?;
        }
        Ok(())
    }

    fn heard(&self) -> String {
        self.heard.lock().unwrap().clone()
    }
}

async fn beyond_loopback(machine: Machine) -> Hub {
    Hub::on(machine.with_env("SERVER_HOST", "0.0.0.0")).await
}

/// The printed line with another host in it, since this machine's name need not resolve.
async fn join_line(hub: &Hub, name: &str, host: &str) -> (String, String) {
    let (token, advice) = hub.machine.run(&["token", "create", name]).await.unwrap();
    let line = advice.lines().last().unwrap();
    let line = regex::Regex::new("//[^:]+").unwrap().replace(line, format!("//{host}"));
    (line.into(), token.trim().into())
}

#[tokio::test]
async fn the_join_line_pins_the_hubs_own_certificate_which_lasts() {
    let mut hub = beyond_loopback(Machine::new()).await;
    let (line, _) = join_line(&hub, "laptop", "127.0.0.1").await;
    assert_mentions(&line, &format!("join https://127.0.0.1:{} --pin ", hub.port));
    let laptop = Machine::new();
    laptop.shell(&line).await;
    hub.crash_and_restart().await;
    assert_eq!(Proxy::named(&laptop, "a").await.me().await["owner"], "laptop");

    hub.kill().await;
    hub.machine = Machine::new().with_env("SERVER_HOST", "0.0.0.0");
    hub.start().await;
    assert_mentions(laptop.run(&["agents"]).await.unwrap_err(), "not the pinned one");
}

#[tokio::test]
async fn plain_http_is_for_a_loopback_host_unless_it_was_allowed() {
    let cases = [
        ("LOG_LEVEL", "error", 403),
        ("BRIDGE_PLAIN_HTTP", "true", 200),
        ("BRIDGE_PUBLIC_URL", "https://hub.test", 200),
        ("BRIDGE_PUBLIC_URL", "http://localhost:8000", 403),
    ];
    for (setting, value, from_afar) in cases {
        let mut hub = beyond_loopback(Machine::new().with_env(setting, value)).await;
        hub.token = Some(hub.machine.token("laptop", "agent").await);
        let status = async |host, path| {
            hub.send(hub.request(Method::GET, path).header("host", host)).await.0
        };
        assert_eq!(status("hub.test", "/api/stats").await, from_afar, "{setting}={value}");
        assert_eq!(status("localhost:9000", "/api/stats").await, 200);
        assert_eq!(status("hub.test", "/health").await, 200);
    }
    let serve = ["serve", "--port", "0", "--public-url", "http://hub.test"];
    assert_mentions(Machine::new().run(&serve).await.unwrap_err(), "--plain-http");
}

#[tokio::test]
async fn a_client_sends_no_token_in_clear_text_to_a_hub_that_would_refuse_it() {
    let hub = beyond_loopback(Machine::new()).await;
    let (proxy, token) =
        (Corporate::before(&hub).await, hub.machine.token("laptop", "agent").await);
    let laptop = Machine::new().with_env("HTTP_PROXY", &proxy.url).with_env("BRIDGE_TOKEN", &token);
    let refusal = laptop.run(&["join", "http://hub.test:8000"]).await.unwrap_err();
    assert_mentions(refusal, "--plain-http");
    let mut agent = Proxy::named(&laptop.with_env("BRIDGE_URL", "http://hub.test:8000"), "a").await;
    assert_refused(agent.tool("agent_list", json!({})).await, "forbidden", "--plain-http");
    assert!(!proxy.heard().contains(&token));
}

#[tokio::test]
async fn requests_the_link_and_watching_all_go_through_the_environments_proxy() {
    for (variable, is_plain) in [("HTTPS_PROXY", false), ("http_proxy", true)] {
        let hub = beyond_loopback(Machine::new().with_env("BRIDGE_PLAIN_HTTP", is_plain)).await;
        let proxy = Corporate::before(&hub).await;
        let laptop = Machine::new().with_env(variable, &proxy.url);
        let (line, token) = join_line(&hub, "laptop", "hub.test").await;
        laptop.shell(&line).await;

        let mut watch = laptop.command("agent-bridge");
        let mut watch = watch.args(["watch", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines();
        assert_eq!(Proxy::named(&laptop, "afar").await.me().await["owner"], "laptop");
        while !soon("news", lines.next_line()).await.unwrap().unwrap().contains("afar") {}
        assert_mentions(proxy.heard(), &format!("CONNECT hub.test:{}", hub.port));
        assert_eq!(proxy.heard().contains(&token), is_plain);
    }
}

#[tokio::test]
async fn loopback_and_the_hosts_in_no_proxy_are_reached_directly() {
    let hub = beyond_loopback(Machine::new()).await;
    let proxy = Corporate::before(&hub).await;
    // 0.0.0.0 leads to this machine without being a loopback address.
    for (name, host) in [("near", "127.0.0.1"), ("listed", "0.0.0.0")] {
        let laptop =
            Machine::new().with_env("HTTPS_PROXY", &proxy.url).with_env("NO_PROXY", "0.0.0.0");
        laptop.shell(&join_line(&hub, name, host).await.0).await;
        assert_eq!(Proxy::named(&laptop, name).await.me().await["owner"], name);
    }
    assert_eq!(proxy.heard(), "");
}
