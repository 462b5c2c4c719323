//! REST requests that are sent again until the hub has answered them.

use std::time::Duration;

use bridge_test_support::client::Endpoint;
use reqwest::Method;
use serde_json::Value;
use tokio::time::sleep;

/// How long a first try may take. The limit then doubles, so that a slow machine makes progress.
pub(crate) const FIRST_TIMEOUT: Duration = Duration::from_millis(1500);
pub(crate) const RETRY_DELAY: Duration = Duration::from_millis(100);

/// Returns the body of a success, or else the hub's refusal.
pub(crate) async fn request(
    hub: &Endpoint,
    method: Method,
    path: &str,
    body: &str,
) -> Result<String, Value> {
    let mut limit = FIRST_TIMEOUT;
    loop {
        let request = hub.request(method.clone(), &format!("/api/{path}")).body(body.to_owned());
        let answer = async {
            let response = request.timeout(limit).send().await?;
            reqwest::Result::Ok((response.status(), response.text().await?))
        };
        match answer.await {
            Ok((status, body)) if status.is_success() => return Ok(body),
            Ok((status, body)) if status.is_client_error() => return Err(body.parse().unwrap()),
            Err(error) if error.is_timeout() => limit *= 2,
            Ok(_) | Err(_) => {}
        }
        sleep(RETRY_DELAY).await;
    }
}
