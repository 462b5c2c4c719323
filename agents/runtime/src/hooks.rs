//! Claude Code's hook protocol: JSON to a command's stdin, and a verdict from how it ends.

use std::{io, path::PathBuf, time::Duration};

use anyhow::Context;
use futures_util::future::join_all;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    cut::clip,
    permissions::{Action, Decision, Rule},
    workplace::Workplace,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const OUTPUT_BYTES: usize = 4 << 20;
/// How much of what one hook says reaches the model.
const SAID_BYTES: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Moment {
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

#[derive(PartialEq)]
pub(crate) enum Program {
    Shell(String),
    /// An executable and its arguments, with no shell.
    Exec(String, Vec<String>),
    /// A kind of hook that only Claude Code can run.
    Unsupported(String),
    /// Nothing is run, and the call asks first.
    Ask,
}

pub(crate) struct Hook {
    moment: Moment,
    matcher: Option<Regex>,
    /// The calls that it is for, among those of the tools that the matcher names.
    pub(crate) filter: Option<Rule>,
    pub(crate) program: Program,
    /// One that is written to run in the background decides nothing.
    pub(crate) has_say: bool,
    timeout: Duration,
    /// The file that declares it.
    source: PathBuf,
}

/// What the hooks of one moment say together.
#[derive(Default)]
pub(crate) struct Verdict {
    pub(crate) block: Option<String>,
    /// A reason to end the whole turn.
    pub(crate) halt: Option<String>,
    pub(crate) decision: Option<Decision>,
    pub(crate) input: Option<Value>,
    /// For the model.
    pub(crate) context: Vec<String>,
    /// For the person.
    pub(crate) complaints: Vec<String>,
}

struct Ending {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

/// They run at the same time, and count in their order.
pub(crate) async fn run(
    hooks: Vec<&Hook>,
    moment: Moment,
    mut input: Value,
    place: &Workplace,
) -> Verdict {
    let mut verdict = Verdict::default();
    if hooks.is_empty() {
        return verdict;
    }
    input["hook_event_name"] = json!(moment);
    let input = input.to_string();
    for (hook, ending) in
        hooks.iter().zip(join_all(hooks.iter().map(|it| it.run(&input, place))).await)
    {
        let name = format!(
            "The {moment:?} hook `{}` of {}",
            hook.program.words().join(" "),
            hook.source.display()
        );
        match ending {
            Ok(_) if !hook.has_say => {}
            Ok(Ending { code: Some(0), stdout, .. }) => verdict.read(moment, &stdout),
            Ok(Ending { code: Some(2), stderr, .. }) => verdict.block(&stderr),
            Ok(Ending { code, stdout, stderr }) => {
                // A refusal counts however the hook ends.
                let mut said = Verdict::default();
                said.read(moment, &stdout);
                verdict.block = verdict.block.take().or(said.block);
                let code = code.map_or("a signal".into(), |code| format!("exit code {code}"));
                verdict.complaints.push(format!("{name} failed with {code}. {stderr}"));
            }
            Err(error) => {
                let complaint = format!("{name} failed: {}.", error.to_string().trim_end());
                // It may be a guard, and has not said yes.
                let is_unsupported = matches!(hook.program, Program::Unsupported(_));
                if hook.has_say && (moment == Moment::PreToolUse || is_unsupported) {
                    verdict.block(&complaint);
                }
                verdict.complaints.push(complaint);
            }
        }
    }
    verdict
}

impl Moment {
    /// Whether its hooks can keep something from happening.
    pub(crate) fn is_guard(self) -> bool {
        matches!(self, Self::UserPromptSubmit | Self::PreToolUse | Self::PermissionRequest)
    }
}

impl Program {
    pub(crate) fn words(&self) -> Vec<&str> {
        match self {
            Self::Shell(text) | Self::Unsupported(text) => vec![text],
            Self::Ask => Vec::new(),
            Self::Exec(program, args) => {
                [program].into_iter().chain(args).map(|it| &**it).collect()
            }
        }
    }
}

impl Hook {
    pub(crate) fn new(
        moment: Moment,
        matcher: Option<&str>,
        program: Program,
        seconds: Option<f64>,
        source: PathBuf,
    ) -> anyhow::Result<Self> {
        let has_subject =
            !matches!(moment, Moment::UserPromptSubmit | Moment::Stop | Moment::SubagentStop);
        let matcher =
            matcher.filter(|it| has_subject && !matches!(it.trim(), "" | "*")).map(|matcher| {
                // As in Claude Code, plain names match whole, and anything else is searched for.
                let is_plain = matcher.chars().all(|c| c.is_alphanumeric() || "_-|, ".contains(c));
                let pattern = match is_plain {
                    true => format!("(?i)^(?:{})$", matcher.replace([',', ' '], "|")),
                    false => matcher.trim().into(),
                };
                Regex::new(&pattern)
                    .with_context(|| format!("the matcher {matcher} is no regular expression"))
            });
        let timeout = seconds.map_or(Ok(DEFAULT_TIMEOUT), Duration::try_from_secs_f64)?;
        Ok(Self {
            moment,
            matcher: matcher.transpose()?,
            filter: None,
            program,
            has_say: true,
            timeout,
            source,
        })
    }

    /// Makes it run nothing, and ask about the calls that it guards. Returns whether it guards any.
    pub(crate) fn ask_instead(&mut self) -> bool {
        self.program = Program::Ask;
        self.moment == Moment::PreToolUse && self.has_say
    }

    /// Whether two files declare one hook, which then runs once.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        (self.moment, &self.program, self.has_say) == (other.moment, &other.program, other.has_say)
            && self.matcher.as_ref().map(Regex::as_str) == other.matcher.as_ref().map(Regex::as_str)
            && self.filter.as_ref().map(|it| &it.text) == other.filter.as_ref().map(|it| &it.text)
    }

    /// `action` is the call, at a moment that is about one.
    pub(crate) fn applies(
        &self,
        moment: Moment,
        subjects: &[&str],
        action: Option<&Action>,
    ) -> bool {
        let matches = |matcher: &Regex| subjects.iter().any(|subject| matcher.is_match(subject));
        self.moment == moment
            && self.matcher.as_ref().is_none_or(matches)
            && self.filter.as_ref().is_none_or(|rule| action.is_some_and(|it| rule.touches(it)))
    }

    async fn run(&self, input: &str, place: &Workplace) -> io::Result<Ending> {
        let secrets = &place.config.secrets;
        let mut command = match &self.program {
            Program::Shell(script) => secrets.shell(script),
            Program::Exec(program, args) => {
                let dir = place.root.path().to_string_lossy();
                let fill = |word: &String| word.replace("${CLAUDE_PROJECT_DIR}", &dir);
                let mut command = secrets.command(fill(program));
                command.args(args.iter().map(fill));
                command
            }
            Program::Ask => {
                let stdout = json!({"permissionDecision": "ask"}).to_string();
                return Ok(Ending { code: Some(0), stdout, stderr: String::new() });
            }
            Program::Unsupported(kind) => {
                return Err(io::Error::other(format!(
                    "the built-in agent cannot run {kind} hooks"
                )));
            }
        };
        place.root.place(&mut command);
        command.env("CLAUDE_PROJECT_DIR", place.root.path());
        let run = bridge_process::output(command, input, OUTPUT_BYTES);
        let late =
            |_| io::Error::other(format!("it timed out after {} s", self.timeout.as_secs_f64()));
        let (end, stdout) = tokio::time::timeout(self.timeout, run).await.map_err(late)??;
        // The shell's codes for a command that it cannot find or run.
        if matches!(end.status.code(), Some(126 | 127)) {
            return Err(io::Error::other(secrets.redact(end.stderr)));
        }
        Ok(Ending {
            code: end.status.code(),
            stdout: secrets.redact(stdout),
            stderr: secrets.redact(end.stderr),
        })
    }
}

impl Verdict {
    fn read(&mut self, moment: Moment, stdout: &str) {
        let said = |value: &Value| {
            value.as_str().filter(|it| !it.is_empty()).map(|it| clip(it, SAID_BYTES))
        };
        let Ok(output @ Value::Object(_)) = serde_json::from_str(stdout) else {
            if matches!(moment, Moment::SessionStart | Moment::UserPromptSubmit) {
                self.context.extend(said(&stdout.trim().into()));
            }
            return;
        };
        let field = |name| output["hookSpecificOutput"].get(name).unwrap_or(&output[name]);
        self.context.extend(said(field("additionalContext")));
        self.complaints.extend(said(field("systemMessage")));
        self.input =
            Some(field("updatedInput")).filter(|it| it.is_object()).cloned().or(self.input.take());
        if output["continue"] == false {
            self.halt = said(field("stopReason")).or(Some("it gave no reason".into()));
        }
        let reason = said(field("permissionDecisionReason")).or(said(field("reason")));
        if field("decision")["behavior"] == "deny" {
            self.block(&said(&field("decision")["message"]).unwrap_or_default());
        }
        match field("permissionDecision").as_str().or(field("decision").as_str()) {
            Some("deny" | "block") => self.block(&reason.unwrap_or_default()),
            Some("ask" | "defer") => self.decision = Some(Decision::Ask),
            Some("allow" | "approve") => self.decision = self.decision.or(Some(Decision::Allow)),
            _ => {}
        }
    }

    fn block(&mut self, reason: &str) {
        self.block
            .get_or_insert(if reason.is_empty() { "it gave no reason" } else { reason }.into());
    }
}
