//! The client of MCP servers, which stay connected for as long as their conversation is open.

mod connection;
mod server;
mod sse;

use std::sync::Arc;

use anyhow::{Context, bail};
use bridge_llm::{Image, Tool};
use bridge_providers::claude::names::{MCP_FILE, REQUIRES_USER_INTERACTION};
use futures_util::future::join_all;
use indexmap::IndexMap;
use parking_lot::RwLock;
use rmcp::model::{CallToolRequestParams, ContentBlock, ResourceContents};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use tokio::process::Command;

use self::server::Server;
use crate::{root::Root, secrets::Secrets, tool_table::sanitise_name, tools::Output};

/// The longest name of a tool that OpenAI takes.
const MAX_NAME_LENGTH: usize = 64;

#[derive(Default)]
pub(crate) struct Servers {
    servers: Vec<Arc<Server>>,
    /// The servers' tools, by the name that the model knows.
    tools: RwLock<IndexMap<String, Arc<ServerTool>>>,
}

struct ServerTool {
    /// What the model is told of the tool.
    tool: Tool,
    name_at_server: String,
    /// The name that rules and hooks know the tool by, which is never shortened.
    full_name: String,
    server: Arc<Server>,
    only_reads: bool,
    /// The server wants a person to approve each call.
    always_asks: bool,
}

/// The name that the model knows a server's tool by. A name that had to be changed ends in a hash,
/// so that it stays unique.
pub(crate) fn tool_name(server: &str, tool: &str) -> String {
    let name = full_name(server, tool);
    if name.len() <= MAX_NAME_LENGTH && name.ends_with(&format!("__{tool}")) {
        return name;
    }
    let hash = hex::encode(&Sha256::digest(json!([server, tool]).to_string())[..4]);
    format!("{}_{hash}", bridge_text::prefix(&name, MAX_NAME_LENGTH - hash.len() - 1))
}

fn full_name(server: &str, tool: &str) -> String {
    sanitise_name(&format!("mcp__{server}__{tool}")).replace('*', "_")
}

impl Servers {
    /// Returns the servers that answered, and a warning for each of the others. The caller's `own`
    /// server replaces an entry of the same name.
    pub(crate) async fn connect(
        entries: &IndexMap<String, Value>,
        own: Option<&mut (String, Command)>,
        root: &Root,
        secrets: &Secrets,
    ) -> (Self, Vec<String>) {
        let own_name = own.as_ref().map(|(name, _)| name.clone());
        let of_project = entries.iter().filter(|(name, _)| Some(*name) != own_name.as_ref());
        let mut starting = Vec::new();
        for (name, entry) in of_project {
            starting.push(async move {
                (name.clone(), Server::start(name, entry, root, secrets).await)
            });
        }
        let mut outcomes = join_all(starting).await;
        if let Some((name, command)) = own {
            secrets.remove_from(command);
            root.configure(command);
            outcomes.push((name.clone(), Server::start_own(name, command).await));
        }

        let mut servers = Self::default();
        let mut warnings = Vec::new();
        for (name, outcome) in outcomes {
            match outcome {
                Ok(server) => servers.servers.push(Arc::new(server)),
                Err(error) => {
                    warnings.push(format!("Skipped the MCP server {name} of {MCP_FILE}: {error:#}"))
                }
            }
        }
        servers.index_tools();
        (servers, warnings)
    }

    /// Brings each server's connection and tools up to date. Returns what the person should be told.
    pub(crate) async fn refresh(&self, root: &Root, secrets: &Secrets) -> Vec<String> {
        let notices = join_all(self.servers.iter().map(|it| it.refresh(root, secrets))).await;
        self.index_tools();
        notices.into_iter().flatten().collect()
    }

    pub(crate) fn tools(&self) -> Vec<Tool> {
        self.tools.read().values().map(|known| known.tool.clone()).collect()
    }

