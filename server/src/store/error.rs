//! Sorts the store's failures into what a caller is told and what is only logged. A caller learns a
//! cause that someone can act on, such as a full disk. A driver's own words, which may hold paths,
//! SQL and the names of hosts and users, go to the log.

use std::fmt::{self, Display};

use bridge_protocol::Error;
use rusqlite::ErrorCode;
use tokio_postgres::error::SqlState;

use crate::error::ServerError;

const DISK_FULL: &str = "its disk is full";
const DAMAGED: &str = "it is damaged";
const READ_ONLY: &str = "it is read-only";
const UNREACHABLE: &str = "it cannot be reached";
pub(super) const LOCKED: &str = "something else holds its write lock";

/// A cause in our own words, which [`failure`] passes on to the caller.
#[derive(Debug)]
pub(super) struct PublicCause(pub(super) String);

impl Display for PublicCause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Converts any error that came up while using the store.
pub(crate) fn failure(error: impl Into<anyhow::Error>) -> ServerError {
    let error = error.into();
    if let Some(converted) = error.downcast_ref::<ServerError>() {
        return converted.clone();
    }
    // Further lines are PostgreSQL's details, which may quote a row and so must not be logged.
    let detail = format!("{error:#}");
    with_detail(public_cause(&error), detail.lines().next().unwrap_or_default())
}

/// The error for a row or a value that is not as the hub wrote it.
pub(super) fn damaged(detail: impl Display) -> ServerError {
    with_detail(Some(DAMAGED), &format!("{DAMAGED}: {detail}"))
}

fn with_detail(public_cause: Option<&str>, detail: &str) -> ServerError {
    let public = message(public_cause.unwrap_or("it failed unexpectedly"));
    ServerError::new(Error::unavailable(public), message(detail))
}

fn message(cause: &str) -> String {
    format!("The hub cannot use its database: {cause}. Try again later.")
}

fn public_cause(error: &anyhow::Error) -> Option<&str> {
    if let Some(PublicCause(cause)) = error.downcast_ref() {
        return Some(cause);
    }
    if let Some(error) = error.downcast_ref() {
        return sqlite_cause(error);
    }
    postgres_cause(error.downcast_ref()?)
}

fn sqlite_cause(error: &rusqlite::Error) -> Option<&'static str> {
    let causes = [
        (ErrorCode::DiskFull, DISK_FULL),
        (ErrorCode::SystemIoFailure, "its disk is full or failing"),
        (ErrorCode::DatabaseCorrupt, DAMAGED),
        (ErrorCode::NotADatabase, DAMAGED),
        (ErrorCode::ReadOnly, READ_ONLY),
        (ErrorCode::DatabaseBusy, LOCKED),
        (ErrorCode::CannotOpen, "it cannot be opened"),
    ];
    look_up(&causes, &error.sqlite_error_code()?)
}

fn postgres_cause(error: &tokio_postgres::Error) -> Option<&'static str> {
    let Some(code) = error.code() else {
        let has_io_source =
            std::error::Error::source(error).is_some_and(|it| it.is::<std::io::Error>());
        return (error.is_closed() || has_io_source).then_some(UNREACHABLE);
    };
    let causes = [
        (SqlState::DISK_FULL, DISK_FULL),
        (SqlState::DATA_CORRUPTED, DAMAGED),
        (SqlState::READ_ONLY_SQL_TRANSACTION, READ_ONLY),
        (SqlState::TOO_MANY_CONNECTIONS, "it has too many connections"),
        (SqlState::INVALID_PASSWORD, "it does not accept the hub's password"),
        (SqlState::ADMIN_SHUTDOWN, UNREACHABLE),
        (SqlState::CRASH_SHUTDOWN, UNREACHABLE),
        (SqlState::CANNOT_CONNECT_NOW, UNREACHABLE),
    ];
    look_up(&causes, code)
}

fn look_up<Code: PartialEq>(causes: &[(Code, &'static str)], code: &Code) -> Option<&'static str> {
    causes.iter().find(|(known, _)| known == code).map(|(_, cause)| *cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_is_public_and_a_statement_is_only_logged() {
        let db = rusqlite::Connection::open_in_memory().unwrap();
        let missing = failure(db.execute_batch("DELETE FROM recipes").unwrap_err());
        assert!(!missing.public().message.contains("recipes"), "{missing:?}");
        assert!(missing.to_string().contains("no such table: recipes"), "{missing:?}");

        let overfill = "PRAGMA max_page_count = 1; CREATE TABLE recipes (name)";
        let full = failure(db.execute_batch(overfill).unwrap_err());
        assert!(full.public().message.contains(DISK_FULL), "{full:?}");
    }
}
