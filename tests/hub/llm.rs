//! Routing by a model, against a mock that answers in the shape of chat completions.

use serde_json::{Value, json};

use crate::harness::*;

fn completion(text: &str) -> Value {
    json!({
        "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m",
        "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}],
        "usage": {"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 12},
    })
}

fn with_model(machine: Machine, mock: &Mock) -> Machine {
    machine
        .with_env("LLM_ENABLED", "True")
        .with_env("LLM_BASE_URL", format!("{}/compatible-mode/v1", mock.url))
}

/// The rules would pick the first.
async fn two_experts(hub: &Hub) -> [Socket; 2] {
    let expert = async |name| hub.register(None, json!({"name": name, "skills": "sql"})).await;
    [expert("first").await, expert("second").await]
}

#[tokio::test]
async fn each_provider_is_asked_with_its_own_key_and_model() {
    let cases = [
        ("qwen", "DASHSCOPE_API_KEY", "", "qwen-max"),
        ("Moonshot", "MOONSHOT_API_KEY", "", "kimi-k3"),
        ("openai", "LLM_API_KEY", "org/local:7b", "org/local:7b"),
    ];
    for (provider, key, model, expected_model) in cases {
        let mut mock = Mock::start().await;
        let machine = Machine::new()
            .with_env("LLM_PROVIDER", provider)
            .with_env(key, "k1")
            .with_env("LLM_MODEL", model);
        let hub = Hub::on(with_model(machine, &mock)).await;
        let (experts, mut sender) = (two_experts(&hub).await, hub.agent("sender").await);
        let call =
            sender.begin("task.delegate", json!({"title": "Tune the index", "skill": "sql"})).await;

        let request = mock.next().await;
        assert_eq!(
            (&*request.path, request.header("authorization")),
            ("/compatible-mode/v1/chat/completions", "Bearer k1")
        );
        assert_eq!(request.json()["model"], expected_model);
        assert_eq!(request.json().get("temperature"), None);
        assert_eq!(request.json().get("reasoning_effort").is_some(), expected_model == "kimi-k3");
        assert_mentions(&request.body, "Tune the index");
        let (first, second) = (text(&experts[0].agent["id"]), text(&experts[1].agent["id"]));
        request.answer(200, completion(&format!("<think>{first}?</think> I pick `{second}`.")));
        assert_eq!(sender.finish(call).await.unwrap()["to_name"], "second");
    }
}

#[tokio::test]
async fn an_error_silence_or_an_ineligible_pick_falls_back_to_the_rules_and_blocks_nobody() {
    let mut mock = Mock::start().await;
    let hub = Hub::on(with_model(Machine::new(), &mock)).await;
    let ([mut first, _second], mut sender) = (two_experts(&hub).await, hub.agent("sender").await);
    let answers = [
        Some((429, json!({"error": {"message": "Slow down"}}))),
        Some((200, json!({"unexpected": true}))),
        Some((200, completion(text(&sender.agent["id"])))),
        None,
    ];
    for answer in answers {
        let call = sender.begin("task.delegate", json!({"title": "T", "skill": "sql"})).await;
        let request = mock.next().await;
        first.delegate("sender").await;
        let _unanswered = match answer {
            Some((status, body)) => {
                request.answer(status, body);
                None
            }
            None => Some(request),
        };
        let task = sender.finish(call).await.unwrap();
        assert_eq!(task["to_name"], "first");
        first.update(&task, json!({"status": "DONE"})).await;
    }
}

#[tokio::test]
async fn a_proxy_can_ask_the_model_in_place_of_the_hub() {
    let (mut mock, hub) = (Mock::start().await, Hub::open().await);
    let experts = two_experts(&hub).await;
    let mut proxy = Proxy::named(&with_model(hub.client_machine(), &mock), "sender").await;
    let call = proxy.begin_tool("task_delegate", json!({"title": "T", "skill": "sql"})).await;
    mock.next().await.answer(200, completion(text(&experts[1].agent["id"])));
    assert_eq!(tool_result(&proxy.finish(call).await).unwrap()["to_name"], "second");
}

#[tokio::test]
async fn a_model_on_this_machine_is_asked_directly_whatever_the_proxy() {
    let (mut mock, proxy) = (Mock::start().await, Mock::start().await);
    let machine =
        Machine::new().with_env("DASHSCOPE_API_KEY", "k1").with_env("HTTP_PROXY", &proxy.url);
    let hub = Hub::on(with_model(machine, &mock)).await;
    let (_experts, mut sender) = (two_experts(&hub).await, hub.agent("sender").await);
    sender.begin("task.delegate", json!({"title": "Tune the index", "skill": "sql"})).await;
    assert_eq!(mock.next().await.header("authorization"), "Bearer k1");
}
