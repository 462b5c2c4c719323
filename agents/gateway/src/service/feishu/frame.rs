//! The long connection's frames, which the vendor's SDKs know as `pbbp2.Frame`.

use std::collections::{BTreeMap, HashMap};

const CONTROL: i32 = 0;
/// The most events that wait for a piece. One more drops them all, and Feishu sends them again.
const UNFINISHED_EVENTS: usize = 16;
/// An event in more pieces is never finished.
const PIECES: usize = 1_024;

/// It is proto2: a required field is written even if it is zero.
#[derive(prost::Message)]
pub(super) struct Frame {
    #[prost(uint64, required, tag = "1")]
    seq_id: u64,
    #[prost(uint64, required, tag = "2")]
    log_id: u64,
    #[prost(int32, required, tag = "3")]
    service: i32,
    #[prost(int32, required, tag = "4")]
    method: i32,
    #[prost(message, repeated, tag = "5")]
    headers: Vec<Header>,
    #[prost(string, optional, tag = "6")]
    payload_encoding: Option<String>,
    #[prost(string, optional, tag = "7")]
    payload_type: Option<String>,
    #[prost(bytes = "vec", tag = "8")]
    pub(super) payload: Vec<u8>,
    #[prost(string, optional, tag = "9")]
    log_id_new: Option<String>,
}

#[derive(prost::Message)]
struct Header {
    #[prost(string, required, tag = "1")]
    key: String,
    #[prost(string, required, tag = "2")]
    value: String,
}

impl Frame {
    pub(super) fn ping(service: i32) -> Self {
        let headers = vec![Header { key: "type".into(), value: "ping".into() }];
        Self { service, method: CONTROL, headers, ..Self::default() }
    }

    /// An event's frame goes back with its headers, which tell Feishu what is acknowledged.
    pub(super) fn into_acknowledgement(self) -> Self {
        Self { payload: br#"{"code":200}"#.into(), ..self }
    }

    pub(super) fn header(&self, key: &str) -> &str {
        self.headers.iter().find(|header| header.key == key).map_or("", |header| &header.value)
    }
}

/// Joins the frames of a large event, which come in any order.
#[derive(Default)]
pub(super) struct Pieces(HashMap<String, BTreeMap<usize, Vec<u8>>>);

impl Pieces {
    /// Returns the frame with the whole event as its payload, if it was the last one missing.
    pub(super) fn add(&mut self, frame: Frame) -> Option<Frame> {
        let count = frame.header("sum").parse().unwrap_or(1);
        if count <= 1 {
            return Some(frame);
        }
        let place = frame.header("seq").parse().ok().filter(|&place| place < count.min(PIECES))?;
        let id = frame.header("message_id").to_owned();
        if self.0.len() == UNFINISHED_EVENTS && !self.0.contains_key(&id) {
            self.0.clear();
        }
        let pieces = self.0.entry(id.clone()).or_default();
        pieces.insert(place, frame.payload);
        if pieces.len() < count {
            return None;
        }
        Some(Frame { payload: self.0.remove(&id)?.into_values().flatten().collect(), ..frame })
    }
}
