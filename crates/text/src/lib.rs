//! Text as people save it, and text that must fit. Nothing here does I/O.

mod controls;
mod cut;
mod excerpt;
pub mod front_matter;
mod lines;

use std::borrow::Cow;

pub use controls::{escape_controls, is_control, prose};
pub use cut::{list_some, prefix, shorten};
pub use excerpt::Excerpt;
pub use lines::Lines;

/// Decodes a file that a person saved: UTF-8, or what its byte-order mark names. The mark is dropped,
/// and malformed bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Makes text stay text between the tags of XML, or of a markup like it.
pub fn escape_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
