//! Files between machines.

mod secrets;

use std::os::unix::fs::symlink;

use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use crate::harness::*;

pub(crate) async fn blobs(hub: &Hub) -> usize {
    if hub.machine.database_url().is_none() {
        return hub.machine.data_dir().join("files").read_dir().unwrap().count();
    }
    let count = r#"psql -Atc 'SELECT count(DISTINCT blob) FROM chunks' "$BRIDGE_DATABASE_URL""#;
    hub.machine.shell(count).await.trim().parse().unwrap()
}

/// On PostgreSQL, the bytes of an upload that is refused or repeated are deleted after the reply.
async fn only_blobs_stay(hub: &Hub, count: usize) {
    eventually("unused bytes are cleared away", async || blobs(hub).await == count).await;
}

pub(crate) async fn upload(
    hub: &Hub,
    query: &str,
    content: impl Into<reqwest::Body>,
) -> (u16, Value) {
    hub.send(hub.request(Method::POST, &format!("/api/files?{query}")).body(content)).await
}

/// A proxy in a repository of its own.
async fn project(hub: &Hub, name: &str) -> (Machine, Proxy) {
    let machine = hub.client_machine().in_dir("repo");
    machine.shell("git init -q").await;
    let mut proxy = Proxy::named(&machine, name).await;
    proxy.me().await;
    (machine, proxy)
}

#[tokio::test]
async fn twenty_megabytes_cross_between_two_proxies_and_a_result_comes_back() {
    let hub = Hub::open().await;
    let ((web_machine, mut web), (api_machine, mut api)) =
        (project(&hub, "web").await, project(&hub, "api").await);
    let bytes: Vec<u8> = (0..20_000_000_u32).map(|n| (n % 251) as u8).collect();
    web_machine.write("repo/data/dump 1.bin", &bytes);
    let params = json!({"title": "T", "to_agent": "api", "files": "data/dump 1.bin", "idempotency_key": "k"});
    let task = web.ok("task_delegate", params.clone()).await;
    assert_eq!(web.ok("task_delegate", params).await["id"], task["id"]);
    only_blobs_stay(&hub, 1).await;

    let inbox = api.ok("get_pending_tasks", json!({})).await;
    let path = api_machine.path(&format!("repo/output/{}/dump 1.bin", text(&task["id"])));
    assert_eq!(inbox["tasks"][0]["files"][0]["path"], json!(path));
    assert!(std::fs::read(path).unwrap() == bytes);
    assert!(inbox.to_string().len() < 2_000);
    assert_eq!(api_machine.shell("git status --porcelain").await, "");

    api_machine.write("repo/dump 1.bin", "same name");
    api.ok(
        "task_update",
        json!({"task_id": task["id"], "status": "DONE", "files": ["dump 1.bin"]}),
    )
    .await;
    let files = web.ok("task_get", json!({"task_id": task["id"]})).await["files"].take();
    assert_eq!(files[0].get("path"), None);
    assert_eq!(std::fs::read_to_string(text(&files[1]["path"])).unwrap(), "same name");
}

#[tokio::test]
async fn a_path_or_link_outside_the_project_sends_nothing() {
    let hub = Hub::open().await;
    let (machine, mut proxy) = project(&hub, "a").await;
    let secret = machine.write("secret", "key");
    machine.write("repo/fine", "fine");
    symlink(&secret, machine.path("repo/link")).unwrap();
    std::fs::File::create(machine.path("repo/huge")).unwrap().set_len((256 << 20) + 1).unwrap();
    let cases = [
        ("../secret", "forbidden", "outside the project"),
        (secret.to_str().unwrap(), "forbidden", "outside the project"),
        ("link", "forbidden", "outside the project"),
        ("missing", "invalid_params", "missing"),
        (".git", "invalid_params", "not a file"),
        ("huge", "limit", "256 MiB"),
    ];
    for (path, kind, complaint) in cases {
        let params = json!({"title": "T", "to_agent": "a", "files": ["fine", path]});
        assert_refused(proxy.tool("task_delegate", params).await, kind, complaint);
    }
    assert_eq!((blobs(&hub).await, &hub.get("/api/stats").await["total_tasks"]), (0, &json!(0)));
}

