//! `agent-bridge runtime`: its HTTP, SSE and WebSocket API, and `chat --url`.

use reqwest::{Method, RequestBuilder};

use super::rig::*;

/// Starts the runtime. The `Hub` stands for its address and token, and runs nothing.
pub(super) async fn serve(agent: &mut Agent, flags: &[&str]) -> Hub {
    agent.start(&[&["runtime", "--dir", ".", "--port", "0"], flags].concat());
    let port = || {
        let stdout = agent.stdout();
        let (_, rest) = stdout.split_once("http://127.0.0.1:")?;
        rest[..rest.find(|it: char| !it.is_ascii_digit())?].parse().ok()
    };
    eventually("the runtime's start", async || port().is_some()).await;
    let mut api = Hub::stopped(agent.machine.clone());
    api.port = port().unwrap();
    let token = std::fs::read_to_string(agent.machine.data_dir().join("runtime-token"));
    api.token = token.ok().map(|it| it.trim().into());
    api
}

pub(super) fn post(api: &Hub, path: &str, body: Value) -> RequestBuilder {
    api.request(Method::POST, path).json(&body)
}

pub(super) async fn watch(api: &Hub, session: &str) -> Socket {
    Socket::open(api, &format!("/chat/ws/{session}"), api.token.as_deref()).await
}

pub(super) async fn event(socket: &mut Socket, kind: &str) -> Value {
    socket.find(|event| event["type"] == kind).await.expect("closed")
}

#[tokio::test]
async fn every_route_wants_the_token_and_refuses_other_websites() {
    let mut agent = Agent::new().await;
    let api = serve(&mut agent, &[]).await;
    let routes = [
        (Method::GET, "/sessions"),
        (Method::POST, "/sessions"),
        (Method::GET, "/sessions/default"),
        (Method::PATCH, "/sessions/default"),
        (Method::DELETE, "/sessions/default"),
        (Method::POST, "/sessions/default/answers"),
        (Method::POST, "/sessions/default/cancel"),
        (Method::POST, "/chat"),
        (Method::POST, "/chat/stream"),
        (Method::GET, "/chat/stream?message=Hello"),
        (Method::GET, "/chat/ws/default"),
        (Method::GET, "/chat/log/default"),
        (Method::POST, "/sign-in"),
    ];
    for (method, path) in routes {
        let requests = [
            (api.anonymous(method.clone(), path), 401),
            (api.anonymous(method.clone(), path).bearer_auth("wrong"), 401),
            (api.request(method, path).header("origin", "https://elsewhere.example"), 403),
        ];
        for (request, status) in requests {
            assert_eq!(api.send(request).await.0, status, "{path}");
        }
    }
    for path in ["/health", "/"] {
        assert_eq!(api.send(api.anonymous(Method::GET, path)).await.0, 200, "{path}");
    }
    let signed_in = api.request(Method::POST, "/sign-in").send().await.unwrap();
    let cookie = signed_in.headers()["set-cookie"].to_str().unwrap();
    assert_mentions(cookie, "HttpOnly");
    let request =
        api.anonymous(Method::GET, "/sessions").header("cookie", cookie.split(';').next().unwrap());
    assert_eq!(api.send(request).await.1["sessions"], json!([]));
}

#[tokio::test]
async fn a_sign_in_link_works_once_and_opens_a_session_that_lasts_until_signing_out() {
    let mut agent = Agent::new().await;
    let api = serve(&mut agent, &[]).await;
    let token = api.token.clone().unwrap();
    eventually("the greeting", async || agent.stdout().contains("runtime-token")).await;
    assert!(!agent.stdout().contains(&token));

    let link = agent.machine.run(&["runtime", "--link"]).await.unwrap().0;
    let code = link.trim().split_once("#token=").unwrap().1;
    assert_eq!(api.send(api.anonymous(Method::GET, "/sessions").bearer_auth(code)).await.0, 401);
    let sign_in = || api.anonymous(Method::POST, "/sign-in").bearer_auth(code);
    let signed_in = sign_in().send().await.unwrap();
    let cookie = signed_in.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    assert!(!cookie.contains(&token));
    assert_eq!(api.send(sign_in()).await.0, 401);

    // A second runtime on the same data directory knows only what a restarted one would.
    let mut later = Agent::new().await;
    let data_dir = agent.machine.data_dir().display().to_string();
    let later_api = serve(&mut later, &["--data-dir", &data_dir]).await;
    let status = async |method, path| {
        later_api.send(later_api.anonymous(method, path).header("cookie", cookie)).await.0
    };
    assert_eq!(status(Method::GET, "/sessions").await, 200);
    assert_eq!(status(Method::DELETE, "/sign-in").await, 204);
    assert_eq!(status(Method::GET, "/sessions").await, 401);
}

