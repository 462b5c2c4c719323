//! One WebSocket connection to `/ws_proxy`, from its opening to its loss.

use std::time::Duration;

use bridge_protocol::{Call, Error, Operation, Push, limits};
use futures_util::{Stream, StreamExt, stream};
use jsonrpsee_core::{
    client::{ClientT, Error as RpcError, SubscriptionClientT},
    traits::ToRpcParams,
};
use jsonrpsee_ws_client::{PingConfig, WsClient, WsClientBuilder};
use serde::de::IgnoredAny;
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};
use tokio::time::timeout;
use tokio_stream::StreamNotifyClose;

use crate::{Endpoint, Rest, rpc};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long the hub may take over a call, beyond any wait that the call asks for.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);
const PING_PERIOD: Duration = Duration::from_secs(3);
/// A link that silently drops packets is noticed after one or two of these periods.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(10);
/// This limit is well above the largest reply, which is a few pages of tasks.
const REPLY_BYTES: u32 = 256 << 20;
/// Room for what JSON-RPC puts around the parameters.
const ENVELOPE_BYTES: usize = 100;

pub(super) struct Socket(WsClient);

struct Params(Box<RawValue>);

impl Socket {
    /// Connects, and returns the socket with a stream of its events, in which `None` means that a
    /// subscription has ended. Only an event's kind is kept, because the link's users read the
    /// present state from the hub.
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
            .enable_ws_ping(
                PingConfig::new().ping_interval(PING_PERIOD).inactive_limit(SILENCE_TIMEOUT),
            );
        let connecting = async {
            let rest = Rest::new(endpoint.clone())
                .map_err(|error| Error::unavailable(error.to_string()))?;
            rest.check_plain_http().await?;
            // A redirect could carry the token off. Given a stream, jsonrpsee follows none.
            let stream = endpoint.connect(&url).await?;
            let client = builder.build_with_stream(url.websocket("/ws_proxy"), stream).await;
            client.map_err(|error| handshake_error(error, endpoint))
        };
        let client = (timeout(CONNECT_TIMEOUT, connecting).await)
            .map_err(|_| Error::unavailable("it does not answer"))??;
        let mut subscriptions = Vec::new();
        for push in [Push::Assigned, Push::Updated, Push::Result, Push::Message, Push::Superseded] {
            let events = client
                .subscribe_to_method::<IgnoredAny>(push.as_str())
                .await
                .map_err(call_error)?;
            subscriptions.push(StreamNotifyClose::new(events.map(move |_| push)));
        }
        Ok((Self(client), stream::select_all(subscriptions)))
    }

    pub(super) async fn call<O: Operation>(&self, params: O) -> Result<O::Reply, Error> {
        rpc::decode(self.send(&params.into().into()).await?)
    }

    pub(super) async fn send(&self, call: &Call) -> Result<Value, Error> {
        let params =
            to_raw_value(call).map_err(|error| Error::invalid_params(error.to_string()))?;
        // The hub closes a connection that sends too much, and would do so again on each retry.
        if params.get().len() + ENVELOPE_BYTES > limits::REQUEST_BYTES {
            return Err(Error::request_too_large());
        }
        let request = self.0.request(call.request.method().name(), Params(params));
        (timeout(call.request.wait() + ANSWER_TIMEOUT, request).await)
            .unwrap_or(Err(RpcError::RequestTimeout))
            .map_err(call_error)
    }
}

impl ToRpcParams for Params {
    fn to_rpc_params(self) -> Result<Option<Box<RawValue>>, serde_json::Error> {
        Ok(Some(self.0))
    }
}

fn handshake_error(error: RpcError, endpoint: &Endpoint) -> Error {
    use jsonrpsee_client_transport::ws::WsHandshakeError::{Io, Rejected};
    let RpcError::Transport(cause) = &error else { return Error::unavailable(error.to_string()) };
    match cause.downcast_ref() {
        Some(Rejected { status_code: 401 }) => endpoint.newer_format_error().unwrap_or_else(|| Error::forbidden(
            "The hub wants a valid token that has not expired. Ask the user to run `agent-bridge join URL --token TOKEN` \
             or to set BRIDGE_TOKEN, and then to restart this MCP server or worker.",
        )),
        Some(Rejected { status_code: 403 }) => Error::forbidden(
            "The hub does not answer to this address. `agent-bridge join URL` tells the user why.",
        ),
        Some(Rejected { status_code: 429 }) => Error::unavailable(
            "this token has reached its quota of connections (BRIDGE_QUOTA_CONNECTIONS, on the hub)",
        ),
        Some(Io(error)) => Error::unavailable(error.to_string()),
        _ => Error::unavailable(cause.to_string()),
    }
}

fn call_error(error: RpcError) -> Error {
    if let RpcError::Call(refusal) = error {
        return refusal.into();
    }
    if matches!(error, RpcError::RequestTimeout) {
        return Error::unavailable("The hub did not answer in time.");
    }
    Error::unavailable("The connection to the hub was lost.")
}
