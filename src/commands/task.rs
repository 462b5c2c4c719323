//! `agent-bridge task`

use std::io::{self, IsTerminal};

use anyhow::Context;
use bridge_protocol::{
    Change, File, HistoryEntry, Start, Task, TaskDetail, TaskId, TaskStatus, Usage,
};
use bridge_worker::patch_of;

use crate::{
    console_args::{Console, ConsoleArgs},
    settings::Settings,
    terminal::{ago, answer_command, hold_of, moment, plain, prose, say, status_of, styled},
};

const ACTS: [&str; 9] = [
    "accepted",
    "accepted always",
    "answered",
    "asked to land",
    "declined",
    "dismissed",
    "landed",
    "purged",
    "reassigned",
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The task's id, as `agent-bridge tasks` shows it
    #[arg(value_parser = crate::values::task_id)]
    id: TaskId,
    /// Print its patch instead, as for `| git apply`
    #[arg(long, conflicts_with = "json")]
    diff: bool,
    #[command(flatten)]
    console: ConsoleArgs,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let console = args.console.open(settings)?;
    let detail = console.hub.task(args.id).await?;
    if args.diff {
        print_patch(&console, &detail).await
    } else {
        let history = if console.json { Vec::new() } else { console.hub.history(args.id).await? };
        console.show(&detail, || describe(&detail).and_then(|()| list_acts(&history)))
    }
}

fn describe(TaskDetail { task, notes, .. }: &TaskDetail) -> io::Result<()> {
    say(format!("{}  {}  {}", task.id, styled(&status_of(task)), plain(&task.title)))?;
    for (name, value) in fields(task) {
        if let Some(value) = value {
            say(format!("{name:10}{}", plain(&value)))?;
        }
    }
    if !task.description.is_empty() {
        section("Description", &task.description)?;
    }
    for note in notes {
        section(&format!("Note from {}, {}", note.from, ago(note.at)), &note.text)?;
    }
    if let Some(question) = &task.question {
        let heading = format!("Open {} ({})", question.kind, answer_command(task, question));
        section(&heading, &question.text)?;
    }
    if let Some(result) = &task.result {
        section("Result", result)?;
    }
    Ok(())
}

/// Shows under which token each weighty step was taken.
fn list_acts(history: &[HistoryEntry]) -> io::Result<()> {
    let line = |entry: &HistoryEntry| {
        let is_cancellation = entry.step == "ended" && entry.status == TaskStatus::Cancelled;
        let act = if is_cancellation {
            "cancelled"
        } else {
            ACTS.iter().find(|it| **it == entry.step)?
        };
        Some(plain(&format!("{}  {act} by {}", moment(entry.at), entry.token.as_ref()?)))
    };
    let lines: Vec<_> = history.iter().filter_map(line).collect();
    if lines.is_empty() { Ok(()) } else { section("Who did what, by token", &lines.join("\n")) }
}

fn fields(task: &Task) -> [(&'static str, Option<String>); 17] {
    let file = |file: &File| format!("{} ({}, {} bytes)", file.name, file.id, file.size);
    let change = |it: &Change| format!("{}, on {} from {:.12}", it.summary(), it.branch, it.base);
    let budget = task.budget_usd.map(|budget| format!("at most ${budget}"));
    let assignee = task.to_name.as_ref().zip(task.to_owner.as_ref());
    let requirements = [task.provider.clone(), task.model.clone(), budget];
    [
        ("From", Some(format!("{}, of {}", task.from_name, task.from_owner))),
        ("To", assignee.map(|(name, owner)| format!("{name}, of {owner} ({})", task.delivery))),
        (
            "Held up",
            task.attention
                .clone()
                .or(hold_of(task))
                .or(task.awaits_agent.then(|| "It waits for an absent agent.".into())),
        ),
        ("Asks for", list(requirements.into_iter().flatten())),
        ("Created", Some(ago(task.created_at))),
        ("Attempt", Some(format!("{} of {}", task.attempt, task.max_attempts))),
        ("Deadline", task.deadline.map(|deadline| deadline.format("%F %T UTC").to_string())),
        ("Parent", task.parent_task.map(|id| id.to_string())),
        ("Needs", list(task.depends_on.iter().map(ToString::to_string))),
        ("Follows", task.follows.map(|id| id.to_string())),
        ("Follow-up", task.followed_by.map(|id| id.to_string())),
        ("Base", task.start.as_ref().map(Start::describe).or(task.base.clone())),
        ("Files", list(task.files.iter().filter(|it| !task.is_for_programs(it)).map(file))),
        ("Change", task.change.as_deref().map(change)),
        ("Review", task.change.as_ref().and_then(|it| Some(it.review?.to_string()))),
        ("Pull", task.change.as_ref().and_then(|it| it.url.clone())),
        ("Usage", task.usage.as_ref().and_then(describe_usage)),
    ]
}

fn describe_usage(usage: &Usage) -> Option<String> {
    let parts = [
        usage.input_tokens.map(|count| format!("{count} tokens in")),
        usage.output_tokens.map(|count| format!("{count} tokens out")),
        usage.cost_usd.map(|cost| format!("${cost:.4}")),
    ];
    list(parts.into_iter().flatten())
}

/// Joins items with commas, or returns `None` if there are none.
fn list(items: impl Iterator<Item = String>) -> Option<String> {
    items.reduce(|list, item| format!("{list}, {item}"))
}

/// The text is indented, so that no line of it can pose as a heading of ours.
fn section(heading: &str, text: &str) -> io::Result<()> {
    say(format!("\n{}\n  {}", plain(heading), prose(text).trim_end().replace('\n', "\n  ")))
}

async fn print_patch(console: &Console, detail: &TaskDetail) -> anyhow::Result<()> {
    let file = patch_of(&detail.task).with_context(|| match &detail.task.change {
        Some(_) => format!("task {} changed nothing", detail.task.id),
        None => format!("task {} has no patch", detail.task.id),
    })?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("patch");
    console.hub.download(file, &path, std::time::Duration::ZERO).await?;
    let mut patch = std::fs::File::open(path)?;
    // A pipe gets the patch byte for byte, because a patch that was made safe to show would not
    // apply.
    if !io::stdout().is_terminal() {
        return Ok(io::copy(&mut patch, &mut io::stdout()).map(drop)?);
    }
    for line in io::BufRead::split(io::BufReader::new(patch), b'\n') {
        let line = prose(&String::from_utf8_lossy(&line?));
        let style = match line.chars().next() {
            Some('+') => anstyle::AnsiColor::Green.on_default(),
            Some('-') => anstyle::AnsiColor::Red.on_default(),
            Some('@') => anstyle::AnsiColor::Cyan.on_default(),
            _ => anstyle::Style::new(),
        };
        say(format!("{style}{line}{style:#}"))?;
    }
    Ok(())
}