#[tokio::test]
async fn plain_http_from_another_machine_must_be_allowed() {
    for (flags, status) in [(&[][..], 403), (&["--plain-http"], 200)] {
        let mut agent = Agent::new().await;
        let api =
            serve(&mut agent, &[&["--public-url", "http://agent.test"], flags].concat()).await;
        let request = api.request(Method::GET, "/sessions").header("host", "agent.test");
        assert_eq!(api.send(request).await.0, status);
    }
}

#[tokio::test]
async fn a_chat_request_blocks_for_its_reply_and_its_session_takes_no_second_turn() {
    for storage in STORES {
        let mut agent = Agent::new().await;
        agent.store_in(storage).await;
        let api = serve(&mut agent, &[]).await;
        let chat = || {
            api.send(post(&api, "/chat", json!({"message": "Hello."})).header("x-session-id", "s1"))
        };
        let ((status, body), ()) = tokio::join!(chat(), async {
            agent.call("list_dir", json!({"path": "."})).await;
            assert_eq!(api.get("/sessions/s1").await["busy"], true);
            assert_eq!(chat().await.0, 409);
            agent.say("Hi there.").await;
        });
        assert_eq!(
            (status, text(&body["session_id"]), text(&body["reply"])),
            (200, "s1", "Hi there.")
        );
        let mut kinds = column(&body["events"], "type").as_array().unwrap().clone();
        kinds.dedup();
        assert_eq!(kinds, ["tool_start", "tool_result", "token", "done"]);

        let (_, session) = api.send(post(&api, "/sessions", json!({"session_id": "s1"}))).await;
        assert_eq!(
            column(&session["messages"], "role"),
            json!(["user", "assistant", "tool", "assistant"])
        );
        assert_eq!(column(&api.get("/sessions").await["sessions"], "session_id"), json!(["s1"]));

        let ((status, body), ()) =
            tokio::join!(chat(), async { agent.take_prompt().await.refuse(401, 0, "Wrong key") });
        assert_eq!(status, 502);
        assert_mentions(&body["error"], "Wrong key");
    }
}

#[tokio::test]
async fn a_bad_request_gets_its_status_with_a_kind_and_an_error() {
    let mut agent = Agent::new().await;
    let api = serve(&mut agent, &[]).await;
    let cases = [
        (post(&api, "/sessions", json!({"session_id": "../up"})), 400),
        (post(&api, "/chat", json!({"message": "Hello."})).header("x-session-id", "a b"), 400),
        (post(&api, "/chat", json!({"text": "Hello."})), 400),
        (api.request(Method::GET, "/sessions/absent"), 404),
    ];
    for (request, expected) in cases {
        let (status, body) = api.send(request).await;
        assert!(
            status == expected && body["kind"].is_string() && body["error"].is_string(),
            "{status} {body}"
        );
    }
}

#[tokio::test]
async fn a_stream_carries_the_turns_events_and_the_turn_outlasts_its_caller() {
    let mut agent = Agent::new().await;
    let api = serve(&mut agent, &[]).await;
    let by_post = || post(&api, "/chat/stream", json!({"message": "Hello."}));
    for request in [by_post(), api.request(Method::GET, "/chat/stream?message=Hello.")] {
        let ((_, body), ()) = tokio::join!(api.send(request), agent.say("你好, you."));
        let data = text(&body).lines().filter_map(|line| line.strip_prefix("data:"));
        let mut events: Vec<Value> = data.map(|json| json.parse().unwrap()).collect();
        assert_eq!(events.pop().unwrap(), json!({"type": "done", "content": "你好, you."}));
        assert_eq!(events.iter().map(|it| text(&it["content"])).collect::<String>(), "你好, you.");
    }

    drop(by_post().send().await.unwrap());
    agent.call("list_dir", json!({"path": "."})).await;
    agent.say("Still here.").await;
    eventually("the answer", async || {
        api.get("/sessions/default").await.to_string().contains("Still here.")
    })
    .await;
}

