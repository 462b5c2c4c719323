//! Runtimes on several machines, which share their conversations through MongoDB and Redis.

use mongodb::bson::{Document, doc};
use reqwest::Method;

use super::{
    api::{event, post, serve, watch},
    rig::*,
};

/// Two runtimes with homes and models of their own, which serve the same project.
struct Pair {
    agents: [Agent; 2],
    apis: [Hub; 2],
    mongo: DatabaseServer,
    redis: DatabaseServer,
}

impl Pair {
    async fn start() -> Self {
        let (mongo, redis) = tokio::join!(DatabaseServer::mongodb(), DatabaseServer::redis());
        let [mut a, mut b] = [Agent::new().await, Agent::new().await];
        std::fs::remove_dir(b.path("")).unwrap();
        std::os::unix::fs::symlink(a.path(""), b.machine.path("project")).unwrap();
        for agent in [&mut a, &mut b] {
            agent.set("AGENT_STORAGE", "mongodb");
            agent.set("AGENT_MONGODB_URL", &mongo.url);
            agent.set("AGENT_REDIS_URL", &redis.url);
        }
        let apis = tokio::join!(serve(&mut a, &[]), serve(&mut b, &[])).into();
        Self { agents: [a, b], apis, mongo, redis }
    }

    /// One whole turn on a runtime. Returns what the model was sent.
    async fn turn(&mut self, on: usize, message: &str) -> String {
        let (api, agent) = (&self.apis[on], &mut self.agents[on]);
        let request = api.send(post(api, "/chat", json!({"message": message})));
        let ((status, body), sent) = tokio::join!(request, async {
            let sent = agent.prompt().await.body["messages"].to_string();
            agent.say(&format!("Re: {message}")).await;
            sent
        });
        assert_eq!(status, 200, "{body}");
        sent
    }

    async fn say(&self, on: usize, message: &str) -> (u16, Value) {
        let api = &self.apis[on];
        api.send(post(api, "/chat", json!({"message": message}))).await
    }

    /// Expects both runtimes to show these turns, each with its reply, and no others.
    async fn assert_turns(&self, messages: &[&str]) {
        let expected = messages.iter().flat_map(|it| [it.to_string(), format!("Re: {it}")]);
        let expected = json!(expected.collect::<Vec<_>>());
        for api in &self.apis {
            assert_eq!(
                column(&api.get("/sessions/default").await["messages"], "content"),
                expected
            );
        }
    }

    async fn collection(&self, name: &str) -> mongodb::Collection<Document> {
        collection(&self.mongo, name).await
    }

    async fn redis(&self, arguments: &str) -> String {
        let script = format!("redis-cli -p {} {arguments}", self.redis.port);
        self.agents[0].machine.shell(&script).await.trim_end().into()
    }

    /// Does to the turn's lease what a long silence would.
    async fn age_the_lease(&self) {
        let update = doc! {"$set": {"turn.renewed_at": mongodb::bson::DateTime::from_millis(0)}};
        self.collection("conversations").await.update_one(doc! {}, update).await.unwrap();
    }
}

#[tokio::test]
async fn each_runtime_goes_on_where_the_other_stopped_and_either_can_rename_or_delete() {
    let mut pair = Pair::start().await;
    pair.turn(0, "$one").await;
    assert_mentions(pair.turn(1, "Two\0.").await, "Re: $one");
    let sent = pair.turn(0, "Three.").await;
    assert_mentions(&sent, "Re: Two");
    assert!(pair.turn(1, "Four.").await.starts_with(sent.trim_end_matches(']')));
    pair.assert_turns(&["$one", "Two\0.", "Three.", "Four."]).await;
    assert!(pair.agents.iter().all(|it| !it.machine.data_dir().join("sessions").exists()));

    assert_eq!(pair.say(0, "/clear").await.0, 200);
    assert_omits(pair.turn(1, "Five.").await, "Four.");
    pair.assert_turns(&["Five."]).await;

    let [a, b] = &pair.apis;
    assert_eq!(b.get("/sessions?q=three").await["sessions"][0]["title"], "$one");
    let rename = a.request(Method::PATCH, "/sessions/default").json(&json!({"title": "$two"}));
    assert_eq!(a.send(rename).await.0, 204);
    assert_eq!(b.get("/sessions/default").await["title"], "$two");
    assert_eq!(a.send(a.request(Method::DELETE, "/sessions/default")).await.0, 204);
    for name in ["conversations", "messages", "logs"] {
        assert_eq!(
            pair.collection(name).await.count_documents(doc! {}).await.unwrap(),
            0,
            "{name}"
        );
    }
    assert_eq!(pair.redis("DBSIZE").await, "0");
    assert_omits(pair.turn(1, "Six.").await, "Five.");
    pair.assert_turns(&["Six."]).await;
}

