//! `agent-bridge tasks`

use std::time::Duration;

use bridge_protocol::{Change, Review, Task, TaskId, TaskStatus};
use serde::{Deserialize, Serialize};

use crate::{
    console_args::ConsoleArgs,
    settings::Settings,
    terminal::{ago, say, status_of, table},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Words to find in the title, the description, the result or the notes, or a task's id
    search: Option<String>,
    /// PENDING, IN_PROGRESS, INPUT_REQUIRED, DONE, FAILED or CANCELLED
    #[arg(long)]
    status: Option<TaskStatus>,
    /// Only those that have a question, have stalled, need a person, or wait for a yes or an absent agent
    #[arg(long)]
    held_up: bool,
    /// Only those whose change is waiting, landed or dismissed
    #[arg(long, value_name = "STATE")]
    review: Option<Review>,
    /// Only those that are open, or have ended within this time, such as 24h
    #[arg(long, value_name = "DURATION", value_parser = crate::values::period)]
    since: Option<Duration>,
    /// How many to show
    #[arg(long, default_value_t = 30, value_name = "COUNT")]
    limit: u32,
    /// Go on after this task
    #[arg(long, value_name = "ID", value_parser = crate::values::task_id)]
    after: Option<TaskId>,
    #[command(flatten)]
    console: ConsoleArgs,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Page {
    pub(super) tasks: Vec<Task>,
    count: usize,
    pub(super) next: Option<TaskId>,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let console = args.console.open(settings)?;
    let is_filtered = args.search.is_some()
        || args.status.is_some()
        || args.held_up
        || args.review.is_some()
        || args.since.is_some();
    let query = [
        ("q", args.search),
        ("status", args.status.map(|status| status.to_string())),
        ("held_up", Some(args.held_up.to_string())),
        ("review", args.review.map(|review| review.to_string())),
        ("since", args.since.map(|since| since.as_secs_f64().to_string())),
        ("limit", Some(args.limit.to_string())),
        ("after", args.after.map(|id| id.to_string())),
    ];
    let page: Page = console.hub.get("/api/tasks", &query).await?;
    console.show(&page, || {
        if page.tasks.is_empty() {
            return say(if is_filtered { "No task matches." } else { "No tasks." });
        }
        let heading = ["ID", "STATUS", "OWNER", "FROM", "TO", "UPDATED", "CHANGE", "TITLE"];
        table(&heading, page.tasks.iter().map(row))?;
        page.next.iter().for_each(|last| eprintln!("There are more: add --after {last}"));
        Ok(())
    })
}

fn row(task: &Task) -> Vec<String> {
    let to = task.to_name.clone().unwrap_or("(unrouted)".into());
    vec![
        task.id.to_string(),
        status_of(task),
        task.from_owner.clone(),
        task.from_name.clone(),
        to,
        ago(task.updated_at),
        task.change.as_ref().map(|change| change_of(change)).unwrap_or_default(),
        task.title.to_string(),
    ]
}

fn change_of(change: &Change) -> String {
    match change.review {
        Some(review @ (Review::Landed | Review::Dismissed)) => review.to_string(),
        Some(Review::Waiting) | None => change.verdict(),
    }
}
