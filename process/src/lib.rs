//! A child process, and all that it starts, none of which may outlive its job.

#[cfg_attr(not(unix), path = "child/windows.rs")]
mod child;
mod environment;
mod excerpt;
mod group;
mod run;
#[cfg(unix)]
mod supervisor;

pub use child::{Child, Pipes, spawn};
pub use environment::Environment;
pub use excerpt::Excerpt;
pub use group::Group;
pub use run::{Finished, append, output, run, run_until};

/// A program that calls [`spawn`] calls this first in its `main`, because each child's supervisor
/// is another process of the same program. `Some` means that this process was one, and has ended.
pub fn supervise_if_asked() -> Option<std::process::ExitCode> {
    #[cfg(unix)]
    return supervisor::is_asked().then(supervisor::main);
    #[cfg(not(unix))]
    None
}
