//! `web_fetch`, against servers of the test's own on loopback.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use axum::{
    Router,
    response::{Html, Redirect},
    routing::get,
};
use tokio::net::TcpListener;

use super::rig::*;

/// Returns its port, and the count of its page's visits.
async fn site() -> (u16, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (port, visits) = (listener.local_addr().unwrap().port(), Arc::new(AtomicUsize::new(0)));
    let counter = visits.clone();
    let page = async move || {
        counter.fetch_add(1, Ordering::SeqCst);
        Html("<h1>Orders</h1><script>track()</script>")
    };
    let app = Router::new()
        .route("/", get(page))
        .route(
            "/latin",
            get(([("content-type", "text/plain; Charset=\"latin1\"")], &b"caf\xe9"[..])),
        )
        .route(
            "/gbk",
            get(([("content-type", "text/html")], &b"<meta charset=gbk>\xc4\xe3\xba\xc3"[..])),
        )
        .route("/wide", get(([("content-type", "text/plain;charset=utf-16le")], &b"h\0i\0"[..])))
        .route("/moved", get(Redirect::temporary("/")))
        .route("/away", get(Redirect::temporary(&format!("http://localhost:{port}/"))));
    tokio::spawn(axum::serve(listener, app).into_future());
    (port, visits)
}

#[tokio::test]
async fn loopback_is_refused_however_it_is_spelled() {
    let (mut agent, (port, visits)) = (Agent::new().await, site().await);
    agent.write(".claude/settings.json", json!({"allow_private_addresses": true}));
    // The project is not trusted, so its setting does not count.
    agent.chat(&["-p", "Begin."], &"y\n".repeat(4)).await;
    for host in ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"] {
        let result =
            agent.call("web_fetch", json!({"url": format!("http://{host}:{port}/")})).await;
        assert_mentions(result, "private");
    }
    assert_eq!(visits.load(Ordering::SeqCst), 0);
}

#[tokio::test]
async fn a_page_becomes_markdown_and_a_redirect_to_another_site_is_only_reported() {
    let (mut agent, (port, visits)) = (Agent::new().await, site().await);
    let settings =
        json!({"allow_private_addresses": true, "allowed_tools": ["WebFetch(domain:127.0.0.1)"]});
    agent.write(".claude/settings.json", settings);
    agent.turn("").await;
    let url = |path| json!({"url": format!("http://127.0.0.1:{port}/{path}")});
    let page = agent.call("web_fetch", url("moved")).await;
    assert!(page.contains("# Orders") && !page.contains("track()"), "{page}");
    assert_mentions(agent.call("web_fetch", url("away")).await, "http://localhost");
    assert_eq!(visits.load(Ordering::SeqCst), 1);
}

#[tokio::test]
async fn a_page_is_read_in_the_charset_that_it_declares() {
    let (mut agent, (port, _)) = (Agent::new().await, site().await);
    agent.write(".claude/settings.json", json!({"allow_private_addresses": true}));
    agent.turn(&"y\n".repeat(3)).await;
    for (path, page) in [("latin", "café"), ("gbk", "你好"), ("wide", "hi")] {
        let url = format!("http://127.0.0.1:{port}/{path}");
        assert_eq!(agent.call("web_fetch", json!({"url": url})).await, page);
    }
}
