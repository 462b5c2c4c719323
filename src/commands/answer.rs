//! `agent-bridge answer`

use anyhow::{Context, anyhow};
use bridge_protocol::{Decision, Remark, Task, TaskId, params::Update};

use crate::{console_args::ConsoleArgs, settings::Settings, terminal::say, values::text_or_stdin};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The task's id, as `agent-bridge tasks` shows it
    #[arg(value_parser = crate::values::task_id)]
    id: TaskId,
    /// The answer, or - to read it from stdin. An approval takes yes, always (yes for this task), no, or the reason for a no
    text: String,
    /// Answer only this question, as `agent-bridge task` shows it, and not one that has followed it
    #[arg(long, value_name = "ID")]
    question: Option<String>,
    /// What to add to an approval's yes or no
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
    #[command(flatten)]
    console: ConsoleArgs,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let (console, id) = (args.console.open(settings)?, args.id);
    let text = text_or_stdin(args.text)?;
    let mut update = Update::of(id);
    match args.comment {
        Some(comment) => {
            let decision = Decision::from_word(&text);
            update.decision =
                Some(decision.context("with --comment, the answer is yes, always or no")?);
            update.note = Some(remark("comment", &comment)?);
        }
        None => update.note = Some(remark("answer", &text)?),
    }
    update.question_id = Some(match args.question {
        Some(question) => question,
        None => {
            let open = console.hub.task(id).await?.task.question;
            open.with_context(|| format!("task {id} has no open question"))?.id
        }
    });
    let task = console.hub.update(update).await?;
    console.show(&task, || say(receipt(&task.value)))
}

fn remark(what: &str, text: &str) -> anyhow::Result<Remark> {
    text.parse().map_err(|error| anyhow!("the {what} {error}"))
}

/// Says how the hub understood the answer, since words other than a plain yes deny an approval.
fn receipt(task: &Task) -> String {
    let decision = task.answer.as_ref().and_then(|answer| answer.decision);
    format!(
        "{}. {} is {}.",
        decision.map_or("Answered", Decision::past_tense),
        task.id,
        task.status
    )
}
