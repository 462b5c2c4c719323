//! The client of MCP servers, which stay connected for as long as their conversation is open.

use std::{collections::HashMap, env, sync::LazyLock, time::Duration};

use anyhow::{Context, anyhow, bail};
use bridge_llm::Tool;
use bridge_process::{Child, Pipes};
use futures_util::future::join_all;
use indexmap::IndexMap;
use regex::Regex;
use reqwest::redirect::Policy;
use rmcp::{
    RoleClient, ServiceExt,
    model::CallToolRequestParams,
    service::RunningService,
    transport::{
        StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
    time::timeout,
};
use url::Url;

use crate::{Secrets, cut::shorten, root::Root};

/// The longest name of a tool that OpenAI takes.
const NAME_LENGTH: usize = 64;

#[derive(Default)]
pub(crate) struct Servers {
    /// By the name that the model knows.
    tools: IndexMap<String, Offer>,
    connections: Vec<Connection>,
}

struct Offer {
    tool: Tool,
    /// Its name at its server.
    name: String,
    /// What rules and hooks know it by, which is never shortened.
    full_name: String,
    connection: usize,
    only_reads: bool,
    /// Its server wants a person to approve each call.
    always_asks: bool,
    is_ours: bool,
}

struct Connection {
    service: RunningService<RoleClient, ()>,
    _process: Option<Child>,
}

#[derive(Deserialize)]
struct Entry {
    r#type: Option<String>,
    command: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: HashMap<String, String>,
    url: Option<String>,
    #[serde(default)]
    headers: HashMap<String, String>,
}

/// The name that the model knows. One that had to be changed ends in a hash, so that it stays unique.
pub(crate) fn tool_name(server: &str, tool: &str) -> String {
    let name = full_name(server, tool);
    if name.len() <= NAME_LENGTH && name.ends_with(&format!("__{tool}")) {
        return name;
    }
    let hash = hex::encode(&Sha256::digest(json!([server, tool]).to_string())[..4]);
    format!("{name:.*}_{hash}", NAME_LENGTH - hash.len() - 1)
}

fn full_name(server: &str, tool: &str) -> String {
    plain_name(&format!("mcp__{server}__{tool}")).replace('*', "_")
}

/// With Claude Code's `_` for what a model's API does not take. A rule's `*` stays.
pub(crate) fn plain_name(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && !"-*".contains(c), "_")
}

impl Servers {
    /// Returns those that answered, and a warning for each of the others.
    pub(crate) async fn connect(
        entries: &IndexMap<String, Value>,
        own: Option<&mut (String, Command)>,
        root: &Root,
        secrets: &Secrets,
    ) -> (Self, Vec<String>) {
        let own_name = own.as_ref().map(|(name, _)| name.clone());
        let listed = entries.iter().filter(|(name, _)| Some(*name) != own_name.as_ref());
        let listed: Vec<_> =
            listed
                .map(|(name, entry)| async move {
                    (name.clone(), greet(open(entry, root, secrets)).await)
                })
                .collect();
        let mut outcomes = join_all(listed).await;
        if let Some((name, command)) = own {
            for (secret, _) in &secrets.0 {
                command.env_remove(secret);
            }
            root.place(command);
            outcomes.push((name.clone(), greet(spawn(command)).await));
        }

        let (mut servers, mut warnings) = (Self::default(), Vec::new());
        for (name, outcome) in outcomes {
            match outcome {
                Ok((connection, tools)) => {
                    servers.add(&name, connection, tools, Some(&name) == own_name.as_ref())
                }
                Err(error) => {
                    warnings.push(format!("Skipped the MCP server {name} of .mcp.json: {error:#}"))
                }
            }
        }
        (servers, warnings)
    }

    pub(crate) fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.tools.values().map(|offer| &offer.tool)
    }

    /// What rules and hooks know a tool by. A built-in one has only the one name.
    pub(crate) fn full_name<'a>(&'a self, tool: &'a str) -> &'a str {
        self.tools.get(tool).map_or(tool, |offer| &offer.full_name)
    }

    pub(crate) fn always_asks(&self, tool: &str) -> bool {
        self.tools.get(tool).is_some_and(|offer| offer.always_asks)
    }

    pub(crate) fn only_reads(&self, tool: &str) -> bool {
        self.tools.get(tool).is_some_and(|offer| offer.only_reads)
    }

    pub(crate) fn runs_unasked(&self, tool: &str) -> bool {
        self.tools.get(tool).is_some_and(|offer| offer.only_reads || offer.is_ours)
    }

    pub(crate) async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> anyhow::Result<String> {
        let offer =
            self.tools.get(tool).with_context(|| format!("no connected MCP server has {tool}"))?;
        let request = CallToolRequestParams::new(offer.name.clone()).with_arguments(arguments);
        let call = self.connections[offer.connection].service.call_tool(request);
        let result = within("MCP_TOOL_TIMEOUT", 300_000, call).await;
        let result =
            json!(result.and_then(|it| Ok(it?)).with_context(|| format!("{tool} failed"))?);

        let blocks = result["content"].as_array().into_iter().flatten().map(|block| {
            let text = [&block["text"], &block["resource"]["text"], &block["uri"]]
                .into_iter()
                .find_map(Value::as_str);
            text.map_or_else(|| format!("[{} content is left out]", block["type"]), str::to_owned)
        });
        match (blocks.collect::<Vec<_>>().join("\n"), &result["structuredContent"]) {
            (text, _) if result["isError"] == true => bail!(text),
            (text, structured @ Value::Object(_)) if text.is_empty() => Ok(structured.to_string()),
            (text, _) => Ok(text),
        }
    }

    fn add(
        &mut self,
        server: &str,
        connection: Connection,
        tools: Vec<rmcp::model::Tool>,
        is_ours: bool,
    ) {
        for it in tools {
            let always_asks = json!(it.meta)["anthropic/requiresUserInteraction"] == true;
            let tool = Tool {
                name: tool_name(server, &it.name),
                description: it.description.unwrap_or_default().into(),
                schema: json!(it.input_schema),
            };
            let only_reads = it.annotations.is_some_and(|it| it.read_only_hint == Some(true));
            let offer = Offer {
                tool,
                full_name: full_name(server, &it.name),
                always_asks,
                name: it.name.into(),
                connection: self.connections.len(),
                only_reads,
                is_ours,
            };
            self.tools.insert(offer.tool.name.clone(), offer);
        }
        self.connections.push(connection);
    }
}

