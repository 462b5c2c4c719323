//! Keeps a copy of a conversation's messages in Redis.
//!
//! The copy is never trusted. MongoDB is asked whether it has the copy's last message, and for all
//! that follow it. So a copy that is lost, old or wrong costs time, and nothing else.

use std::time::Duration;

use redis::{AsyncConnectionConfig, Cmd, FromRedisValue};

use super::{
    head::State,
    sequence::{Item, Position, Sequence},
};
use crate::database::Database;

const LIFETIME: Duration = Duration::from_hours(24);
/// A cache that takes longer than this is worse than none.
const TIMEOUT: Option<Duration> = Some(Duration::from_millis(500));

/// All the messages of the conversation's current generation.
pub(super) async fn read_through(database: &Database, state: &State) -> anyhow::Result<Vec<Item>> {
    let sequence = Sequence::messages(database, &state.uid, &state.generation);
    let copy: Option<Option<Vec<u8>>> = ask(database, redis::cmd("GET").arg(key(state))).await;
    let copy = copy.flatten().and_then(|json| serde_json::from_slice(&json).ok());
    let mut items: Vec<Item> = copy.unwrap_or_default();
    match sequence.read_after(&items.last().map(Position::after).unwrap_or_default()).await? {
        Some(rest) if rest.is_empty() => return Ok(items),
        Some(rest) => items.extend(rest),
        None => items = sequence.read(0).await?,
    }
    if database.cache.is_some() {
        let mut set = redis::cmd("SET");
        set.arg(key(state)).arg(serde_json::to_vec(&items)?).arg("EX").arg(LIFETIME.as_secs());
        ask::<()>(database, &set).await;
    }
    Ok(items)
}

pub(super) async fn forget(database: &Database, state: &State) {
    ask::<()>(database, redis::cmd("DEL").arg(key(state))).await;
}

fn key(state: &State) -> String {
    format!("agent-bridge:messages:{}", state.uid)
}

/// Returns `None` if there is no cache, or if it fails.
async fn ask<T: FromRedisValue>(database: &Database, command: &Cmd) -> Option<T> {
    let client = database.cache.as_ref()?;
    let config =
        AsyncConnectionConfig::new().set_connection_timeout(TIMEOUT).set_response_timeout(TIMEOUT);
    let answer = async {
        let mut connection = client.get_multiplexed_async_connection_with_config(&config).await?;
        command.query_async(&mut connection).await
    };
    answer
        .await
        .inspect_err(|error| tracing::warn!("going on without AGENT_REDIS_URL: {error}"))
        .ok()
}
