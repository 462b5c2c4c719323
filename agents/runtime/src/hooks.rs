//! Claude Code's hook protocol: a command gets JSON on its stdin, and answers by what it prints and
//! how it exits.

mod outcome;

use std::{io, path::PathBuf, time::Duration};

use anyhow::Context;
use bridge_providers::claude::names::{GUARD_EVENTS, PROJECT_DIR_VARIABLE};
use futures_util::future::join_all;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

pub(crate) use self::outcome::HookOutcome;
use crate::{
    permissions::{Action, Rule},
    root::Root,
    secrets::Secrets,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_OUTPUT_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Deserialize, strum::AsRefStr, strum::Display)]
pub(crate) enum HookEvent {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PermissionRequest,
    PostToolUse,
    PreCompact,
    Stop,
    SubagentStop,
    SessionEnd,
}

/// Why the `SessionStart` hooks run.
#[derive(Clone, Copy, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum StartSource {
    Startup,
    Resume,
    Clear,
    Compact,
}

/// Why the `SessionEnd` hooks run.
#[derive(Clone, Copy, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum EndReason {
    Clear,
    Exit,
}

/// Why the `PreCompact` hooks run.
#[derive(Clone, Copy, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum CompactTrigger {
    Auto,
    Manual,
}

#[derive(PartialEq)]
pub(crate) enum Program {
    Shell(String),
    /// An executable and its arguments, with no shell.
    Exec(String, Vec<String>),
    /// A kind of hook that only Claude Code can run.
    Unsupported(String),
    /// Nothing is run, and the person is asked about the call instead.
    Ask,
}

pub(crate) struct Hook {
    event: HookEvent,
    matcher: Option<Regex>,
    /// Narrows the hook to some of the calls of the tools that the matcher names.
    pub(crate) filter: Option<Rule>,
    pub(crate) program: Program,
    /// A hook that is written to run in the background decides nothing.
    pub(crate) is_background: bool,
    timeout: Duration,
    /// The file that declares the hook.
    source: PathBuf,
}

#[derive(Default)]
struct Exit {
    /// A hook that a signal ended has no code.
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

/// Runs the hooks at the same time, and adds up what they say in their order.
pub(crate) async fn run(
    hooks: &[&Hook],
    input: &Value,
    root: &Root,
    secrets: &Secrets,
) -> HookOutcome {
    let mut outcome = HookOutcome::default();
    if hooks.is_empty() {
        return outcome;
    }
    let input = input.to_string();
    let exits = join_all(hooks.iter().map(|hook| hook.run(&input, root, secrets))).await;
    for (hook, exit) in hooks.iter().zip(exits) {
        outcome.add(hook, exit);
    }
    outcome
}

impl HookEvent {
    /// Whether the event's hooks can keep a message or a call from going ahead.
    pub(crate) fn is_guard(self) -> bool {
        GUARD_EVENTS.contains(&self.as_ref())
    }

    /// Whether the event has a subject, such as a tool's name, for a matcher to be tried on.
    fn has_subject(self) -> bool {
        !matches!(self, Self::UserPromptSubmit | Self::Stop | Self::SubagentStop)
    }
}

impl Program {
    pub(crate) fn words(&self) -> Vec<&str> {
        match self {
            Self::Shell(text) | Self::Unsupported(text) => vec![text],
            Self::Ask => Vec::new(),
            Self::Exec(program, args) => {
                [program].into_iter().chain(args).map(String::as_str).collect()
            }
        }
    }
}

impl Hook {
    pub(crate) fn new(
        event: HookEvent,
        matcher: Option<&str>,
        program: Program,
        timeout_seconds: Option<f64>,
        source: PathBuf,
    ) -> anyhow::Result<Self> {
        let timeout = timeout_seconds.map_or(Ok(DEFAULT_TIMEOUT), Duration::try_from_secs_f64)?;
        let matcher =
            matcher.filter(|text| event.has_subject() && !matches!(text.trim(), "" | "*"));
        let matcher = matcher.map(compile_matcher).transpose()?;
        Ok(Self { event, matcher, filter: None, program, is_background: false, timeout, source })
    }

    /// Whether the hook can keep a tool call from running.
    pub(crate) fn guards_calls(&self) -> bool {
        self.event == HookEvent::PreToolUse && !self.is_background
    }

    /// Whether two declarations are the same hook, which then runs only once.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.event == other.event
            && self.program == other.program
            && self.is_background == other.is_background
            && self.matcher.as_ref().map(Regex::as_str) == other.matcher.as_ref().map(Regex::as_str)
            && self.filter.as_ref().map(|it| &it.text) == other.filter.as_ref().map(|it| &it.text)
    }

    /// The matcher is tried on the `subjects`. The filter is tried on the `action`, which only an
    /// event about a tool call has.
    pub(crate) fn applies(
        &self,
        event: HookEvent,
        subjects: &[&str],
        action: Option<&Action>,
    ) -> bool {
        let matches = |matcher: &Regex| subjects.iter().any(|subject| matcher.is_match(subject));
        self.event == event
            && self.matcher.as_ref().is_none_or(matches)
            && self.filter.as_ref().is_none_or(|rule| action.is_some_and(|it| rule.touches(it)))
    }

    fn describe(&self) -> String {
        let command = self.program.words().join(" ");
        format!("The {} hook `{command}` of {}", self.event, self.source.display())
    }

    /// Fails if the hook cannot be started, or times out.
    async fn run(&self, input: &str, root: &Root, secrets: &Secrets) -> io::Result<Exit> {
        let mut command = match &self.program {
            Program::Shell(script) => secrets.shell(script),
            Program::Exec(program, args) => {
                // There is no shell to expand the variable.
                let variable = format!("${{{PROJECT_DIR_VARIABLE}}}");
                let dir = root.path().to_string_lossy();
                let expand = |word: &String| word.replace(&variable, &dir);
                let mut command = secrets.command(expand(program));
                command.args(args.iter().map(expand));
                command
            }
            Program::Ask => return Ok(Exit::default()),
            Program::Unsupported(kind) => {
                return Err(io::Error::other(format!(
                    "the built-in agent cannot run {kind} hooks"
                )));
            }
        };
        root.configure(&mut command);
        command.env(PROJECT_DIR_VARIABLE, root.path());

        let run = bridge_process::output(command, input, MAX_OUTPUT_BYTES);
        let timed_out =
            |_| io::Error::other(format!("it timed out after {} s", self.timeout.as_secs_f64()));
        let (finished, stdout) =
            tokio::time::timeout(self.timeout, run).await.map_err(timed_out)??;
        let code = finished.status.code();
        let stderr = secrets.redact(finished.stderr);
        // These are the shell's codes for a command that it cannot run or find.
        if matches!(code, Some(126 | 127)) {
            return Err(io::Error::other(stderr));
        }
        Ok(Exit { code, stdout: secrets.redact(stdout), stderr })
    }
}

/// As in Claude Code, a list of plain names matches whole names, and anything else is a regular
/// expression to search for.
fn compile_matcher(matcher: &str) -> anyhow::Result<Regex> {
    let is_plain = matcher.chars().all(|c| c.is_alphanumeric() || "_-|, ".contains(c));
    let pattern = if is_plain {
        format!("(?i)^(?:{})$", matcher.replace([',', ' '], "|"))
    } else {
        matcher.trim().into()
    };
    Regex::new(&pattern).with_context(|| format!("the matcher {matcher} is no regular expression"))
}
