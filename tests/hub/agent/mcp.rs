//! MCP servers from `.mcp.json` that work, hang and fail.

use super::rig::*;

/// A server for `jq`. Its tool `env` gives its environment, `shout` capitals, and `hang` nothing.
/// A call of `meet` is answered only once another call has come.
const SERVER: &str = r#"
    def tool($name; $reads): {name: $name, inputSchema: {type: "object"}, annotations: {readOnlyHint: $reads}};
    def text: {result: {content: [{type: "text", text: tostring}]}};
    select(has("id")) | ., (select(.params.name == "meet") | input) | {jsonrpc, id} +
    if .method == "initialize" then
        {result: {protocolVersion: "2025-06-18", capabilities: {tools: {}}, serverInfo: {name: "s", version: "1"}}}
    elif .method == "tools/list" then {result: {tools: [tool("env", "hang", "meet"; true), tool("shout"; false)]}}
    elif .params.name == "env" then $ENV | text
    elif .params.name == "shout" then .params.arguments.words | ascii_upcase | text
    elif .params.name == "meet" then "Met" | text
    elif .params.name == "hang" then empty
    else {error: {code: -32601, message: "No such method"}} end"#;

/// Lists [`SERVER`] as `notes`. Each start of it adds a line to the file `starts`.
pub(super) fn add_server(agent: &mut Agent) {
    agent.set("SHELF", "top");
    let args = ["-c", r#"echo >> starts; exec jq -c --unbuffered "$0""#, SERVER];
    let env = json!({"SHELF": "${SHELF}", "ROOM": "${ROOM:-attic}"});
    agent.write(
        ".mcp.json",
        json!({"mcpServers": {"notes": {"command": "sh", "args": args, "env": env}}}),
    );
}

#[tokio::test]
async fn a_server_stays_connected_gets_no_key_and_only_its_read_only_tools_run_unasked() {
    let mut agent = Agent::new().await;
    add_server(&mut agent);
    agent.turn("n\ny\n").await;
    let env: Value = agent.call("mcp__notes__env", json!({})).await.parse().unwrap();
    assert_eq!(
        [&env["SHELF"], &env["ROOM"], &env["AGENT_API_KEY"]],
        [&json!("top"), &json!("attic"), &Value::Null]
    );
    assert_omits(agent.call("mcp__notes__shout", json!({"words": "psst"})).await, "PSST");
    assert_eq!(agent.call("mcp__notes__shout", json!({"words": "psst"})).await, "PSST");
    agent.finish().await;
    assert_eq!(agent.read("starts"), "\n");
}

#[tokio::test]
async fn a_hung_call_becomes_a_result_that_names_its_server() {
    let mut agent = Agent::new().await;
    add_server(&mut agent);
    agent.set("MCP_TOOL_TIMEOUT", 200);
    agent.turn("").await;
    assert!(agent.prompt().await.tools().contains(&"mcp__notes__hang"));
    assert_mentions(agent.call("mcp__notes__hang", json!({})).await, "notes");
    agent.finish().await;
}

#[tokio::test]
async fn a_server_that_hangs_or_cannot_start_is_skipped_by_name() {
    let servers = json!({
        "sluggard": {"command": "sleep", "args": ["300"]},
        "absentee": {"command": "no-such-program"},
        "quitter": {"command": "false"},
        "shapeless": {"args": 7},
    });
    let mut agent = Agent::new().await;
    agent.write(".mcp.json", json!({"mcpServers": servers}));
    agent.set("MCP_TIMEOUT", 2500);
    agent.turn("").await;
    agent.finish().await;
    assert_mentions(agent.stderr(), "Waiting for the MCP servers");
    servers.as_object().unwrap().keys().for_each(|name| assert_mentions(agent.stderr(), name));
}

#[tokio::test]
async fn the_read_only_calls_of_one_reply_run_together() {
    let mut agent = Agent::new().await;
    add_server(&mut agent);
    agent.turn("").await;
    agent.take_prompt().await.call(&[("mcp__notes__meet", "{}"); 2]);
    assert_eq!(agent.prompt().await.results(), ["Met", "Met"]);
}

#[tokio::test]
async fn a_server_over_http_is_sent_its_headers() {
    let (mut agent, mut server) = (Agent::new().await, Mock::start().await);
    let entry = json!({"url": server.url, "headers": {"Authorization": "Bearer ${PASS}"}});
    agent.write(".mcp.json", json!({"mcpServers": {"remote": entry}}));
    agent.set("PASS", "sesame");
    agent.turn("").await;
    assert_eq!(server.next().await.header("authorization"), "Bearer sesame");
}

#[tokio::test]
async fn a_server_that_the_settings_rule_out_is_not_started() {
    let cases = [
        json!({"disabledMcpjsonServers": ["notes"]}),
        json!({"deniedMcpServers": [{"serverName": "notes"}]}),
        json!({"allowedMcpServers": [{"serverName": "notes"}, {"serverCommand": ["true"]}]}),
    ];
    for settings in cases {
        let mut agent = Agent::new().await;
        add_server(&mut agent);
        agent.write(".claude/settings.local.json", settings);
        agent.turn("").await;
        agent.was_sent(&[], &["mcp__notes"]).await;
        assert!(!agent.path("starts").exists());
    }
}

#[tokio::test]
async fn tools_whose_names_are_too_long_stay_apart_and_keep_their_rules() {
    let (mut agent, server) = (Agent::new().await, "n".repeat(60));
    let entry = json!({"command": "jq", "args": ["-c", "--unbuffered", SERVER]});
    agent.write(".mcp.json", json!({"mcpServers": {&server: entry}}));
    let rules =
        json!({"allow": [format!("mcp__{server}")], "deny": [format!("mcp__{server}__shout")]});
    agent.write(".claude/settings.json", json!({"permissions": rules}));
    agent.turn("").await;
    let tools = agent.prompt().await.tools();
    let names: Vec<_> =
        tools.into_iter().filter(|it| it.starts_with("mcp__")).map(str::to_owned).collect();
    let [env, _, _, shout] = &names[..] else { panic!("{names:?}") };
    assert!(names.iter().all(|name| name.len() <= 64));
    assert_mentions(agent.call(env, json!({})).await, "HOME");
    assert_mentions(agent.call(shout, json!({"words": "psst"})).await, "denied by the rule");
}

#[tokio::test]
async fn a_proxy_is_used_for_other_machines_but_not_for_a_model_or_server_on_this_one() {
    let (mut agent, mut server, mut proxy) =
        (Agent::new().await, Mock::start().await, Mock::start().await);
    agent.write(".mcp.json", json!({"mcpServers": {"local": {"url": server.url}}}));
    agent.set("HTTP_PROXY", &proxy.url);
    agent.turn("").await;
    server.next().await.answer(500, json!({}));
    drop(server);
    agent.finish().await;

    agent.start(&["chat", "--base-url", "http://model.invalid/v1", "-p", "Begin."]);
    assert_eq!(proxy.next().await.header("host"), "model.invalid");
}

/// A server for `jq`. Its tool `crash` ends it, `unlock` adds a tool, and `draw` gives an image.
const FICKLE_SERVER: &str = r#"
    def tools: {tools: map({name: ., inputSchema: {type: "object"}, annotations: {readOnlyHint: true}})};
    foreach (inputs | select(has("id"))) as $it (["crash", "unlock", "draw"];
    if $it.params.name == "unlock" then . + ["vault"] else . end;
    if $it.params.name == "crash" then halt
    elif $it.params.name == "unlock" then {jsonrpc: "2.0", method: "notifications/tools/list_changed"}
    else empty end,
    {jsonrpc: "2.0", id: $it.id, result: (
    if $it.method == "initialize" then {protocolVersion: "2025-06-18", capabilities: {tools: {listChanged: true}},
        serverInfo: {name: "s", version: "1"}, instructions: "Unlock before you ask."}
    elif $it.method == "tools/list" then tools
    elif $it.params.name == "draw" then {content: [{type: "image", mimeType: "image/gif", data: "R0lGODlh"}]}
    else {content: [{type: "text", text: "Ran \($it.params.name)"}]} end)})"#;

#[tokio::test]
async fn a_server_may_instruct_change_its_tools_crash_and_draw_within_one_turn() {
    let mut agent = Agent::new().await;
    let entry = json!({"command": "jq", "args": ["-nc", "--unbuffered", FICKLE_SERVER]});
    agent.write(".mcp.json", json!({"mcpServers": {"s": entry}}));
    agent.turn("").await;
    agent.was_sent(&["Unlock before you ask."], &["mcp__s__vault"]).await;
    agent.call("mcp__s__unlock", json!({})).await;
    assert_eq!(agent.call("mcp__s__vault", json!({})).await, "Ran vault");

    assert_mentions(agent.call("mcp__s__crash", json!({})).await, "mcp__s__crash failed");
    assert!(!agent.prompt().await.tools().contains(&"mcp__s__vault"));
    agent.call("mcp__s__draw", json!({})).await;
    agent.was_sent(&["data:image/gif;base64,R0lGODlh"], &[]).await;
    agent.finish().await;
    assert_mentions(agent.stderr(), "connected again");
}

#[tokio::test]
async fn a_server_that_speaks_only_2026_07_28_is_used() {
    let server = r#"select(has("id")) | {jsonrpc, id} +
        if .params._meta["io.modelcontextprotocol/protocolVersion"] != "2026-07-28"
        then {error: {code: -32601, message: "Only 2026-07-28 is spoken"}}
        else {result: ({resultType: "complete", ttlMs: 0, cacheScope: "private"} +
        if .method == "server/discover" then {supportedVersions: ["2026-07-28"], capabilities: {tools: {}}}
        elif .method == "tools/list" then {tools: [{name: "now", inputSchema: {type: "object"}}]}
        else {content: [{type: "text", text: "Noon"}]} end)} end"#;
    let mut agent = Agent::new().await;
    let entry = json!({"command": "jq", "args": ["-c", "--unbuffered", server]});
    agent.write(".mcp.json", json!({"mcpServers": {"clock": entry}}));
    agent.turn("y\n").await;
    assert_eq!(agent.call("mcp__clock__now", json!({})).await, "Noon");
}

#[tokio::test]
async fn the_hubs_own_sse_endpoint_is_a_server_like_any_other() {
    let (mut agent, hub) = (Agent::new().await, Hub::open().await);
    let _backend = hub.agent("backend").await;
    let entry = json!({"type": "sse", "url": format!("http://127.0.0.1:{}/sse", hub.port)});
    agent.write(".mcp.json", json!({"mcpServers": {"hub": entry}}));
    agent.turn("y\n").await;
    assert_mentions(agent.call("mcp__hub__agent_list", json!({})).await, "backend");
    agent.finish().await;
}
