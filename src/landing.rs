//! What `apply`, `merge` and `pr` share: getting a task's change into the checkout in the current folder, and
//! telling the hub what became of it.

use std::env;

use anyhow::{Context, Result};
use bridge_protocol::{Review, TaskId, params::Update};
use bridge_worker::Landing;
use bridge_workspace::Repository;

use crate::{
    console_args::Console,
    terminal::{plain, say},
};

/// The checkout that holds the current folder.
pub(crate) async fn current_repository() -> Result<Repository> {
    let dir = bridge_disk::canonical(env::current_dir()?)?;
    Repository::open(&dir).await.with_context(|| format!("{} is in no git checkout", dir.display()))
}

pub(crate) async fn fetch(console: &Console, id: TaskId) -> Result<Landing> {
    let landing = Landing::fetch(console.hub.clone(), current_repository().await?, id).await?;
    if let Some(next) = landing.task.followed_by {
        eprintln!("This is without its follow-up, {next}.");
    }
    Ok(landing)
}

/// Tells the hub, and then the user. By now the change has landed, whatever the hub says.
pub(crate) async fn finish(
    console: &Console,
    Landing { mut task, .. }: Landing,
    url: Option<&str>,
    words: &str,
) -> Result<()> {
    if task.change.is_some() {
        let url = url.and_then(|url| url.parse().ok());
        let update = Update { review: Some(Review::Landed), url, ..Update::of(task.id) };
        match console.hub.update(update).await {
            Ok(told) => task = told.value,
            Err(error) => {
                eprintln!("The hub could not be told: {error} Run this again to tell it.")
            }
        }
    }
    console.show(&task, || say(plain(words)))
}
