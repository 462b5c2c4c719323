//! A CLI in a terminal: how to launch it with our server and hooks, what its screen shows, and what
//! its hook log and its transcript say. Nothing here knows of tmux but the names of its keys.

pub(crate) mod hook_log;
pub(crate) mod launch;
pub(crate) mod screen;
pub(crate) mod transcript;

pub use self::{
    hook_log::Hook,
    launch::{Launch, LaunchCommand, Mode},
    screen::{Dialog, Screen, ScreenState},
    transcript::{Message, Role, TranscriptState},
};
use self::{screen::ScreenReader, transcript::TranscriptReader};

/// A CLI that the gateway can drive.
pub(crate) trait Terminal: ScreenReader + TranscriptReader + Sync {
    /// Writes the files that the launch needs, and returns its command without the program's name.
    fn prepare(&self, launch: &Launch) -> anyhow::Result<LaunchCommand>;
}
