//! The PostgreSQL engine, which any number of replicas share. The lock on the head row is the write
//! lock.

mod address;
mod schema;
mod session;

use std::{
    cell::{Cell, RefCell},
    error::Error,
    ops::ControlFlow,
    pin::pin,
    time::Duration,
};

use anyhow::{anyhow, bail};
use bridge_core::ReplicaId;
use bridge_protocol::Time;
use futures_util::{StreamExt, TryStreamExt, future::ready, stream};
use tokio_postgres::{
    AsyncMessage,
    error::SqlState,
    types::{IsNull, ToSql, Type, to_sql_checked},
};
use tokio_util::bytes::BytesMut;

pub use self::address::PostgresUrl;
use self::session::Session;
use super::{
    Result,
    engine::Engine,
    error::{LOCKED, PublicCause, damaged, failure},
    require_known_format,
    tables::Table,
    value::{Row, Value},
};

/// The time is read outside the subquery, and so after the wait for the lock.
const LOCK: &str = "SELECT (SELECT format FROM agent_bridge),
                           (extract(epoch FROM clock_timestamp()) * 1000)::bigint, record
                    FROM (SELECT record FROM head WHERE id = 1 FOR UPDATE) AS locked";
/// Ends the session that holds the lock, if that session has been waiting for its replica for a
/// while. PostgreSQL's own timeouts would miss a replica that froze in the middle of a statement. A
/// session that waits for a disk or a standby is left alone, because ending it would make its
/// commit visible before it is durable.
const EVICT: &str = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                     WHERE backend_xid = (SELECT xmax FROM head WHERE id = 1)
                       AND wait_event_type = 'Client'
                       AND state_change < clock_timestamp() - interval '2 seconds'";
/// Each try waits for the lock for one second.
const LOCK_TRIES: usize = 10;
/// Rows are sent in groups of about this size.
const BULK_BYTES: usize = 4 << 20;
const CHANNEL: &str = "agent_bridge";
const LISTEN_RETRY: Duration = Duration::from_secs(1);

/// Any failure closes the session, and the next transaction opens a new session.
pub(super) struct Postgres {
    url: PostgresUrl,
    session: RefCell<Option<Session>>,
    is_in_transaction: Cell<bool>,
}

impl Postgres {
    pub(super) fn new(url: &PostgresUrl) -> Self {
        Self { url: url.clone(), session: RefCell::default(), is_in_transaction: Cell::default() }
    }

    fn with<T>(&self, work: impl FnOnce(&mut Session) -> anyhow::Result<T>) -> anyhow::Result<T> {
        let mut session = match self.session.take() {
            Some(session) => session,
            None if self.is_in_transaction.get() => {
                bail!(PublicCause("the transaction was lost".into()))
            }
            None => Session::open(&self.url)?,
        };
        let outcome = work(&mut session)?;
        self.session.replace(Some(session));
        Ok(outcome)
    }

    /// Begins a transaction. The server may have closed an idle session, so a failure on an old
    /// session is retried once on a new session.
    fn begin(&self, script: &str) -> anyhow::Result<()> {
        let was_open = self.session.borrow().is_some();
        let begin = || self.with(|session| session.script(script));
        begin().or_else(|error| if was_open { begin() } else { Err(error) })?;
        self.is_in_transaction.set(true);
        Ok(())
    }

    fn lock(&self) -> anyhow::Result<Row> {
        self.begin("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '1s'")?;
        self.with(|session| {
            let (client, statement) = (session.client.clone(), session.prepare(LOCK)?);
            let head = session.wait(client.query_opt(&statement, &[]))?;
            let head = read(&head.ok_or_else(|| damaged("it has no head"))?)?;
            // A newer replica may have migrated the database since this replica started.
            require_known_format(head.integer(0)? as usize)?;
            Ok(head)
        })
    }

    /// Sends rows as an array for each column. `sql` is given the expression that unpacks them.
    fn send_rows(
        &self,
        table: &str,
        columns: &str,
        mut rows: Vec<Row>,
        sql: impl Fn(&str) -> String,
    ) -> Result<()> {
        let send = |session: &mut Session| {
            let statement = session.prepare(&format!("SELECT {columns} FROM {table}"))?;
            let columns = statement.columns();
            let arrays = columns
                .iter()
                .zip(1..)
                .map(|(column, number)| format!("?{number}::{}[]", column.type_()));
            let sql =
                sql(&format!("SELECT * FROM unnest({})", arrays.collect::<Vec<_>>().join(", ")));
            let mut rows = rows.drain(..).peekable();
            while rows.peek().is_some() {
                let (mut arrays, mut size) = (vec![Vec::new(); columns.len()], 0);
                while let Some(row) = rows.next_if(|_| size < BULK_BYTES) {
                    size += row.size();
                    arrays.iter_mut().zip(row.0).for_each(|(array, value)| array.push(value));
                }
                session.defer(&sql, arrays)?;
                if size >= BULK_BYTES {
                    session.wait(ready(Ok(())))?;
                }
            }
            Ok(())
        };
        self.with(send).map_err(failure)
    }
}

