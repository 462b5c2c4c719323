//! One connection to PostgreSQL, driven by the thread that uses it. A statement whose answer is not
//! needed at once travels with the next one that is, so a commit takes one round trip.

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use futures_util::{
    FutureExt, TryFutureExt,
    future::{BoxFuture, try_join, try_join_all},
};
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::{Client, Error, Statement, types::ToSql};

use super::PostgresUrl;

/// A server that says nothing for this long is taken to be gone.
const SILENCE: Duration = Duration::from_secs(10);

/// Plans are kept, so one made while a table was small must still suit when it is large. And a
/// reader that is frozen in a transaction must not keep old rows from being vacuumed for long.
/// Whoever waited for a lock must see what its holder committed, whatever the server's default is.
const SETTINGS: &str = "SET synchronous_commit = on; SET enable_seqscan = off; SET jit = off;
                        SET idle_in_transaction_session_timeout = '5min';
                        SET default_transaction_isolation = 'read committed'";

/// Dropping it closes the connection, at which the server undoes its open transaction.
pub(super) struct Session {
    pub(super) client: Arc<Client>,
    connection: BoxFuture<'static, Result<(), Error>>,
    statements: HashMap<String, Statement>,
    deferred: Vec<BoxFuture<'static, Result<(), Error>>>,
    runtime: Driver,
}

/// Unlike a bare runtime, it may be dropped inside another.
struct Driver(Option<Runtime>);

impl Session {
    pub(super) fn open(url: &PostgresUrl) -> Result<Self> {
        let runtime = Driver(Some(Builder::new_current_thread().enable_all().build()?));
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

    /// If it fails, so does the next [`Self::wait`].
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

    /// Requests go out in the order in which their futures are first polled.
    pub(super) fn wait<T>(&mut self, request: impl Future<Output = Result<T, Error>>) -> Result<T> {
        let answers = try_join(try_join_all(self.deferred.drain(..)), request);
        self.runtime.run(async {
            tokio::select! {
                biased;
                answers = answers => Ok(answers?.1),
                ended = &mut self.connection => {
                    ended?;
                    bail!("the connection was closed")
                }
            }
        })
    }
}

impl Driver {
    fn run<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let runtime = self.0.as_ref().expect("it is taken only to be dropped");
        let outcome = runtime.block_on(async { tokio::time::timeout(SILENCE, work).await });
        outcome
            .ok()
            .with_context(|| format!("PostgreSQL did not answer for {} s", SILENCE.as_secs()))?
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
