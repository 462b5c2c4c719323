//! `/api/activity`: how much has ended lately, and who delegates to whom.

use std::{collections::BTreeMap, time::Duration};

use axum::{Extension, Json};
use bridge_protocol::{
    AgentId, Task, TaskStatus, Time,
    params::{PageSize, SearchTasks},
};
use chrono::{DurationRound, TimeDelta};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{grant::Grant, store::TaskFilter, transport::http::HttpError};

const MINUTES: u32 = 30;
const MINUTE: Duration = Duration::from_secs(60);
const RECENT_TASKS: usize = 500;

#[derive(Serialize, ToSchema)]
pub(super) struct Activity {
    /// The last 30 minutes, oldest first.
    throughput: Vec<Minute>,
    /// Among the newest 500 tasks.
    links: Vec<Link>,
}

#[derive(Serialize, ToSchema)]
struct Minute {
    #[schema(value_type = String, format = DateTime)]
    at: Time,
    done: u64,
    failed: u64,
    cancelled: u64,
}

#[derive(Serialize, ToSchema)]
struct Link {
    /// Null for a person.
    from_agent: Option<AgentId>,
    from_name: String,
    to_agent: AgentId,
    to_name: String,
    tasks: u64,
    open: u64,
}

/// Recent throughput and delegations.
#[utoipa::path(get, path = "/api/activity", responses((status = OK, body = Activity, description = "The activity")))]
pub(super) async fn activity(
    Extension(grant): Extension<Grant>,
) -> Result<Json<Activity>, HttpError> {
    let now = crate::now();
    let start = now.duration_trunc(TimeDelta::minutes(1)).unwrap_or(now) - MINUTE * (MINUTES - 1);
    let search = SearchTasks { limit: PageSize::at_most(RECENT_TASKS), ..SearchTasks::default() };
    let filter = TaskFilter::new(grant.reader(), search);
    let read = grant
        .readers
        .read(move |db| Ok((db.outcomes_by_minute(&filter.reader, start)?, db.tasks(&filter)?)));
    let (outcomes, recent) = read.await?;

    let empty = |index| Minute { at: start + MINUTE * index, done: 0, failed: 0, cancelled: 0 };
    let mut throughput: Vec<_> = (0..MINUTES).map(empty).collect();
    for (index, outcome, count) in outcomes {
        let Some(minute) = throughput.get_mut(index) else { continue };
        match outcome {
            TaskStatus::Done => minute.done = count,
            TaskStatus::Failed => minute.failed = count,
            TaskStatus::Cancelled => minute.cancelled = count,
            TaskStatus::Pending | TaskStatus::InProgress | TaskStatus::InputRequired => {}
        }
    }
    Ok(Json(Activity { throughput, links: links(recent.entries) }))
}

fn links(newest_first: Vec<Task>) -> Vec<Link> {
    let mut links = BTreeMap::new();
    for Task { from_agent, from_name, to_agent, to_name, status, .. } in newest_first {
        let (Some(to_agent), Some(to_name)) = (to_agent, to_name) else { continue };
        let person = from_agent.is_none().then(|| from_name.clone());
        let new = Link { from_agent, from_name, to_agent, to_name, tasks: 0, open: 0 };
        let link = links.entry((from_agent, person, to_agent)).or_insert(new);
        link.tasks += 1;
        link.open += u64::from(!status.has_ended());
    }
    links.into_values().collect()
}
