//! `agent-bridge pipeline`

use std::{io, path::PathBuf, sync::Arc};

use anyhow::{Context, bail};
use bridge_runtime::pipeline::{Pipeline, Start};

use crate::{
    dialogue::{self, Ending, Keyboard},
    hub_args::HubArgs,
    model_args::{ModelArgs, ProjectArgs},
    settings::Settings,
    terminal::{prose, say},
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run a pipeline, or go on with its unfinished run
    Run(Box<RunArgs>),
    /// Find what is wrong with a pipeline, without running it
    Check {
        /// The pipeline, in YAML or JSON
        file: PathBuf,
        /// Print its graph for Mermaid
        #[arg(long)]
        mermaid: bool,
    },
}

#[derive(clap::Args)]
pub(crate) struct RunArgs {
    /// The pipeline, in YAML or JSON
    file: PathBuf,
    /// What its templates read as `input`
    input: Option<String>,
    /// Give one of its `inputs` a value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Start over, even if a run is unfinished
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    hub: HubArgs,
}

pub(crate) async fn run(command: Command, settings: &Settings) -> anyhow::Result<()> {
    match command {
        Command::Run(args) => run_to_end(*args, settings).await,
        Command::Check { file, mermaid } => {
            let pipeline = Pipeline::load(&file)?;
            let report = if mermaid {
                prose(&pipeline.mermaid())
            } else {
                format!("{} is in order. Nodes: {}.", file.display(), pipeline.node_count())
            };
            Ok(say(report)?)
        }
    }
}

async fn run_to_end(mut args: RunArgs, settings: &Settings) -> anyhow::Result<()> {
    let pipeline = Pipeline::load(&args.file)?;
    args.project.dir.get_or_insert(".".into());
    let config = Arc::new(args.model.config(args.project, args.hub.data_dir()?, settings)?);
    let start =
        Start { input: args.input.unwrap_or_default(), values: args.set, is_fresh: args.fresh };
    let turn = pipeline.run(start, config, args.hub.endpoint(settings)?);
    match dialogue::follow(turn, &mut Keyboard::default(), io::stderr(), false).await? {
        Ending::Done(result) => Ok(say(prose(&result))?),
        Ending::Failed(message) => bail!(message),
        Ending::Cancelled => bail!("the run was interrupted; the same command goes on with it"),
    }
}

fn assignment(text: &str) -> anyhow::Result<(String, String)> {
    let (name, value) = text.split_once('=').context("it must be NAME=VALUE")?;
    Ok((name.trim().into(), value.into()))
}
