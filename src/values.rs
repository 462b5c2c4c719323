//! Parsers for the values of flags.

use std::{
    io::{self, Read},
    str::FromStr,
    time::Duration,
};

use anyhow::{Context, anyhow, bail, ensure};
use bridge_protocol::{Error, Name, Seconds, TaskId, limits};
use url::Url;

/// Names separated by commas.
#[derive(Clone)]
pub(crate) struct NameList(pub(crate) Vec<Name>);

impl FromStr for NameList {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let names = text.split(',').filter(|name| !name.trim().is_empty());
        names.map(str::parse).collect::<Result<_, _>>().map(Self)
    }
}

/// The words of a command line, split as a shell would.
#[derive(Clone)]
pub(crate) struct Words(pub(crate) Vec<String>);

impl FromStr for Words {
    type Err = &'static str;

    fn from_str(line: &str) -> Result<Self, Self::Err> {
        shlex::split(line).map(Self).ok_or("it has a quote that is not closed")
    }
}

/// A duration of at least 10 ms.
pub(crate) fn period(text: &str) -> anyhow::Result<Duration> {
    match text.parse().map_err(|error| anyhow!("it {error}"))? {
        Seconds(period) if period < Duration::from_millis(10) => bail!("it must be at least 10ms"),
        Seconds(period) => Ok(period),
    }
}

pub(crate) fn task_id(text: &str) -> Result<TaskId, &'static str> {
    text.parse().or(Err("a task's id is like t-3hdf4; `agent-bridge tasks` lists them"))
}

pub(crate) fn web_url(text: &str) -> anyhow::Result<Url> {
    let url: Url = text.parse()?;
    ensure!(matches!(url.scheme(), "http" | "https"), "it must start with http:// or https://");
    Ok(url)
}

/// Returns `text`, or what is on stdin if `text` is `-`.
pub(crate) fn text_or_stdin(text: String) -> anyhow::Result<String> {
    if text != "-" {
        return Ok(text);
    }
    // An endless input is read only far enough to be refused as too long.
    let stdin = io::stdin().take(limits::REQUEST_BYTES as u64);
    io::read_to_string(stdin).context("cannot read text from stdin")
}

/// An amount such as `5`, `0.50` or `$5`.
pub(crate) fn dollars(text: &str) -> anyhow::Result<f64> {
    let amount = text.trim().trim_start_matches('$').parse::<f64>().ok();
    amount.filter(|it| it.is_finite() && *it > 0.0).context("give dollars above 0, such as 2.50")
}
