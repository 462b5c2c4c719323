//! What the service is to be: the flags that `up` has now, over those that it had before.

use std::{env, num::NonZero, path::Path};

use anyhow::{Context, Result, ensure};
use bridge_client::HubUrl;
use bridge_service::{Home, HubConfig, Invocation, Launch};
use clap::{ArgAction, builder::BoolishValueParser, parser::ValueSource};

use super::Args;
use crate::{
    commands::serve,
    hub_args::HubArgs,
    settings::{self, Settings},
};

/// The flags that the service remembers.
#[derive(clap::Args)]
pub(crate) struct ServiceArgs {
    /// How many runs there may be at once, in all of this machine's projects
    #[arg(long, env = "BRIDGE_MAX_RUNS", default_value = "4", value_name = "COUNT")]
    pub(super) max_runs: NonZero<u16>,
    /// Whether to show desktop notifications: on or off
    #[arg(long, env = "BRIDGE_NOTIFY", default_value = "on", value_name = "SWITCH", action = ArgAction::Set, value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub(super) notify: bool,
    #[command(flatten)]
    pub(super) serve: serve::Args,
}

pub(super) struct Plan {
    pub(super) home: Home,
    pub(super) launch: Launch,
    /// `None` if the machine has joined another hub.
    pub(super) hub: Option<HubConfig>,
    /// Where this machine's programs find the hub.
    pub(super) url: HubUrl,
    /// The settings name another port than the hub now has.
    has_moved: bool,
}

impl ServiceArgs {
    pub(crate) fn remembered(launch: &Launch, home: &Home, settings: &Settings) -> Result<Self> {
        let flags = launch.flags.values().flatten().cloned();
        settings.parse_words(flags.chain([data_dir_flag(home)]))
    }

    pub(super) fn home(&self) -> Result<Home> {
        Ok(Home { data_dir: std::path::absolute(self.serve.storage.data_dir()?)? })
    }

    /// Whether `url` is the hub that these flags would start. `join` saves a token only for another hub.
    pub(crate) fn is_own(&self, url: &HubUrl, settings: &Settings) -> bool {
        url.is_loopback()
            && url.port() == Some(self.serve.port)
            && settings.saved("BRIDGE_TOKEN").is_none()
    }
}

impl Plan {
    pub(super) fn new(args: &Args, settings: &Settings) -> Result<Self> {
        let home = args.service.home()?;
        let mut launch = Launch::load(&home)?;
        let earlier = ServiceArgs::remembered(&launch, &home, settings);
        launch.flags.extend(
            args.given
                .flags::<ServiceArgs>(&[ValueSource::CommandLine, ValueSource::EnvVariable])?,
        );
        launch.flags.remove("data-dir");
        let service = ServiceArgs::remembered(&launch, &home, settings)?;
        ensure!(service.serve.port != 0, "a service on port 0 could not be found; choose a port");

        let url = hub_args(&home, settings)?.url().clone();
        let was_own = settings.saved("BRIDGE_URL").is_none()
            || earlier.is_ok_and(|it| it.is_own(&url, settings));
        let has_moved = was_own
            && settings::from_environment("BRIDGE_URL").is_none()
            && url.port() != Some(service.serve.port);
        let url = match has_moved {
            true => format!("http://localhost:{}", service.serve.port)
                .parse()
                .map_err(anyhow::Error::msg)?,
            false => url,
        };
        let hub = service
            .is_own(&url, settings)
            .then(|| serve::configure(service.serve, settings))
            .transpose()?;
        Ok(Self { home, launch, hub, url, has_moved })
    }

    /// The settings file gets what this machine's other programs need to find the service and its hub.
    pub(super) fn save(&self, settings: &Settings) -> Result<()> {
        self.launch.save(&self.home)?;
        if self.has_moved {
            settings.save(&[("BRIDGE_URL", Some(&self.url.to_string()))])?;
        }
        let usual =
            settings.saved("BRIDGE_DATA_DIR").map(Into::into).or_else(settings::default_data_dir);
        if usual.as_ref() != Some(&self.home.data_dir) {
            settings.save(&[("BRIDGE_DATA_DIR", Some(&as_text(&self.home.data_dir)?))])?;
        }
        Ok(())
    }

    /// It names its files, because a service manager may have other directories than the shell.
    pub(super) fn invocation(&self, settings: &Settings) -> Result<Invocation> {
        let mut arguments = vec!["up".into(), "--foreground".into(), data_dir_flag(&self.home)];
        if let Some(file) = settings.path().filter(|file| file.is_file()) {
            arguments.push(format!("--env-file={}", as_text(&std::path::absolute(file)?)?));
        }
        // A package manager's link outlasts an upgrade, and the file that it points to may not.
        let own = env::current_exe()?;
        let link = which::which("agent-bridge").ok();
        let link = link.filter(|it| {
            it.is_absolute() && bridge_disk::canonical(it).ok() == bridge_disk::canonical(&own).ok()
        });
        Ok(Invocation { program: as_text(&link.unwrap_or(own))?, arguments })
    }
}

pub(super) fn hub_args(home: &Home, settings: &Settings) -> Result<HubArgs> {
    settings.parse_words([data_dir_flag(home)])
}

fn data_dir_flag(home: &Home) -> String {
    format!("--data-dir={}", home.data_dir.display())
}

fn as_text(path: &Path) -> Result<String> {
    path.to_str()
        .map(Into::into)
        .with_context(|| format!("{} is not valid Unicode", path.display()))
}
