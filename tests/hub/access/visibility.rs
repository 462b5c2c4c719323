//! Every way to read a task or its file gives each reader the same answer.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

/// A guarded hub with the agents `sender`, `assignee` and `stranger`, each under a token of its own.
struct Scene {
    hub: Hub,
    agents: Vec<(String, Socket)>,
}

/// What a token is shown of one task, by each way of asking.
#[derive(Debug, PartialEq)]
struct Shown {
    in_list: bool,
    in_snapshot: bool,
    by_id: bool,
    history: bool,
    as_change: bool,
    file: bool,
}

impl Shown {
    fn all(is_shown: bool) -> Self {
        Self {
            in_list: is_shown,
            in_snapshot: is_shown,
            by_id: is_shown,
            history: is_shown,
            as_change: is_shown,
            file: is_shown,
        }
    }
}

impl Scene {
    const SENDER: usize = 0;
    const ASSIGNEE: usize = 1;
    const STRANGER: usize = 2;

    /// Returns the scene with a task from `sender` to `assignee`, which has one file.
    async fn new() -> (Self, Value) {
        let hub = Hub::guarded().await;
        let mut agents = Vec::new();
        for name in ["sender", "assignee", "stranger"] {
            let token = hub.machine.token(name, "agent").await;
            let agent = hub.register(Some(&token), json!({"name": name})).await;
            agents.push((token, agent));
        }
        let (token, sender) = &mut agents[Self::SENDER];
        let upload = hub.anonymous(Method::POST, "/api/files?name=plan").bearer_auth(token);
        let (_, file) = hub.send(upload.body("the plan")).await;
        let params = json!({"title": "T", "to_agent": "assignee", "files": [file["id"]]});
        let task = sender.ok("task.delegate", params).await;
        (Self { hub, agents }, task)
    }

    fn token(&self, agent: usize) -> &str {
        &self.agents[agent].0
    }

    async fn update(&self, task: &Value, params: Value) {
        let request = self.hub.request(Method::PATCH, &format!("/api/tasks/{}", text(&task["id"])));
        assert_eq!(self.hub.send(request.json(&params)).await.0, 200);
    }

    async fn shown_to(&self, token: &str, task: &Value) -> Shown {
        let hub = &self.hub;
        let get = async |path: String| {
            hub.send(hub.anonymous(Method::GET, &path).bearer_auth(token)).await
        };
        let may_get = async |path| match get(path).await.0 {
            200 => true,
            403 => false,
            status => panic!("unexpected status {status}"),
        };
        let id = text(&task["id"]);

        let mut watcher = Socket::open(hub, "/ws", Some(token)).await;
        let snapshot = watcher.find(|message| message["type"] == "snapshot").await.unwrap();
        self.update(task, json!({"note": "A change to watch"})).await;
        // Every watcher is shown a new agent, so this marks the end of the changes to the task.
        let marker = hub.agent(&format!("marker-{}", snapshot["seq"])).await;
        let is_task_or_marker =
            |change: &Value| [&task["id"], &marker.agent["id"]].contains(&&change["data"]["id"]);
        let change = watcher.find(is_task_or_marker).await.unwrap();

        Shown {
            in_list: has(&get("/api/tasks".into()).await.1["tasks"], task),
            in_snapshot: has(&snapshot["data"]["tasks"], task),
            by_id: may_get(format!("/api/tasks/{id}")).await,
            history: may_get(format!("/api/tasks/{id}/events")).await,
            as_change: change["data"]["id"] == id,
            file: may_get(format!("/api/files/{}", text(&task["files"][0]["id"]))).await,
        }
    }
}

fn has(list: &Value, task: &Value) -> bool {
    list.as_array().unwrap().iter().any(|listed| listed["id"] == task["id"])
}

#[tokio::test]
async fn the_list_the_single_read_the_stream_and_the_file_agree_for_each_token() {
    let (scene, task) = Scene::new().await;
    let viewer = scene.hub.machine.token("screen", "viewer").await;
    let cases = [
        ("operator", scene.hub.token.as_deref().unwrap(), true),
        ("viewer", &viewer, true),
        ("sender", scene.token(Scene::SENDER), true),
        ("assignee", scene.token(Scene::ASSIGNEE), true),
        ("stranger", scene.token(Scene::STRANGER), false),
    ];
    for (name, token, may_read) in cases {
        assert_eq!(scene.shown_to(token, &task).await, Shown::all(may_read), "{name}");
    }
}

#[tokio::test]
async fn the_operations_agree_for_each_agent_whatever_its_token_may_read() {
    let (Scene { hub, agents }, task) = Scene::new().await;
    let colleague =
        hub.register(Some(&agents[Scene::ASSIGNEE].0), json!({"name": "colleague"})).await;
    let others = [colleague, hub.agent("operators-agent").await];
    for mut agent in agents.into_iter().map(|(_, agent)| agent).chain(others) {
        let name = text(&agent.agent["name"]).to_owned();
        let wait = json!({"task_ids": [task["id"]], "timeout_seconds": 0});
        let attach = json!({"title": "T", "to_agent": name, "files": [task["files"][0]["id"]]});
        let shown = [
            has(&agent.ok("task.list", json!({})).await, &task),
            agent.call("task.get", json!({"task_id": task["id"]})).await.is_ok(),
            agent.call("task.wait", wait).await.is_ok(),
            agent.call("task.delegate", attach).await.is_ok(),
        ];
        assert_eq!(shown, [name == "sender" || name == "assignee"; 4], "{name}");
    }
}

#[tokio::test]
async fn a_former_assignee_may_still_read_a_task_that_has_left_its_lists() {
    let (scene, task) = Scene::new().await;
    scene.update(&task, json!({"to_agent": "stranger"})).await;

    assert_eq!(scene.shown_to(scene.token(Scene::STRANGER), &task).await, Shown::all(true));
    assert_eq!(
        scene.shown_to(scene.token(Scene::ASSIGNEE), &task).await,
        Shown { in_list: false, in_snapshot: false, ..Shown::all(true) }
    );
}
