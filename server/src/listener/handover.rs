//! Gives a handler its connection's socket, for a response that lasts as long as the connection does. hyper would
//! keep 16 KiB of buffers for each such response, which is several times what an idle agent needs.

use std::{error::Error, io};

use axum::{
    http::{HeaderMap, HeaderValue, header},
    response::Response,
};
use tokio::{io::AsyncWriteExt, sync::mpsc};

use super::Socket;

/// The extension that marks a response, and says where its socket goes.
#[derive(Clone, Debug)]
struct Recipient(mpsc::Sender<Socket>);

/// A marked response reaches hyper as this error, so hyper stops and writes nothing.
#[derive(Debug, thiserror::Error)]
#[error("the handler takes the connection over")]
pub(super) struct Handover {
    headers: HeaderMap,
    recipient: Recipient,
}

/// Marks `response`, so that the listener sends its headers with the status 200 and then hands the socket over. The
/// body ends when the socket is closed. The future yields `None` if the client has gone.
pub(crate) fn take_socket(response: &mut Response) -> impl Future<Output = Option<Socket>> + use<> {
    let (recipient, mut socket) = mpsc::channel(1);
    response.extensions_mut().insert(Recipient(recipient));
    async move { socket.recv().await }
}

impl Handover {
    /// Passes on a response that is not marked.
    pub(super) fn intercept(mut response: Response) -> Result<Response, Self> {
        let Some(recipient) = response.extensions_mut().remove() else { return Ok(response) };
        let mut headers = response.into_parts().0.headers;
        headers.remove(header::CONTENT_LENGTH);
        headers.insert(header::CONNECTION, HeaderValue::from_static("close"));
        Err(Self { headers, recipient })
    }

    pub(super) fn behind(error: &hyper::Error) -> Option<&Self> {
        error.source()?.downcast_ref()
    }

    pub(super) async fn complete(&self, mut socket: Socket) -> io::Result<()> {
        let mut head = b"HTTP/1.1 200 OK\r\n".to_vec();
        for (name, value) in &self.headers {
            head.extend([name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"].concat());
        }
        head.extend(b"\r\n");
        socket.write_all(&head).await?;
        self.recipient.0.send(socket).await.map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}
