//! Floods and half-sent requests, each larger than the memory that the hub is allowed. A hub that
//! kept what it was sent would die of it.

use std::time::Duration;

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};

use crate::harness::*;

const MIB: usize = 1 << 20;
const CAP_BYTES: usize = 384 * MIB;
/// A little under the limit on a request.
const LARGE: usize = 4 * MIB - 1024;
/// So many large requests do not fit under the cap.
const FLOOD: usize = 128;

const UPGRADE: &str = "Connection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
                       Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
const TEXT_FRAME: u8 = 0x81;
const FIRST_FRAGMENT: u8 = 0x01;
const LAST_FRAGMENT: u8 = 0x80;
const PING_FRAME: u8 = 0x89;

#[tokio::test]
async fn half_sent_bodies_keep_out_only_large_requests_and_only_while_they_last() {
    let hub = capped_hub("1h").await;
    let mut senders = Vec::new();
    let declared = format!("Content-Length: {}\r\n\r\n", LARGE + 1);
    let chunked = format!("Transfer-Encoding: chunked\r\n\r\n{:x}\r\n", LARGE + 1);
    for turn in 0..FLOOD {
        let path = ["/mcp", "/messages", "/api/tasks"][turn % 3];
        let framing = [&declared, &chunked][turn % 2];
        let mut sender = connect(&hub, &format!("POST {path}"), framing).await;
        assert!(send(&mut sender, &vec![b' '; LARGE]).await);
        senders.push(sender);
    }
    // A request that declares its length is refused by that, without a wait for the rest.
    let mut latecomer = connect(&hub, "POST /mcp", &declared).await;
    assert_mentions(head(&mut latecomer).await, "503");
    let (status, refusal) = large_request(&hub).await;
    assert_eq!((status, &refusal["kind"]), (503, &json!("unavailable")));
    assert_mentions(refusal, "BRIDGE_MEMORY_BUDGET");
    assert_serves(&hub).await;

    drop(senders);
    eventually("room", async || large_request(&hub).await.0 == 201).await;
}

#[tokio::test]
async fn half_sent_messages_close_their_links_once_the_budget_is_spent() {
    let hub = capped_hub("1h").await;
    let whole = frame(TEXT_FRAME, &vec![b' '; LARGE]);
    let fragment = [frame(FIRST_FRAGMENT, &vec![b' '; LARGE]), frame(PING_FRAME, b"")].concat();
    let mut links = Vec::new();
    for turn in 0..FLOOD {
        let mut link = upgrade(&hub, "/ws_proxy").await;
        send(&mut link, [&whole[..LARGE], &fragment][turn % 2]).await;
        links.push(link);
    }
    let mut latecomer = hub.agent("latecomer").await;
    latecomer.send_text(padded(json!({"id": 1, "method": "agent.heartbeat"}))).await;
    assert_eq!(latecomer.finish(1).await, Err(json!(null)), "closed with no answer");
    assert_serves(&hub).await;

    drop(links);
    eventually("room", async || large_request(&hub).await.0 == 201).await;
}

#[tokio::test]
async fn large_calls_that_wait_beside_a_stream_count_until_they_end() {
    let hub = capped_hub("1h").await;
    let session = Sse::open(&hub, "/sse?agent=loud").await;
    session.request("initialize", json!({})).await;
    let params = json!({"name": "get_pending_tasks", "arguments": {"wait_seconds": 240}});
    let call = padded(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}));
    let mut statuses = Vec::new();
    while statuses.len() < FLOOD && !statuses.contains(&503) {
        let request = hub.request(Method::POST, &session.endpoint).body(call.clone());
        statuses.push(hub.send(request).await.0);
    }
    assert_eq!(statuses, [[202; 16].as_slice(), &[503]].concat());
    assert_serves(&hub).await;

    drop(session);
    eventually("room", async || large_request(&hub).await.0 == 201).await;
}

#[tokio::test]
async fn a_link_is_not_read_while_it_has_much_unanswered() {
    let hub = capped_hub("3s").await;
    let mut link = upgrade(&hub, "/ws_proxy?agent=loud").await;
    let wait = json!({"id": 1, "method": "task.pending", "params": {"wait_seconds": 240}});
    flood_until_dropped(&mut link, &frame(TEXT_FRAME, padded(wait).as_bytes())).await;
    assert_serves(&hub).await;
}

#[tokio::test]
async fn a_link_that_asks_and_never_reads_is_dropped() {
    let hub = capped_hub("1h").await;
    let mut agent = hub.agent("loud").await;
    let task = json!({"title": "T", "to_agent": "loud", "description": "x".repeat(MIB)});
    let task = agent.ok("task.delegate", task).await;
    for _ in 0..1000 {
        agent.begin("task.get", json!({"task_id": task["id"], "peek": true})).await;
    }
    hub.sees("loud", "OFFLINE").await;
    assert_serves(&hub).await;
}

