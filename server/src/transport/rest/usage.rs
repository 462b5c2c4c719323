//! `/api/usage`: tasks, tokens and cost.

use axum::{Extension, Json, http::Uri};
use bridge_core::LedgerKey;
use bridge_protocol::{Grouping, Parameters, UsageReport, params::ReadUsage};

use super::openapi::Query;
use crate::{
    grant::Grant,
    transport::http::{HttpError, query},
};

const DEFAULT_DAYS: u64 = 7;
const SECONDS_PER_DAY: u64 = 24 * 60 * 60;

/// What the tasks that have ended have used. An agent's token sees those that it sent or held.
#[utoipa::path(get, path = "/api/usage", params(Query<ReadUsage>), responses(
    (status = OK, body = UsageReport, description = "The sums"),
))]
pub(super) async fn usage(
    Extension(grant): Extension<Grant>,
    uri: Uri,
) -> Result<Json<UsageReport>, HttpError> {
    let ReadUsage { since, by } = ReadUsage::parse(query(&uri))?;
    let days = since.map_or(DEFAULT_DAYS, |since| since.0.as_secs().div_ceil(SECONDS_PER_DAY));
    let today = LedgerKey::day_of(crate::now());
    let first_day = today.saturating_sub_unsigned(days.saturating_sub(1)).max(0);
    let (reader, by) = (grant.reader(), by.unwrap_or(Grouping::Project));
    Ok(Json(grant.readers.read(move |db| db.usage(&reader, first_day, by)).await?))
}
