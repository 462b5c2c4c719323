//! Writing our own types as JSON.

use chrono::SecondsFormat;
use serde::{Serialize, Serializer};

use crate::Time;

/// Starts with room for a usual task, since growing to that size costs more than the writing does.
pub fn to_json(value: &impl Serialize) -> String {
    let mut bytes = Vec::with_capacity(2048);
    serde_json::to_writer(&mut bytes, value)
        .expect("our types have string keys and no failing fields");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

/// Writes a time, or an optional one, as chrono does. chrono escapes each digit by itself, which takes a third of
/// the time for a whole task.
pub fn write_time<S: Serializer>(
    time: &(impl Copy + Into<Option<Time>>),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let text = (*time).into().map(|time| time.to_rfc3339_opts(SecondsFormat::AutoSi, true));
    text.serialize(serializer)
}

#[cfg(test)]
mod tests {
    use serde_json::{json, value::Serializer};

    use super::*;

    #[test]
    fn a_time_is_written_as_chrono_writes_it() {
        for nanos in [0, 120_000_000, 120_450_000, 120_450_001] {
            let time = Time::from_timestamp(1_800_000_000, nanos).unwrap();
            assert_eq!(write_time(&time, Serializer).unwrap(), json!(time));
        }
        assert_eq!(write_time(&None, Serializer).unwrap(), json!(null));
    }
}