impl Engine for Postgres {
    fn each(
        &self,
        sql: &str,
        params: &[Value],
        take: &mut dyn FnMut(Row) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let query = |session: &mut Session| {
            let (client, statement) = (session.client.clone(), session.prepare(sql)?);
            let mut rows = pin!(session.wait(client.query_raw(&statement, params))?);
            while let Some(row) = session.wait(rows.try_next())? {
                match take(read(&row)?) {
                    Ok(ControlFlow::Continue(())) => {}
                    enough => return Ok(enough.map(drop)),
                }
            }
            Ok(Ok(()))
        };
        self.with(query).map_err(failure)?
    }

    fn execute(&self, sql: &str, params: &[Value]) -> Result<u64> {
        let execute = |session: &mut Session| {
            let (client, statement) = (session.client.clone(), session.prepare(sql)?);
            session.wait(client.execute_raw(&statement, params))
        };
        self.with(execute).map_err(failure)
    }

    fn put(&self, table: Table, rows: Vec<Row>) -> Result<()> {
        let shape = table.shape();
        let columns = shape.column_list();
        self.send_rows(shape.name, &columns, rows, |rows| {
            format!("INSERT INTO {} ({columns}) {rows} {}", shape.name, shape.or_replace())
        })
    }

    fn insert(&self, table: &str, columns: &str, rows: Vec<Row>) -> Result<()> {
        self.send_rows(table, columns, rows, |rows| {
            format!("INSERT INTO {table} ({columns}) {rows}")
        })
    }

    fn delete(&self, table: Table, keys: Vec<Row>) -> Result<()> {
        let shape = table.shape();
        let columns = shape.key.join(", ");
        self.send_rows(shape.name, &columns, keys, |keys| {
            format!("DELETE FROM {} WHERE ({columns}) IN ({keys})", shape.name)
        })
    }

    fn begin_read(&self) -> Result<()> {
        self.begin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").map_err(failure)
    }

    fn begin_write(&self) -> Result<(Row, Time)> {
        for _ in 0..LOCK_TRIES {
            match self.lock() {
                Ok(head) => return head.time(1).map(|now| (head, now)),
                Err(error) if is_lock_timeout(&error) => self.roll_back(),
                Err(error) => return Err(failure(error)),
            }
            if self.execute(EVICT, &[])? > 0 {
                tracing::warn!("took the write lock from a replica that had stopped");
            }
        }
        Err(failure(anyhow!(PublicCause(LOCKED.into()))))
    }

    fn notify_replicas(&self, from: ReplicaId) -> Result<()> {
        self.with(|session| {
            session.defer("SELECT pg_notify(?1, ?2)", vec![CHANNEL.to_owned(), from.0.to_string()])
        })
        .map_err(failure)
    }

    fn commit(&self) -> Result<()> {
        let outcome = self.with(|session| session.script("COMMIT"));
        self.is_in_transaction.set(false);
        outcome.map_err(failure)
    }

    fn roll_back(&self) {
        if !self.is_in_transaction.get() {
            return;
        }
        // A failure closes the session, and the server then rolls back by itself.
        if let Err(error) = self.with(|session| session.script("ROLLBACK")) {
            tracing::debug!("cannot roll back: {}", failure(error));
        }
        self.is_in_transaction.set(false);
    }
}

impl PostgresUrl {
    /// Calls `on_commit` with each replica that announces a commit, and never returns.
    /// Announcements are missed while the connection is down.
    pub(crate) async fn listen(&self, on_commit: impl Fn(ReplicaId)) {
        let listen = async || {
            let (client, mut connection) = self.connect().await?;
            let messages = stream::poll_fn(|context| connection.poll_message(context));
            let notifications = messages.map(|message| {
                if let AsyncMessage::Notification(notification) = message?
                    && let Ok(from) = notification.payload().parse()
                {
                    on_commit(ReplicaId(from));
                }
                Ok(())
            });
            let subscription = format!("LISTEN {CHANNEL}");
            tokio::try_join!(
                client.batch_execute(&subscription),
                notifications.try_collect::<()>()
            )?;
            anyhow::Ok(())
        };
        loop {
            if let Err(error) = listen().await {
                tracing::debug!("cannot listen to the other replicas: {error:#}");
            }
            tokio::time::sleep(LISTEN_RETRY).await;
        }
    }
}

impl ToSql for Value {
    fn to_sql(
        &self,
        column: &Type,
        out: &mut BytesMut,
    ) -> std::result::Result<IsNull, Box<dyn Error + Sync + Send>> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(number) => number.to_sql_checked(column, out),
            Self::Text(text) => text.to_sql_checked(column, out),
            Self::Blob(bytes) => bytes.to_sql_checked(column, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

fn read(row: &tokio_postgres::Row) -> anyhow::Result<Row> {
    let values = row.columns().iter().enumerate().map(|(index, column)| match *column.type_() {
        Type::INT8 => row.try_get::<_, Option<i64>>(index).map(Value::from),
        Type::BYTEA => row.try_get::<_, Option<&[u8]>>(index).map(Value::from),
        _ => row.try_get::<_, Option<String>>(index).map(Value::from),
    });
    Ok(Row(values.collect::<std::result::Result<_, _>>()?))
}

fn is_lock_timeout(error: &anyhow::Error) -> bool {
    error.downcast_ref().and_then(tokio_postgres::Error::code)
        == Some(&SqlState::LOCK_NOT_AVAILABLE)
}