async fn greet(
    opening: impl Future<Output = anyhow::Result<Connection>>,
) -> anyhow::Result<(Connection, Vec<rmcp::model::Tool>)> {
    let greeting = async {
        let connection = opening.await?;
        let tools = connection.service.list_all_tools().await?;
        Ok((connection, tools))
    };
    within("MCP_TIMEOUT", 30_000, greeting).await?
}

/// `setting` is Claude Code's variable for this wait, in milliseconds.
async fn within<T>(
    setting: &str,
    default: u64,
    work: impl Future<Output = T>,
) -> anyhow::Result<T> {
    let patience = env::var(setting).ok().and_then(|it| it.trim().parse().ok()).unwrap_or(default);
    let late = |_| anyhow!("it timed out after {patience} ms ({setting})");
    timeout(Duration::from_millis(patience), work).await.map_err(late)
}

async fn open(entry: &Value, root: &Root, secrets: &Secrets) -> anyhow::Result<Connection> {
    let expand = |text: &str| expand(text, root, secrets);
    match Entry::deserialize(entry)? {
        Entry { command: Some(program), args, env, .. } => {
            let mut command = secrets.command(expand(&program)?);
            command.args(args.iter().map(|it| expand(it)).collect::<Result<Vec<_>, _>>()?);
            root.place(&mut command);
            for (name, value) in env {
                command.env(name, expand(&value)?);
            }
            spawn(&mut command).await
        }
        Entry { r#type: Some(kind), .. } if kind == "sse" => {
            bail!("legacy SSE is not spoken; use its Streamable HTTP address")
        }
        Entry { url: Some(url), headers, .. } => {
            let headers = headers
                .iter()
                .map(|(name, value)| anyhow::Ok((name.parse()?, expand(value)?.parse()?)));
            let url: Url = expand(&url)?.parse().context("its url is not valid")?;
            let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                .custom_headers(headers.collect::<Result<_, _>>()?);
            let transport = StreamableHttpClientTransport::with_client(http_client(&url)?, config);
            let service = ().serve(transport).await?;
            Ok(Connection { service, _process: None })
        }
        _ => bail!("it has neither a command nor a url"),
    }
}

/// It follows no redirect to another origin, which would be sent the server's headers.
fn http_client(url: &Url) -> reqwest::Result<reqwest::Client> {
    let origin = url.origin();
    let redirects = Policy::custom(move |next| {
        let keeps_method = matches!(next.status().as_u16(), 307 | 308);
        match keeps_method && next.url().origin() == origin {
            true => Policy::default().redirect(next),
            false => next.stop(),
        }
    });
    bridge_llm::client_for(url).pool_max_idle_per_host(0).redirect(redirects).build()
}

async fn spawn(command: &mut Command) -> anyhow::Result<Connection> {
    let program = command.as_std().get_program().display().to_string();
    let (child, Pipes { stdin, stdout, stderr }) =
        bridge_process::spawn(command).await.with_context(|| format!("cannot run {program}"))?;
    let last_words = tokio::spawn(async {
        let (mut lines, mut last) = (BufReader::new(stderr).split(b'\n'), Vec::new());
        while let Ok(Some(line)) = lines.next_segment().await {
            last = if line.trim_ascii().is_empty() { last } else { line };
        }
        shorten(&String::from_utf8_lossy(&last), 300)
    });
    match ().serve((stdout, stdin)).await {
        Ok(service) => Ok(Connection { service, _process: Some(child) }),
        Err(error) => {
            drop(child);
            bail!("{program} did not answer as an MCP server ({error}). {}", last_words.await?)
        }
    }
}

/// `${NAME}` and `${NAME:-default}`.
fn expand(text: &str, root: &Root, secrets: &Secrets) -> anyhow::Result<String> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\{([A-Za-z0-9_]+)(?::-([^}]*))?\}").expect("a valid pattern")
    });
    let mut missing = None;
    let expanded = VARIABLE.replace_all(text, |found: &regex::Captures| {
        let value = root.environment.get(&found[1]).filter(|_| !secrets.includes(&found[1]));
        let value = value.and_then(|value| value.into_string().ok());
        let value = value.or(found.get(2).map(|default| default.as_str().into()));
        value.unwrap_or_else(|| missing.insert(found[1].to_owned()).clone())
    });
    missing.map_or(Ok(expanded.into()), |name| {
        bail!("${{{name}}} is not set, or is one of the agent's own keys")
    })
}
