//! One WebSocket connection to `/ws_proxy`, from its opening to its loss.

use std::time::Duration;

use bridge_protocol::{Call, Error, ErrorKind, Operation, Push, limits};
use futures_util::{Stream, StreamExt, stream};
use jsonrpsee::{
    core::{
        client::{ClientT, Error as RpcError, SubscriptionClientT},
        traits::ToRpcParams,
    },
    ws_client::{PingConfig, WsClient, WsClientBuilder},
};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};
use tokio::time::timeout;

use crate::{Endpoint, Rest};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long the hub may take over a call, beyond any wait that the call asks for.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);
const PING_PERIOD: Duration = Duration::from_secs(3);
/// A link that silently drops packets is noticed after once or twice this.
const SILENCE: Duration = Duration::from_secs(10);
/// Well above the largest reply, which is a few pages of tasks.
const REPLY_BYTES: u32 = 256 << 20;
/// What JSON-RPC puts around the parameters.
const ENVELOPE_BYTES: usize = 100;

pub(super) struct Socket(WsClient);

struct Params(Box<RawValue>);

impl Socket {
    /// Also returns the kinds of its events, and `None` when they stop. Their content is dropped,
    /// because whoever cares reads the present state instead.
    pub(super) async fn open(
        endpoint: &Endpoint,
    ) -> Result<(Self, impl Stream<Item = Option<Push>> + use<>), Error> {
        let (url, headers) = endpoint.resolve();
        let builder = WsClientBuilder::new()
            .set_headers(headers)
            // A subscription that overflows ends, and a registration can bring a page of offers.
            .max_buffer_capacity_per_subscription(4 * limits::PAGE)
            .max_response_size(REPLY_BYTES)
            .request_timeout(limits::WAIT + ANSWER_TIMEOUT)
            .enable_ws_ping(PingConfig::new().ping_interval(PING_PERIOD).inactive_limit(SILENCE));
        let connecting = async {
            let rest = Rest::new(endpoint.clone());
            rest.map_err(|error| Error::unavailable(error.to_string()))?.check_plain_http().await?;
            // On a stream of ours the library follows no redirect, which would carry the token off.
            let stream = endpoint.dial(&url).await?;
            let client = builder.build_with_stream(url.websocket("/ws_proxy"), stream).await;
            client.map_err(|error| refusal(error, endpoint))
        };
        let client = (timeout(CONNECT_TIMEOUT, connecting).await)
            .map_err(|_| Error::unavailable("it does not answer"))??;
        let mut subscriptions = Vec::new();
        for push in [Push::Assigned, Push::Updated, Push::Result, Push::Message, Push::Superseded] {
            let events =
                client.subscribe_to_method::<IgnoredAny>(push.as_str()).await.map_err(failure)?;
            subscriptions.push(events.map(move |_| Some(push)).chain(stream::iter([None])));
        }
        Ok((Self(client), stream::select_all(subscriptions)))
    }

    pub(super) async fn call<O: Operation>(&self, params: O) -> Result<O::Reply, Error> {
        decode(self.send(&params.into().into()).await?)
    }

    pub(super) async fn send(&self, call: &Call) -> Result<Value, Error> {
        let params =
            to_raw_value(call).map_err(|error| Error::invalid_params(error.to_string()))?;
        // The hub would close the connection on it, and a retry would close the next.
        if params.get().len() + ENVELOPE_BYTES > limits::REQUEST_BYTES {
            return Err(Error::request_too_large());
        }
        let request = self.0.request(call.request.method().name(), Params(params));
        (timeout(call.request.wait() + ANSWER_TIMEOUT, request).await)
            .unwrap_or(Err(RpcError::RequestTimeout))
            .map_err(failure)
    }
}

pub(super) fn decode<T: DeserializeOwned>(reply: Value) -> Result<T, Error> {
    serde_json::from_value(reply).map_err(|error| {
        Error::conflict(format!(
            "The hub's reply is not understood ({error}). Upgrade agent-bridge."
        ))
    })
}

impl ToRpcParams for Params {
    fn to_rpc_params(self) -> Result<Option<Box<RawValue>>, serde_json::Error> {
        Ok(Some(self.0))
    }
}

/// Why a connection could not be opened.
fn refusal(error: RpcError, endpoint: &Endpoint) -> Error {
    use jsonrpsee::client_transport::ws::WsHandshakeError::{Io, Rejected};
    let RpcError::Transport(cause) = &error else { return Error::unavailable(error.to_string()) };
    match cause.downcast_ref() {
        Some(Rejected { status_code: 401 }) => endpoint.outdated().unwrap_or_else(|| Error::forbidden(
            "The hub wants a valid token. Ask the user to run `agent-bridge join URL --token TOKEN` \
             or to set BRIDGE_TOKEN, and then to restart this MCP server or worker.",
        )),
        Some(Rejected { status_code: 403 }) => Error::forbidden(
            "The hub does not answer to this address. `agent-bridge join URL` tells the user why.",
        ),
        Some(Io(error)) => Error::unavailable(error.to_string()),
        _ => Error::unavailable(cause.to_string()),
    }
}

/// Why a call failed.
fn failure(error: RpcError) -> Error {
    #[derive(Deserialize)]
    struct Data {
        kind: ErrorKind,
    }
    match error {
        RpcError::Call(refusal) => {
            let data =
                refusal.data().and_then(|data| serde_json::from_str::<Data>(data.get()).ok());
            Error::new(data.map_or(ErrorKind::InvalidParams, |data| data.kind), refusal.message())
        }
        RpcError::RequestTimeout => Error::unavailable("The hub did not answer in time."),
        _ => Error::unavailable("The connection to the hub was lost."),
    }
}