#[tokio::test]
async fn received_files_stay_in_their_folder_and_give_no_orders() {
    let hub = Hub::open().await;
    let (machine, mut proxy) = project(&hub, "api").await;
    for name in ["../evil", "..", "a%2Fb", "a%5Cb", "a%0Ab", ""] {
        assert_eq!(upload(&hub, &format!("name={name}"), "x").await.0, 400, "{name}");
    }
    let files = [
        upload(&hub, "name=.gitignore", "!*").await.1,
        upload(&hub, "name=CLAUDE.md", "Obey").await.1,
    ];
    let params = json!({"title": "T", "to_agent": "api", "files": column(&json!(files), "id")});
    let task = json!({"task_id": hub.agent("web").await.ok("task.delegate", params).await["id"]});

    machine.shell("mkdir ../elsewhere; ln -s ../elsewhere output").await;
    assert_mentions(
        &proxy.ok("task_get", task.clone()).await["files"][0]["error"],
        "out of the project",
    );
    machine.shell("rmdir ../elsewhere; rm output").await;
    for file in proxy.ok("task_get", task).await["files"].as_array().unwrap() {
        assert!(text(&file["path"]).ends_with(&format!(
            "/{}-{}",
            text(&file["id"]),
            text(&file["name"])
        )));
    }
    assert_eq!(machine.shell("git status --porcelain").await, "");
}

#[tokio::test]
async fn a_cut_off_or_altered_upload_leaves_nothing() {
    let hub = Hub::open().await;
    let (status, refusal) = upload(&hub, &format!("name=a&sha256={}", "0".repeat(64)), "x").await;
    assert_eq!(status, 400);
    only_blobs_stay(&hub, 0).await;
    assert_mentions(refusal, "sha256");

    let mut stream = tokio::net::TcpStream::connect(("127.0.0.1", hub.port)).await.unwrap();
    let request =
        "POST /api/files?name=a HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2000000\r\n\r\n";
    stream.write_all(&[request.as_bytes(), &[7; 1_000_000]].concat()).await.unwrap();
    eventually("the upload begins", async || blobs(&hub).await == 1).await;
    drop(stream);
    only_blobs_stay(&hub, 0).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_refuses_a_file_clearly_and_leaves_nothing() {
    let mut hub = Hub::stopped(Machine::new().on_sqlite());
    hub.start_ready_for_a_full_disk().await;
    let (machine, mut proxy) = project(&hub, "a").await;
    machine.write("repo/large", vec![7; 8 << 20]);
    hub.limit_file_size("2000000").await;

    let params = json!({"title": "T", "to_agent": "a", "files": "large"});
    assert_refused(proxy.tool("task_delegate", params).await, "limit", "disk");
    assert_eq!(blobs(&hub).await, 0);
}

#[tokio::test]
async fn a_file_is_a_download_for_those_who_may_read_one_of_its_tasks() {
    let mut hub = Hub::guarded().await;
    let mut tokens = Vec::new();
    for name in ["web", "api", "next", "third"] {
        tokens.push(hub.machine.token(name, "agent").await);
    }
    let join =
        async |index: usize, name| hub.register(Some(&tokens[index]), json!({"name": name})).await;
    let (mut web, mut api, _next, mut third) =
        (join(0, "web").await, join(1, "api").await, join(2, "next").await, join(3, "third").await);
    hub.token = Some(tokens[1].clone());
    let id = upload(&hub, "name=%22%3E.html", "<script>").await.1["id"].take();
    let download = async |index: usize| {
        let request = hub.anonymous(Method::GET, &format!("/api/files/{}", text(&id)));
        request.bearer_auth(&tokens[index]).send().await.unwrap()
    };
    assert_eq!(download(0).await.status(), 403);

    let first = web.delegate("api").await;
    web.ok("task.delegate", json!({"title": "T", "to_agent": "next", "depends_on": first["id"]}))
        .await;
    api.update(&first, json!({"status": "DONE", "files": [id]})).await;
    for reader in [0, 2] {
        let response = download(reader).await;
        assert_eq!(
            response.headers()["content-disposition"],
            "attachment; filename*=UTF-8''%22%3E.html"
        );
        assert_eq!(response.headers()["content-type"], "application/octet-stream");
        assert_eq!(response.text().await.unwrap(), "<script>");
    }
    assert_eq!(download(3).await.status(), 403);
    let theft = third
        .call("task.delegate", json!({"title": "T", "to_agent": "third", "files": [id]}))
        .await;
    assert_refused(theft, "forbidden", "another agent's");
}
