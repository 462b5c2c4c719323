//! Shows that a long transfer or wait is getting on, on a terminal's stderr alone. The line goes when it has ended.

use std::time::Duration;

use bridge_client::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal::plain;

/// A smaller file is across before a bar could be read.
const LARGE_BYTES: u64 = 1 << 20;
const TICK: Duration = Duration::from_millis(200);

pub(crate) fn transfer(name: &str, size: u64) -> Progress {
    let bar = match size < LARGE_BYTES {
        true => ProgressBar::hidden(),
        false => {
            line("{msg} {wide_bar} {bytes} of {total_bytes}, {eta} left").with_message(plain(name))
        }
    };
    bar.set_length(size);
    Box::new(move |bytes| bar.inc(bytes as u64))
}

/// Shows the time so far, and the message that it is given.
pub(crate) fn wait() -> ProgressBar {
    let spinner = line("{spinner} {elapsed} {wide_msg}");
    spinner.enable_steady_tick(TICK);
    spinner
}

fn line(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("our templates parse");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}
