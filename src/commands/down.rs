//! `agent-bridge down`

use anyhow::Result;
use bridge_service::{Home, Launch, Manager, Remote};
use bridge_worker::RecipeFile;

use super::{project, setup, up::plan::ServiceArgs};
use crate::{
    hub_args::HubArgs,
    settings::Settings,
    terminal::{plain, say},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also undo all that `up` and `project add` did, but for your data
    #[arg(long)]
    remove: bool,
    #[command(flatten)]
    hub: HubArgs,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> Result<()> {
    let home = args.hub.home()?;
    let projects = home.projects();
    if args.remove {
        project::withdraw(&projects, &args.hub, settings).await?;
    }
    let running = Remote::find(&home).await?;
    let was_running = running.is_some();
    if let Some(service) = running {
        service.stop().await?;
    }
    let manager = Manager::detect().await;
    if let Some(manager) = manager {
        manager.stop(&home).await?;
    }
    say(if was_running { "The service has stopped." } else { "The service was not running." })?;
    if !args.remove {
        return Ok(say("`agent-bridge up` starts it, and its agents' runs then go on.")?);
    }

    if let Some(manager) = manager
        && let Some(file) = manager.remove(&home).await?
    {
        say(format!("Removed {}", file.display()))?;
    }
    forget_own_address(&args.hub, &home, settings)?;
    home.remove()?;
    let disconnected = setup::disconnect_all().await;

    let mut left =
        vec![(home.data_dir.clone(), "the hub's tasks and files, and the tasks' worktrees")];
    left.extend(settings.path().map(|file| (file.into(), "your settings")));
    let recipes = projects.iter().map(|it| RecipeFile::of(&it.dir, &home.data_dir).path);
    left.extend(
        recipes
            .map(|file| (file, "a recipe. `agent-bridge clean` there removes the tasks' branches")),
    );
    say("Left as they are:")?;
    for (path, what) in left.iter().filter(|(path, _)| path.exists()) {
        say(plain(&format!("  {}: {what}", path.display())))?;
    }
    disconnected
}

/// `up` saved the address if its hub had another port than the usual one.
fn forget_own_address(hub: &HubArgs, home: &Home, settings: &Settings) -> Result<()> {
    let launch = Launch::load(home)?;
    let is_own = ServiceArgs::remembered(&launch, home, settings)?.is_own(hub.url(), settings);
    if is_own && launch.flags.contains_key("port") && settings.saved("BRIDGE_URL").is_some() {
        settings.save(&[("BRIDGE_URL", None)])?;
    }
    Ok(())
}
