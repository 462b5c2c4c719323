//! Counts each request among its token's connections until its response has been sent, and that response's bytes
//! against the memory budget for as long as a slow reader leaves them waiting.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use axum::{
    Extension,
    body::{Body, Bytes, HttpBody},
    extract::Request,
    http::StatusCode,
    middleware::Next,
    response::Response,
};
use bridge_protocol::{Error, limits};
use http_body::{Frame, SizeHint};

use super::http::HttpError;
use crate::{
    account::{Account, Claim, Reservation},
    grant::Grant,
};

/// The HTTP library may copy what it is given into a buffer that never shrinks, so it is given no more at a time.
const PIECE_BYTES: usize = 32 << 10;

/// A request's place among its token's connections. A stream or a WebSocket keeps it after the response.
#[derive(Clone)]
pub(super) struct ConnectionPermit {
    _claim: Arc<Claim>,
}

struct Metered {
    body: Body,
    /// What is left of the chunk that the body gave last.
    rest: Bytes,
    account: Arc<Account>,
    _permit: ConnectionPermit,
}

/// Bytes that count against the budget until the last reference to them is dropped.
pub(super) struct Counted<B> {
    pub(super) bytes: B,
    pub(super) reservation: Reservation,
}

impl Counted<Vec<u8>> {
    /// Reserves room for a request that has grown to `length`.
    pub(super) fn make_room(&mut self, length: usize) -> Result<(), Error> {
        if length > self.bytes.capacity() {
            let capacity = (2 * self.bytes.capacity()).min(limits::REQUEST_BYTES).max(length);
            self.reservation.resize(capacity)?;
            self.bytes.reserve_exact(capacity - self.bytes.len());
        }
        Ok(())
    }
}

impl<B: AsRef<[u8]>> AsRef<[u8]> for Counted<B> {
    fn as_ref(&self) -> &[u8] {
        self.bytes.as_ref()
    }
}

pub(super) async fn count(
    Extension(Grant { account, .. }): Extension<Grant>,
    mut request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    let claim =
        account.connect().map_err(|error| HttpError(StatusCode::TOO_MANY_REQUESTS, error))?;
    let permit = ConnectionPermit { _claim: claim.into() };
    request.extensions_mut().insert(permit.clone());
    let response = next.run(request).await;
    Ok(response
        .map(|body| Body::new(Metered { body, rest: Bytes::new(), account, _permit: permit })))
}

impl HttpBody for Metered {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        if self.rest.is_empty() {
            let frame = ready!(Pin::new(&mut self.body).poll_frame(context)?);
            let bytes = match frame.map(Frame::into_data) {
                Some(Ok(bytes)) => bytes,
                Some(Err(trailers)) => return Poll::Ready(Some(Ok(trailers))),
                None => return Poll::Ready(None),
            };
            let reservation = self.account.hold(bytes.len());
            self.rest = Bytes::from_owner(Counted { bytes, reservation });
        }
        let length = self.rest.len().min(PIECE_BYTES);
        // An empty remainder of a split would keep the whole chunk alive.
        let piece = if length == self.rest.len() {
            std::mem::take(&mut self.rest)
        } else {
            self.rest.split_to(length)
        };
        Poll::Ready(Some(Ok(Frame::data(piece))))
    }

    fn is_end_stream(&self) -> bool {
        self.rest.is_empty() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        let exact = self.body.size_hint().exact();
        exact.map_or_else(SizeHint::new, |size| SizeHint::with_exact(size + self.rest.len() as u64))
    }
}