    /// What the servers that offer any of these tools have to say to a model.
    pub(crate) fn instructions_for(&self, tools: &[Tool]) -> Vec<String> {
        let known: Vec<_> = tools.iter().filter_map(|tool| self.find(&tool.name)).collect();
        let is_used =
            |server: &&Arc<Server>| known.iter().any(|it| Arc::ptr_eq(&it.server, server));
        self.servers.iter().filter(is_used).filter_map(|server| server.instructions()).collect()
    }

    /// The name that rules and hooks know a tool by. A built-in tool's name is returned as it is.
    pub(crate) fn full_name(&self, tool: &str) -> String {
        self.find(tool).map_or_else(|| tool.into(), |known| known.full_name.clone())
    }

    pub(crate) fn always_asks(&self, tool: &str) -> bool {
        self.find(tool).is_some_and(|known| known.always_asks)
    }

    pub(crate) fn only_reads(&self, tool: &str) -> bool {
        self.find(tool).is_some_and(|known| known.only_reads)
    }

    pub(crate) fn runs_unasked(&self, tool: &str) -> bool {
        self.find(tool).is_some_and(|known| known.only_reads || known.server.is_own())
    }

    pub(crate) async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> anyhow::Result<Output> {
        let known =
            self.find(tool).with_context(|| format!("no connected MCP server has {tool}"))?;
        let request =
            CallToolRequestParams::new(known.name_at_server.clone()).with_arguments(arguments);
        let result = known.server.call(request).await.with_context(|| format!("{tool} failed"))?;

        let mut images = Vec::new();
        let texts: Vec<_> = result.content.iter().map(|it| text_of(it, &mut images)).collect();
        let mut text = texts.join("\n");
        if result.is_error == Some(true) {
            bail!(text);
        }
        if text.is_empty()
            && let Some(structured @ Value::Object(_)) = result.structured_content
        {
            text = structured.to_string();
        }
        Ok(Output { text, images })
    }

    fn find(&self, tool: &str) -> Option<Arc<ServerTool>> {
        self.tools.read().get(tool).cloned()
    }

    fn index_tools(&self) {
        // Every server is asked, because asking resets its answer.
        if self.servers.iter().filter(|server| server.take_new_tools()).count() == 0 {
            return;
        }
        let mut tools = IndexMap::new();
        for server in &self.servers {
            for listed in server.tools() {
                let name = tool_name(&server.name, &listed.name);
                let known = ServerTool {
                    tool: Tool {
                        name: name.clone(),
                        description: listed.description.unwrap_or_default().into(),
                        schema: json!(listed.input_schema),
                    },
                    full_name: full_name(&server.name, &listed.name),
                    name_at_server: listed.name.into(),
                    server: server.clone(),
                    only_reads: listed
                        .annotations
                        .is_some_and(|it| it.read_only_hint == Some(true)),
                    always_asks: json!(listed.meta)[REQUIRES_USER_INTERACTION] == true,
                };
                tools.insert(name, Arc::new(known));
            }
        }
        *self.tools.write() = tools;
    }
}

/// What the model is shown of one block of a result. An image is added to `images`.
fn text_of(block: &ContentBlock, images: &mut Vec<Image>) -> String {
    if let ContentBlock::Image(block) = block {
        return match Image::from_base64(&block.data) {
            Ok(image) => {
                images.push(image);
                "[An image]".into()
            }
            Err(error) => format!("[An image is left out: {error}]"),
        };
    }
    if let ContentBlock::Text(block) = block {
        return block.text.clone();
    }
    if let ContentBlock::Resource(embedded) = block
        && let ResourceContents::TextResourceContents { text, .. } = &embedded.resource
    {
        return text.clone();
    }
    if let ContentBlock::ResourceLink(link) = block {
        return link.uri.clone();
    }
    // Only the serialized block has the name of its type.
    format!("[{} content is left out]", json!(block)["type"])
}
