//! Each vendor of the manual's table, against a mock that refuses what the vendor refuses.

mod apis;

use self::apis::{Api, Thinking, responses_events, responses_message};
use super::{rig::*, worker::put_to_work};

/// A server for `jq`, with more tools than a request may hold. Each has a root `anyOf`, and answers
/// with its own name and its arguments.
const CROWDED_SERVER: &str = r#"
    def schema: {anyOf: [{properties: {id: {type: "string"}}, required: ["id"]}, {required: ["name"]}]};
    select(has("id")) | {jsonrpc, id, result: (
    if .method == "initialize" then {protocolVersion: "2025-06-18", capabilities: {tools: {}}, serverInfo: {name: "s", version: "1"}}
    elif .method == "tools/list" then {tools: [range(130) | {name: "t\(.)", inputSchema: schema, annotations: {readOnlyHint: true}}]}
    else {content: [{type: "text", text: "\(.params.name) found \(.params.arguments.id)"}]} end)}"#;

struct Vendor {
    api: Api,
    provider: &'static str,
    model: &'static str,
    /// What follows the host in the base URL, and in the address that is asked.
    paths: [&'static str; 2],
    key_header: &'static str,
}

const fn chat(provider: &'static str, model: &'static str, thinking: Thinking) -> Vendor {
    let paths = ["/v1", "/v1/chat/completions"];
    Vendor { api: Api::Chat(thinking), provider, model, paths, key_header: "authorization" }
}

const RESPONSES: Vendor = Vendor {
    api: Api::Responses,
    paths: ["/v1/", "/v1/responses"],
    ..chat("responses", "gpt-6-sol", Thinking::Refused)
};
const ANTHROPIC: Vendor = Vendor {
    api: Api::Anthropic,
    provider: "anthropic",
    model: "claude-sonnet-5-5",
    paths: ["", "/v1/messages"],
    key_header: "x-api-key",
};
const GEMINI: Vendor = Vendor {
    api: Api::Gemini,
    provider: "gemini",
    model: "gemini-3.8-flash",
    paths: ["", "/v1beta/models/gemini-3.8-flash:streamGenerateContent?alt=sse"],
    key_header: "x-goog-api-key",
};
const LOCAL: Vendor = chat("openai", "local-high", Thinking::Refused);

impl Vendor {
    async fn agent(&self) -> Agent {
        let mut agent = Agent::new().await;
        agent.set("AGENT_PROVIDER", self.provider);
        agent.set("AGENT_MODEL", self.model);
        agent.set("AGENT_BASE_URL", format!("{}{}", agent.model.url, self.paths[0]));
        agent
    }

    /// The next request, which must be one that the vendor takes after so many replies.
    async fn accept(&self, agent: &mut Agent, replies: usize) -> Prompt {
        let prompt = agent.take_prompt().await;
        assert_eq!(prompt.uri, self.paths[1]);
        assert_mentions(prompt.headers[self.key_header].to_str().unwrap(), Model::KEY);
        assert!(self.api == Api::Gemini || prompt.body["model"] == self.model);
        assert_eq!(
            self.api.refusal(&prompt.body, replies),
            None,
            "{}",
            prompt.body[self.api.history()]
        );
        prompt
    }

