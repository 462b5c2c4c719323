//! Feishu's HTTP API: the tenant token that calls carry, and what a refusal means for the caller.

use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use reqwest::{Client, Method, RequestBuilder, StatusCode, redirect};
use serde_json::{Value, json};
use url::Url;

use super::card;
use crate::service::front_end::Failure;

const CALL_TIMEOUT: Duration = Duration::from_secs(30);
/// A token lasts two hours, and is replaced this long before its end.
const TOKEN_MARGIN: Duration = Duration::from_secs(300);

const BAD_CREDENTIALS: [i64; 3] = [10003, 10014, 10015];
const BAD_TOKEN: [i64; 2] = [99991663, 99991671];
/// The app's limit, and a chat's. Either may come with status 400.
const RATE_LIMITED: [i64; 2] = [99991400, 230020];
/// An earlier try with the same `uuid` is still under way.
const BEING_SENT: [i64; 1] = [230049];
/// The month's calls are used up. It comes with status 429, but waiting does not mend it.
const QUOTA_SPENT: [i64; 1] = [99991403];
/// The organisation's rules against leaks forbid something in the text, such as an e-mail address.
const SENSITIVE: [i64; 1] = [230028];

pub(super) struct Api {
    http: Client,
    base_url: Url,
    app_id: String,
    app_secret: String,
    /// With the time to replace it, on the clock that runs on while a laptop sleeps.
    token: Mutex<Option<(String, SystemTime)>>,
}

impl Api {
    pub(super) fn new(base_url: Url, app_id: String, app_secret: String) -> anyhow::Result<Self> {
        let http =
            Client::builder().timeout(CALL_TIMEOUT).redirect(redirect::Policy::none()).build()?;
        Ok(Self { http, base_url, app_id, app_secret, token: Mutex::new(None) })
    }

    /// Calls `/open-apis/{path}`.
    pub(super) async fn call(
        &self,
        method: Method,
        path: &str,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Value, Failure> {
        self.ask(method, path, fill).await?.into_body()
    }

    /// Sends or changes a message. If Feishu finds it sensitive, it goes without its e-mail addresses.
    pub(super) async fn write_message(
        &self,
        method: Method,
        path: &str,
        mut fields: Value,
        mut content: Value,
    ) -> Result<Value, Failure> {
        fields["content"] = content.to_string().into();
        let mut reply = self.ask(method.clone(), path, |call| call.json(&fields)).await?;
        if reply.is_one_of(&SENSITIVE) && card::hide_addresses(&mut content) {
            fields["content"] = content.to_string().into();
            // It is another message, which must not be dropped as a repeat of the refused one.
            if let Some(Value::String(uuid)) = fields.get_mut("uuid") {
                uuid.push_str("-hidden");
            }
            reply = self.ask(method, path, |call| call.json(&fields)).await?;
        }
        reply.into_body()
    }

    /// Asks once more with a new token if Feishu no longer knows ours.
    async fn ask(
        &self,
        method: Method,
        path: &str,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Reply, Failure> {
        let path = format!("open-apis/{path}");
        let send = |token| Reply::to(fill(self.request(method.clone(), &path).bearer_auth(token)));
        let mut reply = send(self.token().await?).await?;
        if reply.is_one_of(&BAD_TOKEN) {
            self.token.lock().take();
            reply = send(self.token().await?).await?;
        }
        Ok(reply)
    }

    /// The failure is lasting only if Feishu refuses the credentials.
    pub(super) async fn token(&self) -> Result<String, Failure> {
        if let Some((token, replace_at)) = &*self.token.lock()
            && SystemTime::now() < *replace_at
        {
            return Ok(token.clone());
        }
        let request = self.request(Method::POST, "open-apis/auth/v3/tenant_access_token/internal");
        let reply = Reply::to(
            request.json(&json!({ "app_id": self.app_id, "app_secret": self.app_secret })),
        )
        .await?;
        if reply.is_one_of(&BAD_CREDENTIALS) {
            return Err(Failure::Lasting(reply.cause()));
        }
        let Some(token) = reply.body["tenant_access_token"].as_str() else {
            return Err(Failure::Passing { cause: reply.cause(), after: reply.after });
        };
        let life = Duration::from_secs(reply.body["expire"].as_u64().unwrap_or(0));
        let replace_at = SystemTime::now().checked_add(life.saturating_sub(TOKEN_MARGIN));
        *self.token.lock() = replace_at.map(|time| (token.to_owned(), time));
        Ok(token.to_owned())
    }

    /// Asks where to open a long connection.
    pub(super) async fn endpoint(&self) -> Result<Value, Failure> {
        let credentials = json!({ "AppID": self.app_id, "AppSecret": self.app_secret });
        Reply::to(self.request(Method::POST, "callback/ws/endpoint").json(&credentials))
            .await?
            .into_body()
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http
            .request(method, format!("{}/{path}", self.base_url.as_str().trim_end_matches('/')))
    }
}

/// The string at a JSON pointer in a reply's body.
pub(super) fn text_at(body: &Value, pointer: &str) -> Result<String, Failure> {
    let text = body.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
    text.ok_or_else(|| Failure::Lasting(format!("Feishu's answer lacks {pointer}")))
}

/// The failure that a broken connection is.
pub(super) fn broken(error: impl Into<anyhow::Error>) -> Failure {
    Failure::Passing { cause: format!("{:#}", error.into()), after: None }
}

struct Reply {
    status: StatusCode,
    after: Option<Duration>,
    /// Null if it is not JSON, as when a proxy answers in Feishu's place.
    body: Value,
}

impl Reply {
    async fn to(request: RequestBuilder) -> Result<Self, Failure> {
        let response = request.send().await.map_err(broken)?;
        let reset = response.headers().get("x-ogw-ratelimit-reset");
        let after =
            reset.and_then(|seconds| seconds.to_str().ok()?.parse().ok()).map(Duration::from_secs);
        Ok(Self {
            status: response.status(),
            after,
            body: response.json().await.unwrap_or_default(),
        })
    }

    /// Success is told by the code, since many a refusal has status 200.
    fn into_body(self) -> Result<Value, Failure> {
        if self.is_one_of(&[0]) {
            return Ok(self.body);
        }
        if self.is_one_of(&QUOTA_SPENT) {
            let advice = "The month's quota of API calls is spent; an administrator can raise it";
            return Err(Failure::Lasting(format!("{}. {advice}", self.cause())));
        }
        let passes = self.status.is_server_error()
            || self.status == StatusCode::TOO_MANY_REQUESTS
            || self.is_one_of(&RATE_LIMITED)
            || self.is_one_of(&BEING_SENT)
            || (self.body.is_null() && self.status != StatusCode::PAYLOAD_TOO_LARGE);
        let cause = self.cause();
        Err(if passes {
            Failure::Passing { cause, after: self.after }
        } else {
            Failure::Lasting(cause)
        })
    }

    fn is_one_of(&self, codes: &[i64]) -> bool {
        self.body["code"].as_i64().is_some_and(|code| codes.contains(&code))
    }

    fn cause(&self) -> String {
        match self.body["msg"].as_str() {
            Some(words) => format!("Feishu answered {}: {words}", self.body["code"]),
            None => format!("Feishu answered {}", self.status),
        }
    }
}
