//! Measures the release binaries. It reads memory and CPU time from `/proc`, so it needs Linux.

mod agent;
mod bases;
mod chain;
mod dashboards;
mod files;
mod floor;
mod footprint;
mod gateway;
mod guarded_hub;
mod history;
mod idle_agents;
mod nats;
mod overheads;
mod peer;
mod plan;
mod process;
mod redis;
mod replicas;
mod replies;
mod report;
mod routing;
mod runs;
mod service;
mod subject;
mod throughput;
mod trips;
mod worktrees;

use std::{path::PathBuf, process::ExitCode};

use clap::{Parser, ValueEnum};

use crate::{plan::Plan, report::Report};

/// The floor gets the same allocator as the hub.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Measures the hub, beside a server that does nothing, NATS JetStream and Redis.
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
    /// Measures round trips of only the servers whose name holds this, such as "hub /sse"
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Where the figures are saved
    #[arg(long, value_name = "FILE", default_value = "target/bench.json")]
    json: PathBuf,
    /// Runs as the floor server instead
    #[arg(long, hide = true)]
    floor: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    Throughput,
    Overheads,
    Chain,
    Replies,
    Replicas,
    Dashboards,
    #[value(name = "crowd")]
    IdleAgents,
    History,
    Routing,
    Footprint,
    Files,
    Agent,
    Gateway,
    Worktrees,
    Runs,
    Bases,
    Service,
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
            Part::Overheads => overheads::measure(&plan, report).await,
            Part::Chain => chain::measure(&plan, report).await,
            Part::Replies => replies::measure(report).await,
            Part::Replicas => replicas::measure(&plan, report).await,
            Part::Dashboards => dashboards::measure(&plan, report).await,
            Part::IdleAgents => idle_agents::measure(&plan, report).await,
            Part::History => history::measure(&plan, report).await,
            Part::Routing => routing::measure(&plan, report).await,
            Part::Footprint => footprint::measure(&plan, report).await,
            Part::Files => files::measure(&plan, report).await,
            Part::Agent => agent::measure(&plan, report).await,
            Part::Gateway => gateway::measure(&plan, report).await,
            Part::Worktrees => worktrees::measure(&plan, report).await,
            Part::Bases => bases::measure(&plan, report).await,
            Part::Service => service::measure(&plan, report).await,
            Part::Runs => runs::measure(&plan, report).await,
        }
    }
    report.finish(&args.json);
}
