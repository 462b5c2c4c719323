//! The connections to MongoDB, and to the Redis that may stand in front of it.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, anyhow};
use mongodb::{
    Client,
    options::{ClientOptions, ConnectionString, WriteConcern},
};
use tokio::sync::OnceCell;
use uuid::Uuid;

const DEFAULT_NAME: &str = "agent_bridge";
/// The driver would look for a server for 30 s, and wait for its answer for ever.
const SEARCH_TIMEOUT: Duration = Duration::from_secs(5);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(20);

/// Nothing is connected until it is first used.
#[derive(Clone)]
pub struct Database {
    url: Arc<ConnectionString>,
    connection: Arc<OnceCell<mongodb::Database>>,
    pub(crate) cache: Option<Arc<redis::Client>>,
    /// Tells this process from the others that use the database.
    pub(crate) process_id: String,
}

impl Database {
    pub(crate) fn new(url: &str, cache_url: Option<&str>) -> anyhow::Result<Self> {
        // The drivers' own messages may quote the password.
        let url = ConnectionString::parse(url)
            .map_err(|_| anyhow!("AGENT_MONGODB_URL is not like mongodb://HOST:27017/DATABASE"))?;
        let cache = cache_url.map(|url| redis::Client::open(url).map(Arc::new)).transpose();
        Ok(Self {
            url: Arc::new(url),
            connection: Arc::default(),
            cache: cache.map_err(|_| anyhow!("AGENT_REDIS_URL is not like redis://HOST:6379"))?,
            process_id: Uuid::new_v4().to_string(),
        })
    }

    /// Runs an operation in a task of its own, because the driver's futures must not be dropped.
    pub(crate) async fn run<T: Send + 'static, F>(
        &self,
        operation: impl FnOnce(mongodb::Database) -> F + Send + 'static,
    ) -> anyhow::Result<T>
    where
        F: Future<Output = mongodb::error::Result<T>> + Send,
    {
        let (url, connection) = (self.url.clone(), self.connection.clone());
        let task = tokio::spawn(async move {
            operation(connection.get_or_try_init(|| connect(&url)).await?.clone()).await
        });
        let outcome = async {
            let answer = tokio::time::timeout(ANSWER_TIMEOUT, task).await;
            answer.context("it does not answer")??.map_err(|error| anyhow!(error.kind))
        };
        outcome.await.context("cannot use MongoDB (AGENT_MONGODB_URL)")
    }
}

async fn connect(url: &ConnectionString) -> mongodb::error::Result<mongodb::Database> {
    let mut options = ClientOptions::parse(url.clone()).await?;
    options.server_selection_timeout.get_or_insert(SEARCH_TIMEOUT);
    // A secondary may lack the newest messages, and a write that is in no journal can be undone.
    options.selection_criteria = None;
    options.write_concern.get_or_insert_with(WriteConcern::majority).journal.get_or_insert(true);
    let name = options.default_database.clone().unwrap_or_else(|| DEFAULT_NAME.into());
    Ok(Client::with_options(options)?.database(&name))
}