#[tokio::test]
async fn a_websocket_that_pings_and_never_reads_is_dropped() {
    let hub = capped_hub("3s").await;
    let pings = frame(PING_FRAME, &[0; 125]).repeat(LARGE / 131);
    let flood = async |path| flood_until_dropped(&mut upgrade(&hub, path).await, &pings).await;
    tokio::join!(flood("/ws_proxy"), flood("/ws"));
    assert_serves(&hub).await;
}

#[tokio::test]
async fn a_message_may_come_in_fragments_with_pings_between_and_a_broken_frame_ends_its_link() {
    let hub = capped_hub("1h").await;
    let mut link = upgrade(&hub, "/ws_proxy").await;
    let (start, end) = br#"{"id": 1, "method": "agent.list"}"#.split_at(9);
    let frames =
        [frame(FIRST_FRAGMENT, start), frame(PING_FRAME, b"hi"), frame(LAST_FRAGMENT, end)];
    send(&mut link, &frames.concat()).await;
    let mut received = Vec::new();
    while !received.ends_with(b"[]}") {
        assert!(soon("the answer", link.read_buf(&mut received)).await.unwrap() > 0);
    }
    assert!(received.windows(4).any(|it| it == b"\x8a\x02hi"), "no pong in {received:?}");

    let (unmasked, compressed) = (vec![TEXT_FRAME, 0], frame(TEXT_FRAME | 0x40, b""));
    for broken in [
        unmasked,
        compressed,
        frame(LAST_FRAGMENT, b""),
        frame(PING_FRAME, &[0; 126])[..14].to_vec(),
    ] {
        let (mut link, mut received) = (upgrade(&hub, "/ws_proxy").await, Vec::new());
        send(&mut link, &broken).await;
        soon("the close", link.read_to_end(&mut received)).await.unwrap();
        assert!(received.ends_with(b"\x03\xeaUnreadable frame."), "{broken:?}: {received:?}");
    }
}

