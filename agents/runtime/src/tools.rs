//! The built-in tools that act on files, the shell and the web. The agent decides whether a call
//! may run before it comes here.

mod call;
pub(crate) mod command;
mod files;
mod search;
pub(crate) mod web;

use bridge_llm::Image;

pub(crate) use self::call::Call;
use crate::{permissions::Rules, root::Root, secrets::Secrets};

/// The agent leaves out the middle of a longer result.
pub(crate) const MAX_RESULT_BYTES: usize = 50_000;
/// A tool that can say how to get the rest of its result stops here, a little short of the limit.
const PAGE_BYTES: usize = MAX_RESULT_BYTES - 3_000;

/// The tools that read, search and edit files. They block, so this owns all that they need and can
/// move to another thread.
pub(crate) struct FileTools {
    pub(crate) root: Root,
    pub(crate) rules: Rules,
    pub(crate) secrets: Secrets,
}

/// What a call gives the model.
#[derive(Default)]
pub(crate) struct Output {
    pub(crate) text: String,
    pub(crate) images: Vec<Image>,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, images: Vec::new() }
    }
}

/// Keeps the start of a part of a page, and tells the model how long the whole was. The length is
/// in bytes, not in characters as for [`bridge_text::shorten`], because the page's limit is in
/// bytes.
fn fit(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    format!("{}… [cut from {} bytes]", &text[..text.floor_char_boundary(bytes)], text.len())
}