    /// A call to a tool past the limit, an answer, a new file, and a resumed conversation.
    async fn works(&self) {
        let mut agent = self.agent().await;
        let entry = json!({"command": "jq", "args": ["-c", "--unbuffered", CROWDED_SERVER]});
        agent.write(".mcp.json", json!({"mcpServers": {"s": entry}}));
        agent.turn("").await;
        let first = self.accept(&mut agent, 0).await;
        let first_body = first.body.clone();
        assert_mentions(&first_body["tools"], "mcp__s__t129");
        let call = json!({"tool": "mcp__s__t129", "arguments": {"id": "A7"}});
        first.send_events(&self.api.reply(Some(("call_other_tool", call))));

        let second = self.accept(&mut agent, 1).await;
        let second_body = second.body.clone();
        assert_mentions(&second_body[self.api.history()], "t129 found A7");
        assert_extends(&first_body, &second_body, self.api.history());
        second.send_events(&self.api.reply(None));
        assert_eq!(agent.exit().await, 0);
        assert_mentions(agent.stdout(), "[final] All done.");

        agent.write("new.txt", "");
        agent.turn("").await;
        assert_extends(&second_body, &self.accept(&mut agent, 2).await.body, self.api.history());
    }
}

/// The later request must be the earlier one, byte for byte, with more at the end of its history.
#[track_caller]
fn assert_extends(earlier: &Value, later: &Value, history: &str) {
    let mut start = later.clone();
    start[history].as_array_mut().unwrap().truncate(entries(&earlier[history]).count());
    assert_ne!(&start, later);
    assert_eq!(start[history].to_string(), earlier[history].to_string());
    assert!(start.to_string().as_bytes() == earlier.to_string().as_bytes(), "the rest has changed");
}

#[tokio::test]
async fn openai_and_xai_get_their_reasoning_back() {
    RESPONSES.works().await;
    Vendor { provider: "xai", model: "grok-4.7", ..RESPONSES }.works().await;
}

#[tokio::test]
async fn anthropic_gets_its_thinking_blocks_back() {
    ANTHROPIC.works().await;
    Vendor { model: "claude-of-next-year", ..ANTHROPIC }.works().await;
}

#[tokio::test]
async fn gemini_gets_its_signatures_back_on_both_of_its_apis() {
    GEMINI.works().await;
    chat("openai", GEMINI.model, Thinking::Signed).works().await;
}

#[tokio::test]
async fn reasoning_goes_back_to_the_vendors_that_send_it() {
    let models = [
        ("deepseek", "deepseek-flash"),
        ("kimi", "kimi-k3"),
        ("zai", "glm-4.6"),
        ("qwen", "qwen3-max"),
        ("openrouter", "moonshotai/kimi-k3"),
    ];
    for (provider, model) in models {
        chat(provider, model, Thinking::Required).works().await;
    }
}

#[tokio::test]
async fn azure_keeps_the_query_of_its_address() {
    let paths = [
        "/openai/deployments/team?api-version=2025-04-01-preview",
        "/openai/deployments/team/chat/completions?api-version=2025-04-01-preview",
    ];
    Vendor { paths, key_header: "api-key", ..chat("azure", "team", Thinking::Refused) }
        .works()
        .await;
}

#[tokio::test]
async fn mistral_takes_over_a_conversation_without_another_models_reasoning() {
    let deepseek = chat("deepseek", "deepseek-flash", Thinking::Required);
    let mistral = chat("mistral", "mistral-large-latest", Thinking::Refused);
    mistral.works().await;

    let mut agent = deepseek.agent().await;
    agent.turn("").await;
    agent.take_prompt().await.send_events(&deepseek.api.reply(Some(("list_dir", json!({})))));
    agent.prompt().await;
    agent.kill().await;
    agent.chat(&["--api", mistral.provider, "--model", mistral.model, "-p", "Go on."], "").await;
    assert_mentions(mistral.accept(&mut agent, 1).await.body, "Ab3dE6gH9");
}

#[tokio::test]
async fn each_of_fifty_requests_begins_with_the_one_before_it() {
    let mut agent = Agent::new().await;
    agent.turn("").await;
    for round in 0..50 {
        let earlier = agent.prompt().await.body.clone();
        agent.call("write_file", json!({"path": format!("{round}.txt"), "content": ""})).await;
        assert_extends(&earlier, &agent.prompt().await.body, "messages");
    }
}

#[tokio::test]
async fn effort_and_the_output_limit_reach_each_api() {
    let cases = [
        (LOCAL, "/reasoning_effort", "/max_tokens"),
        (RESPONSES, "/reasoning/effort", "/max_output_tokens"),
        (ANTHROPIC, "/output_config/effort", "/max_tokens"),
        (
            GEMINI,
            "/generationConfig/thinkingConfig/thinkingLevel",
            "/generationConfig/maxOutputTokens",
        ),
    ];
    for (vendor, effort, limit) in cases {
        let mut agent = vendor.agent().await;
        agent
            .chat(&["--reasoning-effort", "Low", "--max-output-tokens", "900", "-p", "Hi"], "")
            .await;
        let mut body = vendor.accept(&mut agent, 0).await.body;
        body["tools"].take();
        assert_eq!(body.pointer(limit), Some(&json!(900)), "{body}");
        assert!(
            body.pointer(effort).is_some_and(|it| text(it).eq_ignore_ascii_case("low")),
            "{body}"
        );
    }
}

#[tokio::test]
async fn a_refusal_a_filter_and_a_reply_that_is_all_reasoning_fail_the_turn() {
    let chat =
        |delta, reason| vec![json!({"choices": [{"delta": delta, "finish_reason": reason}]})];
    let refusal = responses_message(json!({"type": "refusal", "refusal": "Not that."}));
    let mut refused = ANTHROPIC.api.reply(None);
    refused[8]["delta"]["stop_reason"] = "refusal".into();
    let cases = [
        (LOCAL, chat(json!({"refusal": "Not that."}), "stop"), "refused: Not that."),
        (LOCAL, chat(json!({"content": "Well"}), "content_filter"), "filter"),
        (LOCAL, chat(json!({"reasoning_content": "Hm"}), "length"), "AGENT_MAX_OUTPUT_TOKENS"),
        (RESPONSES, responses_events(&[refusal]), "refused: Not that."),
        (ANTHROPIC, refused, "refused"),
        (GEMINI, vec![json!({"candidates": [{"finishReason": "SAFETY"}]})], "filter"),
        (GEMINI, vec![json!({"promptFeedback": {"blockReason": "SAFETY"}})], "SAFETY"),
    ];
    for (vendor, events, cause) in cases {
        let mut agent = vendor.agent().await;
        agent.turn("").await;
        agent.take_prompt().await.send_events(&events);
        agent.fails(cause).await;
    }
}

#[tokio::test]
async fn an_image_reaches_each_api() {
    for vendor in [LOCAL, RESPONSES, ANTHROPIC, GEMINI] {
        let mut agent = vendor.agent().await;
        std::fs::write(agent.path("Shot.PNG"), b"\x89PNG\r\n\x1a\n\0").unwrap();
        agent.turn("").await;
        let call = ("read_file", json!({"path": "Shot.PNG"}));
        agent.take_prompt().await.send_events(&vendor.api.reply(Some(call)));
        agent.was_sent(&["image/png", "iVBORw0KGgoA"], &[]).await;
    }
}

#[tokio::test]
async fn a_task_costs_what_its_tokens_do_at_the_users_price() {
    for vendor in [LOCAL, RESPONSES, ANTHROPIC, GEMINI] {
        let (hub, agent) = (Hub::open().await, vendor.agent().await);
        let (mut agent, _sender, task) = put_to_work(agent, &hub, &["--price", "250/2500"]).await;
        agent.take_prompt().await.send_events(&vendor.api.reply(Some(("list_dir", json!({})))));
        agent.take_prompt().await.refuse(400, 0, "No more");
        let usage = &hub.task_reaches(&task, "status", "FAILED").await["usage"];
        assert_eq!([&usage["input_tokens"], &usage["output_tokens"]], [1000, 100]);
        assert_eq!(usage["cost_usd"], 0.5);
    }
}
