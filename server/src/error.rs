//! An error with two messages: a public one for the caller, and a fuller one for the log.

use std::fmt::{self, Display};

use bridge_access::RequestScope;
use bridge_protocol::Error;
use tokio::task::JoinError;

/// This type cannot be sent to a caller. [`Self::report`] makes the [`Error`] that can.
///
/// `Display` shows the logged message, so the commands that run beside the store, such as `serve`
/// and `backup`, print the whole cause.
#[derive(Clone, Debug)]
pub(crate) struct ServerError {
    public: Error,
    /// This may name paths, SQL and a driver's errors. An ordinary refusal has nothing to log.
    logged: Option<String>,
}

impl ServerError {
    pub(crate) fn new(public: Error, logged: impl Display) -> Self {
        Self { public, logged: Some(logged.to_string()) }
    }

    /// A failure of the hub's own. `public` says what went wrong, and the caller is asked to retry.
    pub(crate) fn internal(public: &str, cause: impl Display) -> Self {
        let message = format!("{public}. Try again later.");
        Self::new(Error::unavailable(message), format_args!("{public}: {cause}"))
    }

    pub(crate) fn public(&self) -> &Error {
        &self.public
    }

    /// Logs the fuller message, and returns the public one with the id of the current request.
    pub(crate) fn report(self) -> Error {
        let Some(logged) = self.logged else { return self.public };
        Error::new(self.public.kind, bridge_access::report_failure(&self.public.message, logged))
    }
}

impl From<Error> for ServerError {
    fn from(public: Error) -> Self {
        Self { public, logged: None }
    }
}

impl Display for ServerError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.logged.as_deref().unwrap_or(&self.public.message))
    }
}

impl std::error::Error for ServerError {}

pub(crate) fn shutting_down() -> Error {
    Error::unavailable("The hub is shutting down. Try again in a moment.")
}

/// The error for a task that did not finish, because it panicked or the runtime is stopping.
pub(crate) fn unfinished(error: JoinError) -> Error {
    match error.try_into_panic() {
        Ok(panic) => Error::unavailable(bridge_access::report_panic(panic)),
        Err(_) => shutting_down(),
    }
}

/// Runs a part of the current request to its end, even if the caller disconnects meanwhile. A panic
/// in `work` carries on in the handler, and so becomes a 500 like any other.
pub(crate) async fn run_to_completion<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> Result<T, Error> {
    let joined = tokio::spawn(RequestScope::current().attach(work)).await;
    joined.map_err(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => shutting_down(),
    })
}
