//! `/api/files`. Bytes are streamed both ways, so a file's size does not show in the hub's memory.

use std::io;

use axum::{
    Extension, Json,
    body::{Body, BodyDataStream, HttpBody},
    extract::{Path, State},
    http::{StatusCode, Uri, header},
    response::IntoResponse,
};
use bridge_core::{Command, FileRecord};
use bridge_protocol::{Error, ErrorKind, File, FileId, Parameters, limits, params::Upload};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::openapi::Query;
use crate::{
    account::Claim,
    blobs::PendingBlob,
    error::{ServerError, run_to_completion, shutting_down},
    grant::Grant,
    hub::Hub,
    transport::http::{HttpError, discard, next_chunk, query},
};

/// Stores the body as a file, whose id a task's `files` can then name.
#[utoipa::path(post, path = "/api/files", params(Query<Upload>),
    request_body(content = Vec<u8>, content_type = "application/octet-stream"),
    responses((status = CREATED, body = File, description = "The file")),
)]
pub(super) async fn upload_file(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    uri: Uri,
    body: Body,
) -> Result<(StatusCode, Json<File>), HttpError> {
    grant.require_may_upload()?;
    let Upload { name, sha256: expected } = Upload::parse(query(&uri))?;
    if body.size_hint().lower() > limits::FILE_BYTES {
        return Err(too_large());
    }
    let mut arriving = grant.account.upload();
    let mut blob = receive(&hub, &grant, &mut arriving, body.into_data_stream()).await?;
    let sha256 = blob.sync().await.map_err(not_stored)?;
    if expected.is_some_and(|expected| !expected.trim().eq_ignore_ascii_case(&sha256)) {
        let complaint = "The content does not match `sha256`, so it was not stored. Send it again.";
        return Err(Error::invalid_params(complaint).into());
    }
    let file =
        File { id: FileId(0), name: name.as_str().into(), size: blob.size, sha256, from: None };
    let token = grant.principal.token.to_string();
    let record = FileRecord { file, token, blob: blob.name, uploaded_at: crate::now() };
    // A caller who left now would otherwise drop the blob while its record is being written.
    let stored = run_to_completion(store(hub, grant, record, blob)).await?;
    Ok((StatusCode::CREATED, Json(stored?)))
}

/// A file's bytes, always as a download.
#[utoipa::path(get, path = "/api/files/{id}", params(("id" = String, Path)), responses(
    (status = OK, body = Vec<u8>, content_type = "application/octet-stream", description = "The bytes"),
))]
pub(super) async fn download_file(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    Path(id): Path<String>,
) -> Result<impl IntoResponse, HttpError> {
    let not_found = |error| HttpError(StatusCode::NOT_FOUND, error);
    let id = id.parse().map_err(not_found)?;
    let reader = grant.reader();
    let record = grant.readers.read(move |db| db.file_for(&reader, id)).await?;
    let record = record.ok_or_else(|| not_found(Error::file_not_found(id)))?;
    let bytes = hub.blobs.read(&record).await.map_err(|error| {
        ServerError::internal(&format!("The hub cannot read file {id}"), error).report()
    })?;
    let file = record.file;
    let name = utf8_percent_encode(&file.name, NAME_ESCAPES);
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream".into()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}")),
        (header::CONTENT_LENGTH, file.size.to_string()),
        (header::ETAG, format!("\"{}\"", file.sha256)),
    ];
    Ok((headers, Body::from_stream(bytes)))
}

const NAME_ESCAPES: &percent_encoding::AsciiSet =
    &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// `arriving` counts the bytes beside those of the token's other uploads, so that many at once cannot pass its quota.
async fn receive(
    hub: &Hub,
    grant: &Grant,
    arriving: &mut Claim,
    mut chunks: BodyDataStream,
) -> Result<PendingBlob, HttpError> {
    let token = grant.principal.token.clone();
    let stored = grant.readers.read(|db| db.head()).await?.stored_by(&token);
    let declared = HttpBody::size_hint(&chunks).lower();
    let (mut blob, mut size) = (hub.blobs.create(), 0);
    // After the disk fails the rest is still read, or the sender would see only a broken pipe.
    while let Some(chunk) = next_chunk(&mut chunks).await? {
        size += chunk.len() as u64;
        if size > limits::FILE_BYTES {
            return Err(too_large());
        }
        let all_arriving = arriving.raise_to(size.max(declared) as usize) as u64;
        if let Err(refusal) = hub.config.quotas.require_bytes(&token, stored + all_arriving) {
            discard(chunks);
            return Err(refusal.into());
        }
        if let Ok(open) = &mut blob
            && let Err(error) = open.write(&chunk).await
        {
            blob = Err(error);
        }
    }
    blob.map_err(not_stored)
}

async fn store(
    hub: Hub,
    grant: Grant,
    record: FileRecord,
    mut blob: PendingBlob,
) -> Result<File, Error> {
    // A commit that reports failure may still have reached the disk.
    blob.keep(true);
    let added = hub.writer.submit_as(&grant, Command::AddFile(record.clone().into())).await;
    added.inspect_err(|error| blob.keep(error.kind == ErrorKind::Unavailable))?;
    let stored =
        hub.readers.read(move |db| db.same_file(&record)).await?.ok_or_else(shutting_down)?;
    blob.keep(stored.blob == blob.name);
    Ok(stored.file)
}

fn too_large() -> HttpError {
    HttpError(StatusCode::PAYLOAD_TOO_LARGE, Error::file_too_large())
}

/// The bytes go to the database or to the disk. An error from the database is already reported.
fn not_stored(error: io::Error) -> HttpError {
    let error = match error.downcast::<Error>() {
        Ok(from_database) => return from_database.into(),
        Err(from_disk) => from_disk,
    };
    let public =
        Error::unavailable(format!("The hub's disk did not take the file: {}.", error.kind()));
    let error = ServerError::new(public, format_args!("cannot store a file: {error}"));
    HttpError(StatusCode::INSUFFICIENT_STORAGE, error.report())
}
