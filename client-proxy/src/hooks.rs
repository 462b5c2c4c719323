//! How a CLI's hook reaches the proxy of the same conversation.
//!
//! A proxy listens on a loopback port, and leaves its address in a private directory, in a file that is
//! named after the CLI's process. A hook has the same parent, so it finds that file. It then sends one
//! line that says what happened, and gets back at most one line with what to tell the model.

mod client;
mod server;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use bridge_protocol::Format;
use bridge_providers::{Provider, driver::Approval, hooks::Event, parent};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub use self::client::{HookMode, HookReply, run_hook};
pub(crate) use self::server::serve;

/// The format of an address file, and of the lines that a hook and a proxy exchange. A hook skips a
/// proxy whose file has a newer format.
const FORMAT: Format = Format(1);
/// A proxy answers from memory, so one that takes longer than this is stuck.
const REPLY_TIMEOUT: Duration = Duration::from_millis(500);
/// Enough for any approval that the hub would take.
const MAX_LINE_BYTES: u64 = 256 << 10;

/// Where a proxy listens for hooks.
#[derive(Serialize, Deserialize)]
struct Address {
    port: u16,
    /// Keeps out other users of the machine, who can reach the port but cannot read the file.
    secret: String,
    /// The directory in which the proxy's conversations work.
    dir: PathBuf,
}

/// The line that a hook sends.
#[derive(Serialize, Deserialize)]
struct Report {
    secret: String,
    #[serde(serialize_with = "write_variant_name", deserialize_with = "read_any_name")]
    provider: Provider,
    session: String,
    /// `None` from a hook that waits to be told to wake the conversation.
    #[serde(rename = "moment")]
    event: Option<Event>,
    /// The prompt is a wake, or the tool is one of ours.
    is_ours: bool,
    /// The dialog that it reports is to be put to the hub.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    remote_approval: Option<Answering>,
}

/// How an answer from the hub reaches a dialog.
#[derive(Serialize, Deserialize)]
enum Answering {
    /// The hook waits for it.
    ByHook(Approval),
    /// The proxy finds the dialog itself, if the CLI allows that.
    ByProxy,
}

fn addresses_dir(data_dir: &Path) -> PathBuf {
    data_dir.join("proxies")
}

/// How the names of the address files of this CLI's proxies begin.
fn address_prefix() -> Option<String> {
    Some(format!("{}-", parent::id()?))
}

/// This format capitalizes a provider's name, and a proxy that was started before an upgrade
/// expects that.
fn write_variant_name<S: Serializer>(provider: &Provider, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&format_args!("{provider:?}"))
}

fn read_any_name<'de, D: Deserializer<'de>>(from: D) -> Result<Provider, D::Error> {
    Provider::named(&String::deserialize(from)?)
        .ok_or_else(|| de::Error::custom("unknown provider"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_keeps_the_words_of_format_1() {
        let line = r#"{"secret":"s","provider":"Claude","session":"c1","moment":"TurnEnded","is_ours":false}"#;
        let report: Report = serde_json::from_str(line).unwrap();
        assert_eq!((report.provider, report.event), (Provider::Claude, Some(Event::TurnEnded)));
        assert_eq!(serde_json::to_string(&report).unwrap(), line);
    }
}
