//! `agent-bridge usage`

use bridge_protocol::{Grouping, Seconds, UsageReport, UsageTotal};

use crate::{
    console_args::ConsoleArgs,
    settings::Settings,
    terminal::{say, table},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How far back to go. It counts whole days in UTC, today among them
    #[arg(long, default_value = "7d", value_name = "DURATION")]
    since: Seconds,
    /// project, model or day
    #[arg(long, default_value = "project", value_name = "WHAT")]
    by: Grouping,
    #[command(flatten)]
    console: ConsoleArgs,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let console = args.console.open(settings)?;
    let query =
        [("since", Some(args.since.0.as_secs().to_string())), ("by", Some(args.by.to_string()))];
    let report: UsageReport = console.hub.get("/api/usage", &query).await?;
    console.show(&report, || {
        let since = report.since.date_naive();
        if report.groups.is_empty() {
            return say(format!("No task has ended since {since}."));
        }
        let groups =
            report.groups.iter().map(|it| row(it.name.as_deref().unwrap_or("(none)"), it.total));
        let total = row(&format!("total since {since}"), report.total);
        let heading =
            [&*args.by.as_str().to_uppercase(), "TASKS", "TOKENS IN", "TOKENS OUT", "COST"];
        table(&heading, groups.chain([total]))
    })
}

fn row(
    name: &str,
    UsageTotal { tasks, input_tokens, output_tokens, cost_usd }: UsageTotal,
) -> Vec<String> {
    let counts = [tasks, input_tokens, output_tokens].map(|count| count.to_string());
    [name.into()].into_iter().chain(counts).chain([format!("${cost_usd:.2}")]).collect()
}