#[tokio::test]
async fn a_websocket_answers_requests_and_cancels_turns() {
    for storage in STORES {
        let mut agent = Agent::new().await;
        agent.store_in(storage).await;
        let api = serve(&mut agent, &[]).await;
        let mut socket = watch(&api, "s1").await;
        socket.send_text(r#"{"message": "Begin."}"#).await;
        for (file, answer) in [("refused", "n"), ("permitted", "yes")] {
            agent.attempt("execute_command", json!({"command": format!("touch {file}")})).await;
            let request = event(&mut socket, "permission_request").await;
            assert_mentions(&request["preview"], file);
            assert_eq!(api.get("/sessions/s1").await["pending"], json!([request]));
            socket.send_text(json!({"id": request["id"], "answer": answer}).to_string()).await;
            assert_eq!(event(&mut socket, "answered").await["id"], request["id"]);
        }
        agent.attempt("ask_user", json!({"question": "Which colour?"})).await;
        assert_eq!(agent.machine.shell("ls").await, "permitted\n");
        let answer = json!({"id": event(&mut socket, "ask_user").await["id"], "answer": "teal"});
        assert_eq!(api.send(post(&api, "/sessions/s1/answers", answer)).await.0, 204);
        assert_mentions(agent.result().await, "teal");

        for frame in ["not JSON", r#"{"message": "Meanwhile."}"#] {
            socket.send_text(frame).await;
            event(&mut socket, "refused").await;
        }
        let _abandoned = agent.take_prompt().await;
        socket.send_text(r#"{"cancel": true}"#).await;
        assert_eq!(event(&mut socket, "error").await["cancelled"], true);
        let chat = post(&api, "/chat", json!({"message": "Go on."})).header("x-session-id", "s1");
        tokio::join!(api.send(chat), agent.say("Seen by all."));
        assert_eq!(event(&mut socket, "done").await["content"], "Seen by all.");
    }
}

#[tokio::test]
async fn no_answer_in_time_is_a_no() {
    let mut agent = Agent::new().await;
    let api = serve(&mut agent, &["--answer-timeout", "1s"]).await;
    let mut socket = watch(&api, "s1").await;
    socket.send_text(r#"{"message": "Begin."}"#).await;
    agent.execute("touch made").await;
    event(&mut socket, "answered").await;
    assert!(!agent.path("made").exists());
}

#[tokio::test]
async fn chat_is_a_client_of_the_runtime_and_finds_its_token() {
    let mut agent = Agent::new().await;
    let api = serve(&mut agent, &[]).await;
    let client =
        format!("printf 'Begin.\\ny\\n' | agent-bridge chat --url {} --session far", api.url());
    let (stdout, ()) = tokio::join!(api.machine.shell(&client), async {
        assert_mentions(agent.execute("expr 40 + 2").await, "42");
        agent.say("All done.").await;
    });
    assert_mentions(stdout, "[final] All done.");
    assert_mentions(api.get("/sessions/far").await, "Begin.");
    let stranger = api.machine.with_env("RUNTIME_TOKEN", "wrong");
    assert_mentions(
        stranger.run(&["chat", "--url", &api.url(), "-p", "Hi."]).await.unwrap_err().to_lowercase(),
        "token",
    );
}

#[tokio::test]
async fn a_chat_request_can_name_a_pipeline_of_a_trusted_project() {
    let mut agent = Agent::new().await;
    let pipeline = "nodes: {shout: {type: command, command: [tr, a-z, A-Z], stdin: '{{ input }}'}}";
    agent.write(".agent-bridge/pipelines/shout.yaml", pipeline);
    for (flags, expected) in [(&[][..], "trust"), (&["--trust"], r#""reply":"PSST""#)] {
        let api = serve(&mut agent, flags).await;
        let request = post(&api, "/chat", json!({"message": "psst", "pipeline": "shout"}));
        assert_mentions(api.send(request).await.1, expected);
        agent.kill().await;
    }
}

#[tokio::test]
async fn a_chat_request_resumes_a_failed_pipeline_unless_it_is_to_be_fresh() {
    let mut agent = Agent::new().await;
    let pipeline = "
        nodes: {a: {type: command, command: [sh, -c, 'printf x >> runs']}, b: {type: command, command: ['false']}}
        edges: [{from: a, to: b}]";
    agent.write(".agent-bridge/pipelines/p.yaml", pipeline);
    let api = serve(&mut agent, &["--trust"]).await;
    for (fresh, runs) in [(false, "x"), (false, "x"), (true, "xx")] {
        let body = json!({"message": "Go.", "pipeline": "p", "fresh": fresh});
        assert_eq!(api.send(post(&api, "/chat", body)).await.0, 502);
        assert_eq!(agent.read("runs"), runs);
    }
}

#[tokio::test]
async fn idle_sessions_make_room_and_a_message_has_a_bound() {
    let mut agent = Agent::new().await;
    let api = serve(&mut agent, &[]).await;
    for number in (0..34).chain([0]) {
        let chat = post(&api, "/chat", json!({"message": "Hello."})).header("x-session-id", number);
        let ((status, body), ()) = tokio::join!(api.send(chat), agent.say("Hi."));
        assert_eq!(status, 200, "{body}");
    }
    assert_eq!(api.get("/sessions/0").await["messages"].as_array().unwrap().len(), 4);
    let flood = post(&api, "/chat", json!({"message": "x".repeat(1 << 20) + "x"}));
    assert!([400, 413].contains(&api.send(flood).await.0));
}

#[tokio::test]
async fn the_runtime_serves_only_the_conversations_of_its_project() {
    for storage in STORES {
        let mut agent = Agent::new().await;
        agent.store_in(storage).await;
        agent.write("../other/README.md", "");
        for (dir, id) in [("../other", "theirs"), (".", "ours")] {
            agent.start(&["chat", "--dir", dir, "--session", id, "-p", "Begin."]);
            agent.finish().await;
        }
        let api = serve(&mut agent, &[]).await;
        assert_eq!(column(&api.get("/sessions").await["sessions"], "session_id"), json!(["ours"]));
        assert_eq!(api.send(api.request(Method::GET, "/sessions/theirs")).await.0, 404);
    }
}
