//! Reads a request's body into memory before its handler runs, within the limit and the budget.

use axum::{
    Extension,
    body::{BodyDataStream, Bytes, HttpBody},
    extract::Request,
    http::StatusCode,
    middleware::Next,
    response::{IntoResponse, Response},
};
use bridge_protocol::{Error, limits};
use tokio::time::timeout;

use super::{
    http::{HttpError, discard, next_chunk},
    meter::Counted,
    weight::{ARRIVAL_TIMEOUT, weight},
};
use crate::{error::run_to_completion, grant::Grant};

type Buffer = Counted<Vec<u8>>;

/// Middleware that reads the body. `R` is the format of its errors.
pub(super) async fn read_whole<R>(
    Extension(grant): Extension<Grant>,
    request: Request,
    next: Next,
) -> Response
where
    R: From<HttpError> + IntoResponse,
{
    if request.body().is_end_stream() {
        return next.run(request).await;
    }
    let (parts, body) = request.into_parts();
    let buffer = Buffer { bytes: Vec::new(), reservation: grant.account.hold(0) };
    let buffer = match read(body.into_data_stream(), buffer).await {
        Ok(buffer) => buffer,
        Err(failure) => return R::from(failure).into_response(),
    };
    let is_small = buffer.reservation.is_small();
    let bytes = Bytes::from_owner(buffer);
    let answer = async move {
        let response = next.run(Request::from_parts(parts, bytes.clone().into())).await;
        drop(bytes);
        response
    };
    if is_small {
        return answer.await;
    }
    // A write stays in the writer's queue when its caller leaves, so its reservation must stay too.
    run_to_completion(answer).await.unwrap_or_else(|error| R::from(error.into()).into_response())
}

async fn read(mut chunks: BodyDataStream, buffer: Buffer) -> Result<Buffer, HttpError> {
    let outcome =
        timeout(ARRIVAL_TIMEOUT, collect(&mut chunks, buffer)).await.unwrap_or_else(|_| {
            let complaint =
                format!("The request took over {} s to arrive.", ARRIVAL_TIMEOUT.as_secs());
            Err(HttpError(StatusCode::REQUEST_TIMEOUT, Error::limit(complaint)))
        });
    if let Err(HttpError(StatusCode::SERVICE_UNAVAILABLE, _)) = outcome {
        discard(chunks);
    }
    outcome
}

/// A body that declares too large a length is refused before any of it is read.
async fn collect(chunks: &mut BodyDataStream, mut buffer: Buffer) -> Result<Buffer, HttpError> {
    make_room(&mut buffer, HttpBody::size_hint(chunks).lower().try_into().unwrap_or(usize::MAX))?;
    while let Some(chunk) = next_chunk(chunks).await? {
        let length = buffer.bytes.len() + chunk.len();
        make_room(&mut buffer, length)?;
        buffer.bytes.extend_from_slice(&chunk);
    }
    buffer.reservation.resize(weight(&buffer.bytes).map_err(too_large)?)?;
    Ok(buffer)
}

fn too_large(error: Error) -> HttpError {
    HttpError(StatusCode::PAYLOAD_TOO_LARGE, error)
}

fn make_room(buffer: &mut Buffer, length: usize) -> Result<(), HttpError> {
    if length > limits::REQUEST_BYTES {
        return Err(too_large(Error::request_too_large()));
    }
    Ok(buffer.make_room(length)?)
}
