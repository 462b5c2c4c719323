//! The server's side of a WebSocket (RFC 6455), within the memory budget. The libraries allocate whatever length a
//! frame declares, and keep buffers as large as a socket's largest message. Here a frame is reserved before it is
//! read, and an idle socket holds one small buffer.

use std::{io, sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::Request,
    http::{HeaderValue, header::SEC_WEBSOCKET_PROTOCOL},
    response::Response,
};
use bridge_access::RequestScope;
use bridge_protocol::Error;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufReader, BufWriter, ReadHalf, WriteHalf},
    sync::Mutex,
    time::timeout,
};
use tokio_tungstenite::tungstenite::{
    handshake::server::create_response_with_body,
    protocol::frame::{
        FrameHeader,
        coding::{CloseCode, Control, Data, OpCode},
    },
};

use super::{
    http::HttpError,
    meter::{ConnectionPermit, Counted},
    weight::ARRIVAL_TIMEOUT,
};
use crate::account::Account;

const READ_BUFFER_BYTES: usize = 2 << 10;
/// The messages that are sent together share writes of this size.
const WRITE_BUFFER_BYTES: usize = 32 << 10;
/// The longest payload of a ping, a pong or a close.
const CONTROL_BYTES: usize = 125;
/// How long the client gets to take the close frame.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) const TEXT: OpCode = OpCode::Data(Data::Text);
pub(super) const PING: OpCode = OpCode::Control(Control::Ping);

type Message = Counted<Vec<u8>>;

pub(super) struct Receiver {
    socket: BufReader<ReadHalf<TokioIo<Upgraded>>>,
    sender: Sender,
    account: Arc<Account>,
    /// The longest message that is taken.
    limit: usize,
    _permit: Option<ConnectionPermit>,
}

#[derive(Clone)]
pub(super) struct Sender(Arc<Mutex<WriteHalf<TokioIo<Upgraded>>>>);

/// Why a socket ends, as its close frame says it.
pub(super) struct Close(pub(super) CloseCode, pub(super) String);

/// Answers a request to upgrade, and has `serve` run the socket. `protocol` is agreed to if it is offered.
pub(super) fn accept<F: Future<Output = ()> + Send>(
    mut request: Request,
    protocol: Option<&'static str>,
    account: Arc<Account>,
    limit: usize,
    serve: impl FnOnce(Receiver, Sender) -> F + Send + 'static,
) -> Result<Response, HttpError> {
    let mut response = create_response_with_body(&request, Body::empty).map_err(|error| {
        Error::invalid_params(format!("This route takes only a WebSocket. {error}."))
    })?;
    let offers = request.headers().get_all(SEC_WEBSOCKET_PROTOCOL).iter();
    let mut offers = offers.filter_map(|it| it.to_str().ok()).flat_map(|it| it.split(','));
    if let Some(name) = protocol.filter(|name| offers.any(|offer| offer.trim() == *name)) {
        response.headers_mut().insert(SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(name));
    }
    let (permit, upgrade) = (request.extensions_mut().remove(), hyper::upgrade::on(request));
    tokio::spawn(RequestScope::current().attach(async move {
        // This fails only if the client has gone.
        let Ok(upgraded) = upgrade.await else { return };
        let (reader, writer) = tokio::io::split(TokioIo::new(upgraded));
        let socket = BufReader::with_capacity(READ_BUFFER_BYTES, reader);
        let sender = Sender(Arc::new(Mutex::new(writer)));
        serve(Receiver { socket, sender: sender.clone(), account, limit, _permit: permit }, sender)
            .await;
    }));
    Ok(response)
}

impl Close {
    pub(super) fn away() -> Self {
        Self(CloseCode::Away, String::new())
    }

    pub(super) fn try_again_later(error: Error) -> Self {
        Self(CloseCode::Again, error.message)
    }

    fn unreadable() -> Self {
        Self(CloseCode::Protocol, "Unreadable frame.".into())
    }
}

impl From<io::Error> for Close {
    fn from(_: io::Error) -> Self {
        Self::away()
    }
}

impl Receiver {
    /// Returns the next message, or `None` for a ping or a pong. A part of a message is lost if this is dropped.
    pub(super) async fn next(&mut self) -> Result<Option<Message>, Close> {
        let (header, length) = self.header().await?;
        match header.opcode {
            OpCode::Control(kind) => self.control(kind, &header, length).await.map(|()| None),
            OpCode::Data(Data::Continue | Data::Reserved(_)) => Err(Close::unreadable()),
            OpCode::Data(Data::Text | Data::Binary) => {
                // The timer is boxed, so that a socket pays for it only while a message arrives.
                let message =
                    Box::pin(timeout(ARRIVAL_TIMEOUT, self.message(header, length))).await;
                let late = |_| {
                    Close::try_again_later(Error::limit("The message took too long to arrive."))
                };
                message.map_err(late)?.map(Some)
            }
        }
    }

