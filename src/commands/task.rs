//! `agent-bridge task`

use std::io::{self, IsTerminal};

use anyhow::Context;
use bridge_protocol::{Change, File, Task, TaskDetail, TaskId};

use crate::{
    console_args::{Console, ConsoleArgs},
    settings::Settings,
    terminal::{ago, plain, prose, say, status_of, styled},
};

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
        console.show(&detail, || describe(&detail))
    }
}

fn describe(TaskDetail { task, notes, .. }: &TaskDetail) -> io::Result<()> {
    say(format!("{}  {}  {}", task.id, styled(&status_of(task)), plain(&task.title)))?;
    let list = |items: Vec<String>| Some(items.join(", ")).filter(|list| !list.is_empty());
    let usage = task.usage.iter().flat_map(|it| {
        let tokens = |count: Option<i64>, kind| count.map(|count| format!("{count} tokens {kind}"));
        [
            tokens(it.input_tokens, "in"),
            tokens(it.output_tokens, "out"),
            it.cost_usd.map(|cost| format!("${cost:.4}")),
        ]
    });
    let fields = [
        ("From", Some(task.from_name.clone())),
        ("To", task.to_name.as_ref().map(|name| format!("{name} ({})", task.delivery))),
        ("Created", Some(ago(task.created_at))),
        ("Attempt", Some(format!("{} of {}", task.attempt, task.max_attempts))),
        ("Deadline", task.deadline.map(|deadline| deadline.format("%F %T UTC").to_string())),
        ("Parent", task.parent_task.map(|id| id.to_string())),
        ("Needs", list(task.depends_on.iter().map(ToString::to_string).collect())),
        (
            "Files",
            list(
                task.files
                    .iter()
                    .map(|file| format!("{} ({}, {} bytes)", file.name, file.id, file.size))
                    .collect(),
            ),
        ),
        (
            "Change",
            task.change
                .as_ref()
                .map(|it| format!("{}, on {} from {:.12}", it.summary(), it.branch, it.base)),
        ),
        ("Usage", list(usage.flatten().collect())),
    ];
    for (name, value) in fields {
        value.map_or(Ok(()), |value| say(format!("{name:10}{}", plain(&value))))?;
    }
    // Indented, so that no text can pose as a heading of ours.
    let section = |heading: &str, text: &str| {
        say(format!("\n{}\n  {}", plain(heading), prose(text).trim_end().replace('\n', "\n  ")))
    };
    if !task.description.is_empty() {
        section("Description", &task.description)?;
    }
    notes.iter().try_for_each(|note| {
        section(&format!("Note from {}, {}", note.from, ago(note.at)), &note.text)
    })?;
    if let Some(question) = &task.question {
        section(
            &format!("Open {} (agent-bridge answer {} TEXT)", question.kind, task.id),
            &question.text,
        )?;
    }
    task.result.as_ref().map_or(Ok(()), |result| section("Result", result))
}

/// The patch of its change. An agent with no worktree may have attached one by hand.
fn patch_of(task: &Task) -> Option<&File> {
    let mut files = task.files.iter();
    if let Some(change) = &task.change {
        return files.rfind(|file| Some(file.id) == change.patch);
    }
    let holder = task.to_agent.map(|id| id.to_string());
    let is_patch = |name: &str| {
        (name.ends_with(".patch") || name.ends_with(".diff"))
            && !name.ends_with(Change::REFUSED_PATCH)
    };
    files.rfind(|file| file.from == holder && is_patch(&file.name))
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
    // Into a pipe it goes byte for byte, or it would not apply.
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