#[tokio::test]
async fn a_request_that_would_swell_when_parsed_is_refused_unparsed() {
    let hub = capped_hub("1h").await;
    let swelling = format!("[{}0]", "[[[[0]]]],".repeat(LARGE / 10));
    let call = |ids: &str| {
        format!(r#"{{"id": 1, "method": "task.wait", "params": {{"task_ids": {ids}}}}}"#)
    };
    let (status, refusal) = hub.send(hub.request(Method::POST, "/mcp").body(call(&swelling))).await;
    assert_eq!(status, 413);
    assert_mentions(refusal, "100000 JSON values");

    let mut link = Socket::open(&hub, "/ws_proxy", None).await;
    // Forgiving input opens a string that holds JSON.
    link.send_text(call(&format!("{swelling:?}"))).await;
    assert_refused(link.finish(1).await, "limit", "`task_ids`");
    link.send_text(call(&swelling)).await;
    link.closes().await;
    assert_serves(&hub).await;
}

#[tokio::test]
async fn five_hundred_flooding_connections_leave_an_honest_client_served_under_a_gib() {
    let mut hub = capped(Machine::new().with_env("BRIDGE_REQUIRE_TOKEN", true), 1024 * MIB).await;
    hub.token = Some(hub.machine.token("honest", "operator").await);
    let token = hub.machine.token_with("flood", &["--owner", "eve"]).await;
    let mut agent = hub.register(Some(&token), json!({"name": "bait"})).await;
    let long = json!({"title": "T", "to_agent": "bait", "description": "x".repeat(MIB)});
    for _ in 0..9 {
        agent.ok("task.delegate", long.clone()).await;
    }

    let call = |method: &str, params: &Value| {
        frame(
            TEXT_FRAME,
            json!({"id": 1, "method": method, "params": params}).to_string().as_bytes(),
        )
    };
    let (link, bearer) = ("GET /ws_proxy?agent=loud", format!("Authorization: Bearer {token}\r\n"));
    let page = format!("GET /api/tasks HTTP/1.1\r\nHost: localhost\r\n{bearer}\r\n");
    let floods = [
        // Long tasks, which are kept in memory while they are open.
        (link, UPGRADE.to_owned(), call("task.delegate", &long).repeat(4)),
        // A large message, and then silence.
        (
            link,
            UPGRADE.into(),
            frame(TEXT_FRAME, padded(json!({"method": "agent.heartbeat"})).as_bytes()),
        ),
        // A frame that is declared, and never sent.
        (link, UPGRADE.into(), frame(TEXT_FRAME, &vec![b' '; LARGE])[..14].to_vec()),
        // Small calls that wait.
        (
            link,
            UPGRADE.into(),
            call("task.pending", &json!({"wait_seconds": 240, "pad": vec![0; 100]})).repeat(1000),
        ),
        // Large replies that nobody reads.
        ("GET /ws", UPGRADE.into(), Vec::new()),
        ("GET /api/tasks", "\r\n".into(), page.repeat(10).into_bytes()),
        ("POST /mcp", format!("Content-Length: {}\r\n\r\n", LARGE + 1), vec![b' '; LARGE]),
    ];
    let flood = async |turn: usize| {
        let (request, headers, bytes) = &floods[turn % floods.len()];
        let mut socket = connect(&hub, request, &format!("{bearer}{headers}")).await;
        if *request == link {
            head(&mut socket).await;
        }
        // The hub may stop reading, and then the socket just stays open.
        let _ = timeout(Duration::from_secs(5), socket.write_all(bytes)).await;
        socket
    };
    let (sockets, ()) = tokio::join!(join_all((0..500).map(flood)), assert_serves(&hub));
    assert_serves(&hub).await;
    assert_eq!(large_request(&hub).await.0, 201);
    drop(sockets);
    eventually("its own room", async || {
        hub.ask(&token, "GET /api/tasks", Value::Null).await.0 == 200
    })
    .await;
}

async fn capped_hub(heartbeat_timeout: &str) -> Hub {
    let machine = Machine::new()
        .with_env("BRIDGE_HEARTBEAT_TIMEOUT", heartbeat_timeout)
        .with_env("BRIDGE_MEMORY_BUDGET", "129MiB");
    capped(machine, CAP_BYTES).await
}

/// The cap counts what is mapped for writing. That must not depend on the number of cores,
/// nor include what mimalloc only reserves.
async fn capped(machine: Machine, bytes: usize) -> Hub {
    let machine =
        machine.with_env("TOKIO_WORKER_THREADS", "2").with_env("MIMALLOC_ARENA_EAGER_COMMIT", "0");
    let mut hub = Hub::stopped(machine);
    let mut serve = hub.machine.command("prlimit");
    serve.args([&format!("--data={bytes}"), "--core=0", "agent-bridge", "serve"]);
    hub.start_with(serve).await;
    hub
}

/// Small requests get through, on a link and over HTTP.
async fn assert_serves(hub: &Hub) {
    let mut agent = hub.agent("polite").await;
    let task = json!({"title": "T", "to_agent": "polite", "description": "x".repeat(16_000)});
    let (status, task) = hub.send(hub.request(Method::POST, "/api/tasks").json(&task)).await;
    assert_eq!(status, 201, "{task}");
    assert_eq!(agent.update(&task, json!({"status": "DONE"})).await["status"], "DONE");
}

async fn large_request(hub: &Hub) -> (u16, Value) {
    let task = padded(json!({"title": "T", "to_agent": "polite"}));
    hub.send(hub.request(Method::POST, "/api/tasks").body(task)).await
}

fn padded(json: Value) -> String {
    json.to_string() + &" ".repeat(LARGE)
}

async fn flood_until_dropped(socket: &mut TcpStream, bytes: &[u8]) {
    for _ in 0..FLOOD {
        if !send(socket, bytes).await {
            return;
        }
    }
    panic!("the hub took all of it");
}

/// Whether the hub took it.
async fn send(socket: &mut TcpStream, bytes: &[u8]) -> bool {
    soon("the hub to read or to hang up", socket.write_all(bytes)).await.is_ok()
}

async fn connect(hub: &Hub, request: &str, rest: &str) -> TcpStream {
    let mut socket = TcpStream::connect(("127.0.0.1", hub.port)).await.expect("the hub died");
    send(&mut socket, format!("{request} HTTP/1.1\r\nHost: localhost\r\n{rest}").as_bytes()).await;
    socket
}

async fn upgrade(hub: &Hub, path: &str) -> TcpStream {
    let mut socket = connect(hub, &format!("GET {path}"), UPGRADE).await;
    assert_mentions(head(&mut socket).await, "101");
    socket
}

/// The start of a response, up to its status.
async fn head(socket: &mut TcpStream) -> String {
    let mut head = [0; "HTTP/1.1 200".len()];
    soon("a response", socket.read_exact(&mut head)).await.expect("the hub died");
    String::from_utf8_lossy(&head).into()
}

/// A client's WebSocket frame, with a mask that changes nothing.
fn frame(kind: u8, payload: &[u8]) -> Vec<u8> {
    let length = match payload.len() {
        short @ ..126 => vec![0x80 | short as u8],
        long => [&[0x80 | 127][..], &(long as u64).to_be_bytes()].concat(),
    };
    [&[kind][..], &length, &[0; 4], payload].concat()
}
