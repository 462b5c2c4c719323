//! How much of the memory budget a request takes, and for how long it may take that while it arrives.

use std::time::Duration;

use bridge_protocol::{Error, limits};

/// The memory that a call under way takes, however little it says.
pub(super) const CALL_BYTES: usize = 2 << 10;
/// The memory that a JSON value takes once the hub and the MCP library have both parsed it.
const VALUE_BYTES: usize = 384;

/// How long a request may take to arrive. Otherwise a trickle of bytes could keep its reservation
/// for ever.
pub(super) const ARRIVAL_TIMEOUT: Duration = Duration::from_secs(120);

/// Estimates the memory that a request will take, without parsing the request.
pub(super) fn weight(json: &[u8]) -> Result<usize, Error> {
    let (mut values, mut in_string, mut is_escaped) = (0, false, false);
    for byte in json {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => in_string = !in_string,
            b',' | b':' | b'[' | b'{' if !in_string => values += 1,
            _ => {}
        }
    }
    if values > limits::REQUEST_VALUES {
        return Err(Error::limit(format!(
            "The request is over the limit of {} JSON values. Send a large result as a string.",
            limits::REQUEST_VALUES
        )));
    }
    Ok(json.len() + values * VALUE_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_weigh_and_punctuation_in_a_text_does_not() {
        let cases = [("0", 0), ("[0,0,0]", 3), (r#"{"a":"[,:{\",\\","b":[0]}"#, 5)];
        for (json, values) in cases {
            assert_eq!(weight(json.as_bytes()), Ok(json.len() + values * VALUE_BYTES), "{json}");
        }
    }

    #[test]
    fn the_heaviest_request_fits_in_one_tokens_share_of_the_smallest_budget() {
        let heaviest = limits::REQUEST_BYTES + limits::REQUEST_VALUES * VALUE_BYTES;
        assert!(heaviest < crate::Config::SMALLEST_MEMORY_BUDGET / 2, "{heaviest}");
    }
}
