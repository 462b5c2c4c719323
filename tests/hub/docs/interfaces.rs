//! Methods, tools and routes, against those that the programs have.

use bridge_protocol::Method;
use serde_json::{Value, json};

use super::{page::spans, *};

/// Each tool's name, and each of its parameters like `task_get(task_id*)`.
fn signatures(tools: impl IntoIterator<Item = (String, Value)>) -> Names {
    let mut names = Names::new();
    for (tool, schema) in tools {
        for name in schema["properties"].as_object().unwrap().keys() {
            let is_required =
                schema["required"].as_array().is_some_and(|it| it.contains(&json!(name)));
            names.insert(format!("{tool}({name}{})", if is_required { "*" } else { "" }));
        }
        names.insert(tool);
    }
    // The page says once that every write takes an idempotency key.
    names.retain(|name| !name.contains("idempotency_key"));
    names
}

/// The signatures in the tables whose first column is `first`. Parameters in brackets are not in
/// the schemas.
fn documented_signatures(page: &Page, first: &str) -> Names {
    let mut names = Names::new();
    for row in page.rows(first) {
        let shown = row["Parameters"].split("(`").next().unwrap();
        for tool in spans(&row["Tool"]) {
            names.extend(spans(shown).iter().map(|name| format!("{tool}({name})")));
            names.insert(tool);
        }
    }
    names
}

fn mcp_signatures(response: &Value) -> Names {
    let tools = response["result"]["tools"].as_array().unwrap().iter();
    signatures(tools.map(|tool| (text(&tool["name"]).into(), tool["inputSchema"].clone())))
}

/// The routes in a page's tables, like `GET /sessions/{id}`.
fn documented_routes(page: &str) -> Names {
    let routes = Page::read(page).listed("Route");
    routes.iter().map(|route| route.split('?').next().unwrap().replace("WS ", "GET ")).collect()
}

/// An axum router cannot list its routes, so they are read from the code that adds them.
fn routes_in(dir: &str) -> Names {
    let mut routes = Names::new();
    for call in code(dir).split(".route(").skip(1) {
        let call = call.split(';').next().unwrap();
        let path = call.split('"').nth(1).unwrap();
        let methods: Vec<_> = found(r"\b(get|post|put|patch|delete|any)\(", call);
        routes.extend(methods.iter().map(|method| format!("{} {path}", method.to_uppercase())));
    }
    routes
}

#[test]
fn the_methods_are_the_documented_ones() {
    let pair = |method: &Method| (method.name(), method.tool().map_or("", |tool| tool.name));
    let real = Method::ALL.iter().map(pair).map(|(method, tool)| format!("{method} {tool}"));
    let rows = Page::read("docs/operations.md").rows("Method");
    let documented =
        rows.iter().map(|it| format!("{} {}", it["Method"], it["Tool"]).replace('`', ""));
    assert_documented("methods", &real.collect(), &documented.collect());
}

#[tokio::test]
async fn the_hub_and_the_proxy_list_the_documented_tools_and_parameters() {
    let (hub, page) = (Hub::open().await, Page::read("docs/operations.md"));
    let mut documented = documented_signatures(&page, "Method");
    let listed = Sse::open(&hub, "/sse").await.request("tools/list", json!({})).await.1;
    assert_documented("the hub's tools", &mcp_signatures(&listed), &documented);

    documented.extend(documented_signatures(&page, "Tool"));
    documented.remove("agent_register(name*)");
    documented.insert("agent_register(name)".into());
    let listed =
        Proxy::named(&hub.client_machine(), "b").await.request("tools/list", json!({})).await;
    assert_documented("the proxy's tools", &mcp_signatures(&listed), &documented);
}

#[tokio::test]
async fn the_built_in_agent_offers_the_documented_tools_and_parameters() {
    let mut model = Model::start(Format::Anthropic).await;
    let machine = model.serve(&Machine::new().in_dir("project"));
    machine.write("project/.claude/skills/a/SKILL.md", "---\ndescription: A skill\n---\n");
    let _chat =
        machine.command("agent-bridge").args(["chat", "--dir", ".", "-p", "Hi"]).spawn().unwrap();
    let prompt = model.next().await;
    let tools = prompt.body["tools"].as_array().unwrap().iter();
    let real = signatures(tools.map(|it| (text(&it["name"]).into(), it["input_schema"].clone())));
    let mut documented = documented_signatures(&Page::read("docs/agent.md"), "Tool");
    documented.retain(|name| !name.starts_with("mcp__"));
    assert_documented("the built-in agent's tools", &real, &documented);
}

#[test]
fn the_hubs_routes_are_the_documented_ones() {
    let documented = documented_routes("docs/clients.md");
    assert_documented("the hub's routes", &bridge_server::routes(), &documented);
}

#[test]
fn the_routes_of_runtime_and_gateway_are_the_documented_ones() {
    for (dir, page) in [
        ("agents/runtime/src", "docs/runtime.md"),
        ("agents/gateway/src", "docs/gateway.md"),
        ("crates/access/src", "docs/access.md"),
    ] {
        assert_documented(&format!("routes in {dir}"), &routes_in(dir), &documented_routes(page));
    }
}