    async fn message(
        &mut self,
        mut header: FrameHeader,
        mut length: usize,
    ) -> Result<Message, Close> {
        let mut message = Message { bytes: Vec::new(), reservation: self.account.hold(0) };
        loop {
            if let OpCode::Control(kind) = header.opcode {
                self.control(kind, &header, length).await?;
            } else {
                let total = message.bytes.len().saturating_add(length);
                if total > self.limit {
                    return Err(Close(CloseCode::Size, Error::request_too_large().message));
                }
                message.make_room(total).map_err(Close::try_again_later)?;
                self.payload(&header, length, &mut message.bytes).await?;
                if header.is_final {
                    return Ok(message);
                }
            }
            (header, length) = self.header().await?;
            if matches!(header.opcode, OpCode::Data(kind) if kind != Data::Continue) {
                return Err(Close::unreadable());
            }
        }
    }

    /// Nothing more is read until the pong is written, so pongs cannot pile up.
    async fn control(
        &mut self,
        kind: Control,
        header: &FrameHeader,
        length: usize,
    ) -> Result<(), Close> {
        if length > CONTROL_BYTES || !header.is_final {
            return Err(Close::unreadable());
        }
        let mut payload = Vec::new();
        self.payload(header, length, &mut payload).await?;
        match kind {
            Control::Ping => {
                Ok(self.sender.send([(OpCode::Control(Control::Pong), payload)]).await?)
            }
            Control::Pong => Ok(()),
            Control::Close => Err(Close(CloseCode::Normal, String::new())),
            Control::Reserved(_) => Err(Close::unreadable()),
        }
    }

    async fn header(&mut self) -> Result<(FrameHeader, usize), Close> {
        let mut bytes = [0; 14];
        self.socket.read_exact(&mut bytes[..2]).await?;
        // A client masks its frames, and the length says whether a longer length follows.
        let size = match bytes[1] {
            ..0x80 => return Err(Close::unreadable()),
            0x80..0xfe => 6,
            0xfe => 8,
            0xff => 14,
        };
        self.socket.read_exact(&mut bytes[2..size]).await?;
        let Ok(Some((header, length))) = FrameHeader::parse(&mut io::Cursor::new(bytes)) else {
            return Err(Close::unreadable());
        };
        if header.rsv1 || header.rsv2 || header.rsv3 {
            return Err(Close::unreadable());
        }
        Ok((header, length.try_into().unwrap_or(usize::MAX)))
    }

    async fn payload(
        &mut self,
        header: &FrameHeader,
        length: usize,
        into: &mut Vec<u8>,
    ) -> io::Result<()> {
        let (start, mask) = (into.len(), header.mask.unwrap_or_default());
        into.resize(start + length, 0);
        self.socket.read_exact(&mut into[start..]).await?;
        into[start..].iter_mut().enumerate().for_each(|(at, byte)| *byte ^= mask[at % 4]);
        Ok(())
    }
}

impl Sender {
    /// Returns once the socket has taken all the frames.
    pub(super) async fn send<P: AsRef<[u8]>>(
        &self,
        frames: impl IntoIterator<Item = (OpCode, P)>,
    ) -> io::Result<()> {
        let mut socket = self.0.lock().await;
        let (mut socket, mut frames) =
            (BufWriter::with_capacity(WRITE_BUFFER_BYTES, &mut *socket), frames.into_iter());
        // The iterator may hold a reservation, which must last until the flush.
        for (opcode, payload) in frames.by_ref() {
            let (mut header, payload) = (Vec::new(), payload.as_ref());
            let format = FrameHeader { opcode, ..FrameHeader::default() }
                .format(payload.len() as u64, &mut header);
            format.map_err(io::Error::other)?;
            socket.write_all(&header).await?;
            socket.write_all(payload).await?;
        }
        socket.flush().await
    }

    pub(super) async fn close(self, Close(code, reason): Close) {
        let reason = &reason[..reason.floor_char_boundary(CONTROL_BYTES - 2)];
        let payload = [&u16::from(code).to_be_bytes(), reason.as_bytes()].concat();
        // The client may be gone already.
        let _ =
            timeout(CLOSE_TIMEOUT, self.send([(OpCode::Control(Control::Close), payload)])).await;
    }
}
