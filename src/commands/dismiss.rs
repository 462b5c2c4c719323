//! `agent-bridge dismiss`

use bridge_protocol::{Review, params::Update};

use crate::{console_args::Target, settings::Settings, terminal::say};

pub(crate) async fn run(Target { id, console }: Target, settings: &Settings) -> anyhow::Result<()> {
    let console = console.open(settings)?;
    let reply =
        console.hub.update(Update { review: Some(Review::Dismissed), ..Update::of(id) }).await?;
    console.show(&reply, || say(format!("Dismissed. The change of {id} can still be landed.")))
}
