//! The tools: a call read into a type, what it touches, and where it is carried out.

mod command;
mod files;
mod search;
mod table;
mod web;

use anyhow::{Context, bail};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

pub(crate) use self::table::{
    BUILT_IN, check_name, covers, for_hooks, names_of, only_reads, our_name,
};
use crate::{
    Secrets,
    agent::Agent,
    cut::shorten,
    permissions::{self, Decision, Mode, Subject},
    project::definition::find,
    root::Root,
    workplace::Workplace,
};

/// A longer result is cut. Tools that can say how to get the rest stop a little short of it.
pub(crate) const RESULT_BYTES: usize = 50_000;
const PAGE_BYTES: usize = RESULT_BYTES - 3_000;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    ReadFile {
        path: String,
        offset: Option<usize>,
        limit: Option<usize>,
    },
    ListDir {
        #[serde(default)]
        path: String,
    },
    Glob {
        pattern: String,
        #[serde(default)]
        path: String,
    },
    Grep {
        pattern: String,
        #[serde(default)]
        path: String,
        glob: Option<String>,
    },
    WriteFile {
        path: String,
        content: String,
    },
    ReplaceInFile {
        path: String,
        old_text: String,
        new_text: String,
    },
    ExecuteCommand {
        command: String,
        timeout_seconds: Option<u64>,
    },
    WebFetch {
        url: Url,
    },
    LoadSkill {
        name: String,
    },
    Agent {
        prompt: String,
        name: Option<String>,
    },
    AskUser {
        question: String,
    },
    Todo {
        items: Vec<String>,
    },
    #[serde(skip)]
    Mcp {
        tool: String,
        arguments: Map<String, Value>,
    },
}

impl Call {
    pub(crate) fn parse(tool: &str, arguments: &Value) -> anyhow::Result<Self> {
        let Value::Object(given) = arguments else {
            let text = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
            bail!("the arguments of {tool} are not a JSON object: {}", shorten(&text, 200));
        };
        match table::find(tool) {
            None => Ok(Self::Mcp { tool: tool.into(), arguments: given.clone() }),
            Some(known) => serde_json::from_value(json!({tool: known.tidy(given)?}))
                .with_context(|| format!("bad arguments for {tool}")),
        }
    }

    /// What it is about, in a few words.
    pub(crate) fn title(&self) -> String {
        match self {
            Self::ListDir { path } if path.is_empty() => ".".into(),
            Self::ReadFile { path, .. }
            | Self::ListDir { path }
            | Self::WriteFile { path, .. }
            | Self::ReplaceInFile { path, .. } => path.clone(),
            Self::Glob { pattern, .. } | Self::Grep { pattern, .. } => pattern.clone(),
            Self::ExecuteCommand { command, .. } => command.clone(),
            Self::WebFetch { url } => url.to_string(),
            Self::LoadSkill { name } | Self::Agent { name: Some(name), .. } => name.clone(),
            Self::Agent { prompt: text, .. } | Self::AskUser { question: text } => text.clone(),
            Self::Todo { items } => items.join("; "),
            Self::Mcp { arguments, .. } => json!(arguments).to_string(),
        }
    }

    /// All that a person needs to see to permit it.
    pub(crate) fn preview(&self) -> String {
        let marked = |mark, text: &str| {
            text.lines().map(|line| format!("\n{mark} {line}")).collect::<String>()
        };
        match self {
            Self::WriteFile { path, content } => format!("{path}{}", marked('+', content)),
            Self::ReplaceInFile { path, old_text, new_text } => {
                format!("{path}{}{}", marked('-', old_text), marked('+', new_text))
            }
            Self::Grep { pattern, path, .. } if !path.is_empty() => format!("{pattern} in {path}"),
            _ => self.title(),
        }
    }

    /// What the rules judge. A path outside the project fails here, before anyone is asked.
    pub(crate) fn subject(&self, root: &Root) -> anyhow::Result<Subject<'_>> {
        let inside = |path| root.target(path);
        Ok(match self {
            Self::ReadFile { path, .. }
            | Self::ListDir { path }
            | Self::Glob { path, .. }
            | Self::Grep { path, .. } => Subject::Read(inside(path)?),
            Self::WriteFile { path, .. } | Self::ReplaceInFile { path, .. } => {
                Subject::Edit(inside(path)?)
            }
            Self::ExecuteCommand { command, .. } => Subject::Command(command),
            Self::WebFetch { url } => Subject::Site(url.host_str().unwrap_or_default()),
            Self::LoadSkill { name } | Self::Agent { name: Some(name), .. } => Subject::Name(name),
            Self::Agent { name: None, .. } => Subject::Name("general-purpose"),
            _ => Subject::Name(""),
        })
    }

    /// What holds when no rule and no hook speaks.
    pub(crate) fn by_default(&self, subject: &Subject, mode: Mode, place: &Workplace) -> Decision {
        let is_harmless = match (self, subject) {
            (_, Subject::Edit(_)) => place.config.may_edit && mode == Mode::AcceptEdits,
            (_, Subject::Command(_) | Subject::Site(_)) => false,
            (Self::Mcp { tool, .. }, _) => place.servers.runs_unasked(tool),
            _ => true,
        };
        if is_harmless { Decision::Allow } else { Decision::Ask }
    }

    pub(crate) async fn run(self, agent: &Agent<'_>) -> anyhow::Result<String> {
        let Workplace { root, project, servers, config, .. } = agent.place;
        match self {
            Self::ExecuteCommand { command, timeout_seconds } => {
                command::execute(&command, timeout_seconds, root, &config.secrets).await
            }
            Self::WebFetch { url } => web::fetch(url, project.allows_private_addresses).await,
            Self::LoadSkill { name } => {
                let skill = find(project.offered_skills(), "skill", &name)?;
                agent.give_up_tools(skill);
                Ok(format!(
                    "{}\n\n(This skill's other files are in {}.)",
                    skill.body,
                    skill.dir.display()
                ))
            }
            Self::Agent { prompt, name } => agent.delegate(name.as_deref(), prompt).await,
            Self::AskUser { question } => agent
                .line
                .ask(question)
                .await
                .context("the user gave no answer; use your judgement"),
            // The list lives in the history, where the model reads it.
            Self::Todo { items } => Ok(items.iter().map(|item| format!("- {item}\n")).collect()),
            Self::Mcp { tool, arguments } => servers.call(&tool, arguments).await,
            on_disk => {
                let (root, rules) = (root.clone(), project.rules.clone());
                let secrets = config.secrets.clone();
                tokio::task::spawn_blocking(move || on_disk.run_on_disk(&root, &rules, &secrets))
                    .await?
            }
        }
    }

    fn run_on_disk(
        self,
        root: &Root,
        rules: &permissions::Rules,
        secrets: &Secrets,
    ) -> anyhow::Result<String> {
        let scope = |path| search::Scope::new(root, rules, path);
        match &self {
            Self::ReadFile { path, offset, limit } => files::read(root, path, *offset, *limit),
            Self::WriteFile { path, content } => files::write(root, path, content, secrets),
            Self::ReplaceInFile { path, old_text, new_text } => {
                files::replace(root, path, old_text, new_text, secrets)
            }
            Self::ListDir { path } => Ok(scope(path)?.list()),
            Self::Glob { pattern, path } => scope(path)?.glob(pattern),
            Self::Grep { pattern, path, glob } => scope(path)?.grep(pattern, glob.as_deref()),
            _ => unreachable!("`run` carries out the others"),
        }
    }
}
