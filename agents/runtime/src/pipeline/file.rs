//! A pipeline as its file declares it.

use std::time::Duration;

use bridge_protocol::Seconds;
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Map, Value};

/// An edge that leads to this name ends the run.
pub(super) const END: &str = "end";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `nodes`")]
pub(super) struct File {
    #[serde(default)]
    pub(super) inputs: Map<String, Value>,
    #[serde(default = "default_max_steps")]
    pub(super) max_steps: usize,
    start: Option<String>,
    pub(super) result: Option<String>,
    #[serde(deserialize_with = "nodes")]
    pub(super) nodes: IndexMap<String, Node>,
    #[serde(default)]
    pub(super) edges: Vec<Edge>,
}

#[derive(Deserialize)]
pub(super) struct Node {
    output: Option<String>,
    /// Whether the step's output is parsed as JSON.
    #[serde(default)]
    pub(super) json: bool,
    #[serde(flatten)]
    pub(super) step: Step,
}

/// A step is displayed as its `type`.
#[derive(Deserialize, strum::Display)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(super) enum Step {
    Agent(AgentStep),
    Command(CommandStep),
    Mcp(McpStep),
    Task(TaskStep),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AgentStep {
    pub(super) prompt: String,
    pub(super) agent: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CommandStep {
    #[serde(deserialize_with = "words")]
    pub(super) command: Vec<String>,
    #[serde(default)]
    pub(super) stdin: String,
    #[serde(default, deserialize_with = "period")]
    pub(super) timeout: Option<Duration>,
    #[serde(default)]
    pub(super) allow_failure: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct McpStep {
    pub(super) server: String,
    pub(super) tool: String,
    #[serde(default)]
    pub(super) arguments: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TaskStep {
    pub(super) title: String,
    #[serde(default)]
    pub(super) description: String,
    pub(super) to_agent: Option<String>,
    pub(super) to_project: Option<String>,
    pub(super) skill: Option<String>,
    #[serde(default, deserialize_with = "period")]
    pub(super) timeout: Option<Duration>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Edge {
    pub(super) from: String,
    pub(super) to: String,
    pub(super) when: Option<String>,
}

impl File {
    pub(super) fn start(&self) -> &str {
        self.start.as_ref().or(self.nodes.keys().next()).map_or(END, String::as_str)
    }

    /// The edges that leave a node, in the order in which they are tried.
    pub(super) fn edges_from(&self, node: &str) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(move |edge| edge.from == node)
    }
}

impl Node {
    /// The key in the run's values under which this node's output is stored. `name` is the node's
    /// own.
    pub(super) fn output_key<'a>(&'a self, name: &'a str) -> &'a str {
        self.output.as_deref().unwrap_or(name)
    }
}

fn default_max_steps() -> usize {
    20
}

/// Reads the nodes one by one, so that an error can name its node.
fn nodes<'de, D: Deserializer<'de>>(deserializer: D) -> Result<IndexMap<String, Node>, D::Error> {
    let read = |(name, node)| match serde_json::from_value(node) {
        Ok(node) => Ok((name, node)),
        Err(error) => Err(D::Error::custom(format!("node {name}: {error}"))),
    };
    Map::deserialize(deserializer)?.into_iter().map(read).collect()
}

fn words<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let Value::Array(words) = Value::deserialize(deserializer)? else {
        return Err(D::Error::custom("`command` must be a list of the program and its arguments"));
    };
    words.into_iter().map(scalar).collect()
}

fn period<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    let Seconds(period) = scalar::<D::Error>(Value::deserialize(deserializer)?)?
        .parse()
        .map_err(|error| D::Error::custom(format!("`timeout` {error}")))?;
    Ok(Some(period))
}

fn scalar<E: Error>(value: Value) -> Result<String, E> {
    let Value::String(text) = value else {
        return Err(E::custom(format!("{value} should be text; put it in quotes")));
    };
    Ok(text)
}
