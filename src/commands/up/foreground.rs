//! `agent-bridge up --foreground`: the service itself.

use std::{io::Write, process::Command};

use anyhow::{Context, Result};
use bridge_service::{Config, Launch};

use super::{
    Args,
    plan::{Plan, ServiceArgs, hub_args},
};
use crate::{
    commands::{serve, worker::of_project},
    settings::Settings,
    shutdown,
};

impl Args {
    /// The file that the service logs to, beside stderr.
    pub(crate) fn open_log(&self) -> Result<Option<Box<dyn Write + Send>>> {
        if !self.prepared {
            return Ok(None);
        }
        Ok(Some(Box::new(self.service.home()?.open_log()?)))
    }
}

pub(super) async fn run(args: Args, settings: &Settings) -> Result<()> {
    if !args.prepared {
        return start_again_prepared(&args, settings);
    }
    serve(&args, settings).await.inspect_err(|error| tracing::error!("{error:#}"))
}

/// A process cannot safely change its own environment, so it starts itself again with the saved one.
fn start_again_prepared(args: &Args, settings: &Settings) -> Result<()> {
    let plan = Plan::new(args, settings)?;
    plan.save(settings)?;
    let invocation = plan.invocation(settings)?;
    let mut command = Command::new(&invocation.program);
    command.args(&invocation.arguments).arg("--prepared").current_dir(&plan.home.data_dir);
    plan.launch.apply_environment(&mut command);
    Err(bridge_process::replace_with(&mut command)).context("cannot start the service")
}

async fn serve(args: &Args, settings: &Settings) -> Result<()> {
    let (shutdown, home) = (shutdown::signal()?, args.service.home()?);
    let service = ServiceArgs::remembered(&Launch::load(&home)?, &home, settings)?;
    let hub = hub_args(&home, settings)?;
    let configure = {
        let (home, settings) = (home.clone(), settings.clone());
        move |project| Box::pin(of_project::configure(project, home.clone(), settings.clone())) as _
    };
    let config = Config {
        home,
        rest: hub.rest(settings)?,
        configure: Box::new(configure),
        max_runs: service.max_runs.get().into(),
        notifies: service.notify,
        hub: service
            .is_own(hub.url(), settings)
            .then(|| serve::configure(service.serve, settings))
            .transpose()?,
    };
    bridge_service::run(config, shutdown).await
}
