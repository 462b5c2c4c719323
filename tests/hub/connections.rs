//! Connections: their cap, the limit on open files behind it, and how they end.

use std::process::Stdio;

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;
use tokio::{
    io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use crate::harness::*;

async fn under_file_limit(soft_and_hard: &str) -> Hub {
    let mut hub = Hub::stopped(Machine::new());
    let mut serve = hub.machine.command("prlimit");
    serve.args([&format!("--nofile={soft_and_hard}"), "agent-bridge", "serve"]);
    hub.start_with(serve).await;
    hub
}

async fn links(hub: &Hub, count: usize) -> Vec<Socket> {
    let mut links = Vec::new();
    for _ in 0..count {
        links.push(Socket::open(hub, "/ws_proxy", None).await);
    }
    links
}

async fn send_raw(hub: &Hub, request: &str) -> BufReader<TcpStream> {
    let mut socket = TcpStream::connect(("127.0.0.1", hub.port)).await.unwrap();
    socket.write_all(request.as_bytes()).await.unwrap();
    BufReader::new(socket)
}

/// Reads up to the end of the first line that holds `wanted`.
async fn read_through(from: &mut (impl AsyncBufRead + Unpin), wanted: &str) -> String {
    let mut text = String::new();
    while !text.contains(wanted) {
        assert_ne!(soon(wanted, from.read_line(&mut text)).await.unwrap(), 0, "{text}");
    }
    text
}

async fn read_rest(mut from: BufReader<TcpStream>) -> String {
    let mut rest = String::new();
    soon("the end of the connection", from.read_to_string(&mut rest)).await.unwrap();
    rest
}

#[tokio::test]
async fn at_the_cap_a_newcomer_is_told_why_and_those_inside_carry_on() {
    let hub = Hub::with("BRIDGE_MAX_CONNECTIONS", "2").await;
    let (mut first, second) = (hub.agent("first").await, hub.agent("second").await);

    let (status, refusal) = hub.send(hub.request(Method::GET, "/sse")).await;
    assert_eq!((status, &refusal["kind"]), (503, &json!("unavailable")));
    assert_mentions(refusal, "2 connections, the most that BRIDGE_MAX_CONNECTIONS allows");
    first.delegate("second").await;

    drop(second);
    eventually("room", async || hub.send(hub.request(Method::GET, "/health")).await.0 == 200).await;
}

#[tokio::test]
async fn a_low_limit_on_open_files_is_raised() {
    let hub = under_file_limit("64:1024").await;
    let links = links(&hub, 100).await;
    let listings =
        join_all(links.into_iter().map(async |mut it| it.ok("agent.list", json!({})).await));
    assert_eq!(listings.await, vec![json!([]); 100]);
}

#[tokio::test]
async fn a_limit_that_cannot_be_raised_lowers_the_cap_and_is_named() {
    let hub = under_file_limit("128:128").await;
    let mut links = links(&hub, 64).await;
    let (status, refusal) = hub.send(hub.request(Method::GET, "/health")).await;
    assert_eq!(status, 503);
    assert_mentions(refusal, "128 open files (ulimit -n)");
    assert_eq!(links[0].ok("agent.list", json!({})).await, json!([]));
}

#[tokio::test]
async fn a_stream_keeps_its_place_under_the_cap_until_its_client_goes() {
    let hub = Hub::with("BRIDGE_MAX_CONNECTIONS", "1").await;
    // nginx speaks HTTP/1.0 to a server unless it is told otherwise.
    let mut stream = send_raw(&hub, "GET /sse HTTP/1.0\r\nHost: localhost\r\n\r\n").await;
    let start = read_through(&mut stream, "event: session").await;
    let (head, events) = start.split_once("\r\n\r\n").unwrap();
    for expected in ["200 OK", "text/event-stream", "connection: close", "x-request-id: "] {
        assert_mentions(head, expected);
    }
    assert!(!head.contains("content-length") && events.starts_with("event: endpoint\n"), "{start}");

    let health = async || hub.send(hub.request(Method::GET, "/health")).await.0;
    assert_eq!(health().await, 503);
    drop(stream);
    eventually("room", async || health().await == 200).await;
}

#[tokio::test]
async fn asking_for_a_streams_head_opens_no_stream() {
    let hub = Hub::open().await;
    let request = "HEAD /sse HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
    let answer = read_rest(send_raw(&hub, request).await).await;
    assert!(answer.contains("text/event-stream") && answer.ends_with("\r\n\r\n"), "{answer}");
}

#[tokio::test]
async fn a_stream_in_tls_ends_cleanly_when_the_hub_stops() {
    let identity = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let machine = Machine::new();
    // A certificate and its key often come in one file.
    let both =
        machine.write("hub.pem", identity.cert.pem() + &identity.signing_key.serialize_pem());
    let machine = machine.with_env("BRIDGE_TLS_CERT", both.display());
    let mut hub = Hub::on(machine.with_env("BRIDGE_TLS_KEY", both.display())).await;

    let mut curl = hub.machine.command("curl");
    curl.args(["--silent", "--no-buffer", "--http2", "--cacert", "hub.pem"]);
    curl.arg(format!("https://localhost:{}/sse", hub.port));
    let mut curl = curl.stdout(Stdio::piped()).spawn().unwrap();
    let mut events = BufReader::new(curl.stdout.take().unwrap());
    read_through(&mut events, r#"{"session_id":"#).await;
    hub.stop().await;
    assert!(soon("curl to end", curl.wait()).await.unwrap().success());
}

#[tokio::test]
async fn a_stopping_hub_answers_a_request_under_way_and_gives_up_on_one_that_stalls() {
    let mut hub = Hub::open().await;
    let _holder = hub.agent("holder").await;
    let task = json!({"title": "Late", "to_agent": "holder"}).to_string();
    let post = format!(
        "POST /api/tasks HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {}\r\n\r\n",
        task.len()
    );
    let (mut slow, mut stalled) = (send_raw(&hub, &post).await, send_raw(&hub, &post).await);
    let mut idle = send_raw(&hub, "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n").await;
    for (socket, answer) in [(&mut slow, "100"), (&mut stalled, "100"), (&mut idle, "200")] {
        read_through(socket, answer).await;
    }

    let finish = async {
        read_rest(idle).await;
        slow.write_all(task.as_bytes()).await.unwrap();
        assert_mentions(read_rest(slow).await, "201 Created");
    };
    assert!(tokio::join!(hub.stop(), finish).0.success());
    assert_eq!(read_rest(stalled).await.trim(), "");
}
