//! Measures the release binaries. It reads memory and CPU time from `/proc`, so it needs Linux.

mod agent;
mod contender;
mod crowd;
mod dashboards;
mod files;
mod floor;
mod footprint;
mod gateway;
#[allow(dead_code, unused_imports, reason = "the tests use more of it")]
#[path = "../tests/hub/harness/mod.rs"]
mod harness;
mod history;
mod nats;
mod parties;
mod plan;
mod process;
mod replicas;
mod report;
mod routing;
mod throughput;
mod trips;
mod worktrees;

use std::{path::PathBuf, process::ExitCode};

use clap::{Parser, ValueEnum};

use crate::{plan::Plan, report::Report};

/// The floor gets the same allocator as the hub.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Measures the hub, beside a server that does nothing and beside NATS JetStream.
#[derive(Parser)]
#[command(bin_name = "scripts/bench")]
struct Args {
    /// What to measure [default: all of it]
    parts: Vec<Part>,
    /// Runs everything at a size that only shows that it works
    #[arg(long)]
    tiny: bool,
    /// How often each rate is measured. The median counts
    #[arg(long, value_name = "COUNT")]
    rounds: Option<usize>,
    /// Measures round trips with only this many pairs
    #[arg(long, value_name = "COUNT")]
    pairs: Vec<usize>,
    /// Measures round trips of only the contenders whose name holds this, such as "hub /sse"
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Where the figures are saved
    #[arg(long, value_name = "FILE", default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/bench.json"))]
    json: PathBuf,
    /// Is the floor server instead
    #[arg(long, hide = true)]
    floor: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    Throughput,
    Replicas,
    Dashboards,
    Crowd,
    History,
    Routing,
    Footprint,
    Files,
    Agent,
    Gateway,
    Worktrees,
}

fn main() -> ExitCode {
    bridge_process::supervise_if_asked().unwrap_or_else(|| {
        measure();
        ExitCode::SUCCESS
    })
}

#[tokio::main]
async fn measure() {
    let args = Args::parse();
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    #[allow(deprecated)]
    rustls::crypto::ring::default_provider().install_default().ok();
    if args.floor {
        return floor::serve().await;
    }
    let mut plan = if args.tiny { Plan::tiny() } else { Plan::full() };
    plan.rounds = args.rounds.unwrap_or(plan.rounds);
    plan.only = args.only;
    if !args.pairs.is_empty() {
        plan.pairs = args.pairs;
    }
    let report = &mut Report::default();
    for part in if args.parts.is_empty() { Part::value_variants() } else { &args.parts } {
        match part {
            Part::Throughput => throughput::measure(&plan, report).await,
            Part::Replicas => replicas::measure(&plan, report).await,
            Part::Dashboards => dashboards::measure(&plan, report).await,
            Part::Crowd => crowd::measure(&plan, report).await,
            Part::History => history::measure(&plan, report).await,
            Part::Routing => routing::measure(&plan, report).await,
            Part::Footprint => footprint::measure(&plan, report).await,
            Part::Files => files::measure(&plan, report).await,
            Part::Agent => agent::measure(&plan, report).await,
            Part::Gateway => gateway::measure(&plan, report).await,
            Part::Worktrees => worktrees::measure(&plan, report).await,
        }
    }
    report.finish(&args.json);
}
