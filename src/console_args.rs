//! The flags that all of the operator's commands have.

use bridge_client::Rest;
use serde::Serialize;

use crate::{hub_args::HubArgs, progress, settings::Settings, terminal};

#[derive(clap::Args)]
pub(crate) struct ConsoleArgs {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub(crate) hub: HubArgs,
}

/// The arguments of a command that is about one task.
#[derive(clap::Args)]
pub(crate) struct Target {
    /// The task's id, as `agent-bridge tasks` shows it
    #[arg(value_parser = crate::values::task_id)]
    pub(crate) id: bridge_protocol::TaskId,
    #[command(flatten)]
    pub(crate) console: ConsoleArgs,
}

/// A hub to ask, and a way to show its answers.
pub(crate) struct Console {
    pub(crate) hub: Rest,
    pub(crate) json: bool,
}

impl ConsoleArgs {
    pub(crate) fn data_dir(&self) -> anyhow::Result<std::path::PathBuf> {
        self.hub.data_dir()
    }

    pub(crate) fn open(self, settings: &Settings) -> anyhow::Result<Console> {
        let hub = self.hub.rest_of_person(settings)?.with_progress(progress::transfer);
        Ok(Console { hub, json: self.json })
    }
}

impl Console {
    /// Prints `value` as JSON if that was asked for, and else lets `for_people` print it.
    pub(crate) fn show(
        &self,
        value: &impl Serialize,
        for_people: impl FnOnce() -> std::io::Result<()>,
    ) -> anyhow::Result<()> {
        let printed = if self.json { terminal::say_json(value) } else { for_people() };
        Ok(printed?)
    }
}
