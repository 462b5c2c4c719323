//! One connection to PostgreSQL, driven by the thread that uses it. A statement whose answer is not
//! needed at once is sent together with the next statement whose answer is, so a commit takes one
//! round trip.

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::{Result, bail};
use futures_util::{
    FutureExt, TryFutureExt,
    future::{BoxFuture, try_join, try_join_all},
};
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::{Client, Error, Statement, types::ToSql};

use super::PostgresUrl;
use crate::store::error::PublicCause;

/// A server that says nothing for this long is taken to be gone.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

/// Sequential scans are off because plans are cached, and a plan that was made for a small table
/// must still suit a large table. The idle timeout keeps a frozen reader from holding up the vacuum
/// for long. Under READ COMMITTED a session that waited for a lock sees what the lock's holder
/// committed, whatever the server's default is.
const SETTINGS: &str = "SET synchronous_commit = on; SET enable_seqscan = off; SET jit = off;
                        SET idle_in_transaction_session_timeout = '5min';
                        SET default_transaction_isolation = 'read committed'";

/// Dropping a session closes its connection, and the server then rolls back any open transaction.
pub(super) struct Session {
    pub(super) client: Arc<Client>,
    connection: BoxFuture<'static, Result<(), Error>>,
    statements: HashMap<String, Statement>,
    deferred: Vec<BoxFuture<'static, Result<(), Error>>>,
    runtime: OwnRuntime,
}

/// Unlike a bare `Runtime`, this wrapper may be dropped inside another runtime.
struct OwnRuntime(Option<Runtime>);

impl Session {
    pub(super) fn open(url: &PostgresUrl) -> Result<Self> {
        let runtime = OwnRuntime(Some(Builder::new_current_thread().enable_all().build()?));
        let (client, connection) = runtime.run(url.connect())?;
        let (statements, deferred) = Default::default();
        let mut session = Self {
            client: client.into(),
            connection: connection.boxed(),
            statements,
            deferred,
            runtime,
        };
        session.script(SETTINGS)?;
        Ok(session)
    }

    pub(super) fn script(&mut self, sql: &str) -> Result<()> {
        let client = self.client.clone();
        self.wait(client.batch_execute(sql))
    }

    pub(super) fn prepare(&mut self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.get(sql) {
            return Ok(statement.clone());
        }
        let client = self.client.clone();
        let statement = self.wait(client.prepare(&sql.replace('?', "$")))?;
        self.statements.insert(sql.into(), statement.clone());
        Ok(statement)
    }

    /// Queues a statement for the next [`Self::wait`], which fails if the statement does.
    pub(super) fn defer(
        &mut self,
        sql: &str,
        params: Vec<impl ToSql + Send + Sync + 'static>,
    ) -> Result<()> {
        let (client, statement) = (self.client.clone(), self.prepare(sql)?);
        self.deferred
            .push(async move { client.execute_raw(&statement, params).map_ok(drop).await }.boxed());
        Ok(())
    }

    /// Sends the deferred statements and then `request`, and waits for all the answers. The driver
    /// sends requests in the order in which their futures are first polled.
    pub(super) fn wait<T>(&mut self, request: impl Future<Output = Result<T, Error>>) -> Result<T> {
        let answers = try_join(try_join_all(self.deferred.drain(..)), request);
        self.runtime.run(async {
            tokio::select! {
                biased;
                answers = answers => Ok(answers?.1),
                ended = &mut self.connection => {
                    ended?;
                    bail!(PublicCause("the connection was closed".into()))
                }
            }
        })
    }
}

impl OwnRuntime {
    fn run<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let runtime = self.0.as_ref().expect("it is taken only to be dropped");
        let outcome = runtime.block_on(async { tokio::time::timeout(ANSWER_TIMEOUT, work).await });
        let Ok(answer) = outcome else {
            bail!(PublicCause(format!(
                "PostgreSQL did not answer for {} s",
                ANSWER_TIMEOUT.as_secs()
            )));
        };
        answer
    }
}

impl Drop for OwnRuntime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