#[tokio::test]
async fn a_turn_on_one_runtime_is_watched_answered_and_cancelled_through_the_other() {
    let Pair { agents: [agent, _], apis: [a, b], .. } = &mut Pair::start().await;
    let mut log = Socket::open(&*b, "/chat/log/default", b.token.as_deref()).await;
    let mut socket = watch(a, "default").await;
    socket.send_text(r#"{"message": "Begin."}"#).await;
    agent.prompt().await;
    assert_eq!(b.send(post(b, "/chat", json!({"message": "Me too."}))).await.0, 409);
    assert_eq!(b.send(b.request(Method::DELETE, "/sessions/default")).await.0, 409);

    let answer = async |body| b.send(post(b, "/sessions/default/answers", body)).await.0;
    agent.attempt("execute_command", json!({"command": "expr 40 + 2"})).await;
    let id = &event(&mut socket, "permission_request").await["id"];
    assert_eq!(answer(json!({"id": id, "answer": "y"})).await, 204);
    assert_mentions(agent.result().await, "42");

    agent.attempt("ask_user", json!({"question": "Which colour?"})).await;
    let frame = log.find(|frame| frame["pending"][0]["type"] == "ask_user").await.unwrap();
    assert_eq!(b.get("/sessions").await["sessions"][0]["waiting"], true);
    let id = &frame["pending"][0]["id"];
    assert_eq!(answer(json!({"id": id, "decision": "approve"})).await, 400);
    log.send_text(json!({"id": id, "answer": "teal"}).to_string()).await;
    assert_mentions(agent.result().await, "teal");

    let _abandoned = agent.take_prompt().await;
    assert_eq!(b.send(post(b, "/sessions/default/cancel", json!({}))).await.0, 204);
    assert_eq!(event(&mut socket, "error").await["cancelled"], true);
    log.find(|frame| frame["entries"].to_string().contains("was cancelled")).await.unwrap();
    assert_eq!(answer(json!({"id": id, "answer": "red"})).await, 409);
    assert_eq!(b.get("/sessions/default").await["busy"], false);
}

#[tokio::test]
async fn of_messages_sent_to_both_at_once_exactly_one_is_taken() {
    let Pair { agents: [first, second], apis: [a, b], .. } = &mut Pair::start().await;
    for round in 0..10 {
        let start = async |api: &Hub| {
            let request = post(api, "/chat/stream", json!({"message": "Hello."}));
            request.header("x-session-id", round % 5).send().await.unwrap()
        };
        let (on_a, on_b) = tokio::join!(start(a), start(b));
        let (agent, taken) = match (on_a.status().as_u16(), on_b.status().as_u16()) {
            (200, 409) => (&mut *first, on_a),
            (409, 200) => (&mut *second, on_b),
            statuses => panic!("{statuses:?}"),
        };
        agent.say("Hi.").await;
        assert_mentions(taken.text().await.unwrap(), "done");
    }
}

#[tokio::test]
async fn a_runtime_that_slept_through_its_lease_adds_nothing_when_it_wakes() {
    let mut pair = Pair::start().await;
    let mut socket = watch(&pair.apis[0], "default").await;
    socket.send_text(r#"{"message": "One."}"#).await;
    let prompt = pair.agents[0].take_prompt().await;
    signal(pair.agents[0].process(), "STOP");
    assert_eq!(pair.say(1, "Too soon.").await.0, 409);

    pair.age_the_lease().await;
    assert_eq!(pair.apis[1].get("/sessions/default").await["busy"], false);
    assert_mentions(pair.turn(1, "Two.").await, "One.");
    signal(pair.agents[0].process(), "CONT");
    prompt.say("Too late.");
    assert_mentions(event(&mut socket, "error").await, "taken the conversation over");
    let sent = pair.turn(0, "Three.").await;
    assert_mentions(&sent, "Re: Two.");
    assert_omits(sent, "Too late.");
}

#[tokio::test]
async fn a_cache_that_is_old_damaged_ahead_or_gone_changes_no_message() {
    let mut pair = Pair::start().await;
    pair.turn(0, "One.").await;
    pair.assert_turns(&["One."]).await;
    let key = pair.redis("KEYS '*'").await;
    pair.redis(&format!("COPY {key} old")).await;
    pair.turn(0, "Two.").await;
    pair.assert_turns(&["One.", "Two."]).await;
    for spoil in [format!("COPY old {key} REPLACE"), format!("SET {key} '[{{'"), "FLUSHALL".into()]
    {
        pair.redis(&spoil).await;
        pair.assert_turns(&["One.", "Two."]).await;
    }

    // The cache is in use: a message that only it has is still shown.
    let messages = pair.collection("messages").await;
    let first = messages.find_one_and_delete(doc! {"_id.number": 0}).await.unwrap().unwrap();
    pair.assert_turns(&["One.", "Two."]).await;
    messages.insert_one(first).await.unwrap();

    // MongoDB is restored from a backup, and the conversation takes another course.
    pair.redis(&format!("COPY {key} old")).await;
    messages.delete_many(doc! {"_id.number": {"$gte": 2}}).await.unwrap();
    assert_omits(pair.turn(1, "Other.").await, "Two.");
    pair.redis(&format!("COPY old {key} REPLACE")).await;
    assert_omits(pair.turn(0, "Three.").await, "Two.");

    pair.redis.crash().await;
    pair.turn(1, "Four.").await;
    pair.assert_turns(&["One.", "Other.", "Three.", "Four."]).await;
}

#[tokio::test]
async fn while_the_database_is_away_requests_name_it_and_afterwards_nothing_is_missing() {
    let mut pair = Pair::start().await;
    pair.turn(0, "One.").await;
    pair.mongo.crash().await;
    let (status, body) = pair.say(0, "Unheard.").await;
    assert_eq!(status, 503);
    assert_mentions(body, "AGENT_MONGODB_URL");

    pair.mongo.restart().await;
    for api in &pair.apis {
        let is_back = async || api.send(api.request(Method::GET, "/sessions")).await.0 == 200;
        eventually("the database's return", is_back).await;
    }
    pair.turn(0, "Two.").await;
    pair.assert_turns(&["One.", "Two."]).await;

    let newer = doc! {"$set": {"format": 999, "generation": []}};
    pair.collection("conversations").await.update_one(doc! {}, newer).await.unwrap();
    assert_mentions(pair.say(1, "Three.").await.1, "newer");
}

#[tokio::test]
async fn a_wrong_setting_is_named_and_its_password_is_not() {
    let (mut agent, mongo) = (Agent::new().await, DatabaseServer::mongodb().await);
    agent.turn("").await;
    agent.finish().await;
    agent.set("AGENT_STORAGE", "MongoDB");
    let login = format!("mongodb://ann:hunter2-secret@127.0.0.1:{}", mongo.port);
    let cases = [
        ("", "", "needs AGENT_MONGODB_URL"),
        ("ann:hunter2-secret@localhost", "", "AGENT_MONGODB_URL is not like"),
        (&login, "ann:hunter2-secret@localhost", "AGENT_REDIS_URL is not like"),
        (&login, "", "Authentication failed"),
    ];
    for (url, cache_url, cause) in cases {
        agent.set("AGENT_MONGODB_URL", url);
        agent.set("AGENT_REDIS_URL", cache_url);
        agent.chat(&["--session", "new", "-p", "Hello."], "").await;
        agent.fails(cause).await;
        assert_omits(agent.stderr(), "hunter2");
    }

    // A conversation that began in a file stays there, and its commands do not get the password.
    agent.turn("y\n").await;
    agent.was_sent(&["All done."], &[]).await;
    assert_omits(agent.execute("env").await, "AGENT_MONGODB_URL");
}
