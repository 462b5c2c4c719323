//! A child process, and all that it starts, none of which may outlive its job.

#[cfg_attr(not(unix), path = "child/windows.rs")]
mod child;
mod command;
mod environment;
mod group;
mod run;
#[cfg(unix)]
mod supervisor;
mod unsupervised;

pub use child::{Child, Pipes, spawn};
pub use command::{program, shell_line};
pub use environment::Environment;
pub use group::Group;
pub use run::{Finished, drain, output, run};
pub use unsupervised::{
    capture, capture_within, replace_with, run_in_terminal, start, start_daemon,
};

/// A program that calls [`spawn`] calls this first in its `main`, because each child's supervisor
/// is another process of the same program. `Some` means that this process was one, and has ended.
pub fn supervise_if_asked() -> Option<std::process::ExitCode> {
    #[cfg(unix)]
    return supervisor::is_asked().then(supervisor::main);
    #[cfg(not(unix))]
    None
}
