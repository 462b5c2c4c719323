//! Reads the JSON that the CLIs print. JavaScript can cut a text between the two halves of an emoji and
//! print one half, for which a strict reader would refuse the whole document.

use serde::de::DeserializeOwned;
use serde_json::Value;

/// Invalid UTF-8 and half characters are read as U+FFFD.
pub(crate) fn read<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let read_repaired =
        |_| serde_json::from_str(&replace_lone_surrogates(&String::from_utf8_lossy(bytes)));
    serde_json::from_slice(bytes).or_else(read_repaired).ok()
}

/// The text of a string. Any other value is read as empty.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a list. Any other value has none.
pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The members of an object. Any other value has none.
pub(crate) fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn replace_lone_surrogates(mut rest: &str) -> String {
    let mut repaired = String::with_capacity(rest.len());
    while let Some(start) = rest.find('\\') {
        let unit = |at| u16::from_str_radix(rest.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
        let (kept, dropped) = match (unit(start), unit(start + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, 0),
            (Some(0xD800..=0xDFFF), _) => (0, 6),
            _ if rest[start..].starts_with(r"\\") => (2, 0),
            _ => (1, 0),
        };
        repaired += &rest[..start + kept];
        repaired.extend((dropped > 0).then_some(char::REPLACEMENT_CHARACTER));
        rest = &rest[start + kept + dropped..];
    }
    repaired + rest
}

#[cfg(test)]
pub(crate) mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
    use serde_json::Value;

    use super::*;

    pub(crate) fn seeded() -> ProptestConfig {
        let rng_seed = RngSeed::Fixed(2027);
        ProptestConfig { rng_seed, failure_persistence: None, ..ProptestConfig::default() }
    }

    pub(crate) fn any_value() -> impl Strategy<Value = Value> {
        let scalar = prop_oneof![
            any::<Option<bool>>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            "|.{0,8}|.{200}".prop_map(Value::from),
        ];
        scalar.prop_recursive(2, 6, 3, |inner| {
            prop_oneof![
                vec(inner.clone(), 0..3).prop_map(Value::from),
                vec(("[a-z]{0,3}", inner), 0..3).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_javascript_string_reads_as_its_nearest_text(
            units in vec(prop_oneof![0xD7FF..=0xE000_u16, Just(0x5C), Just(0x75), 0..0x80_u16], 0..12),
        ) {
            let escape = |unit: &u16| match unit {
                0x5C => r"\\ud800".into(),
                unit => format!("\\u{unit:04x}"),
            };
            let json = format!("\"{}\"", units.iter().map(escape).collect::<String>());
            let meant = String::from_utf16_lossy(&units).replace('\\', r"\ud800");
            prop_assert_eq!(read(json.as_bytes()), Some(meant));
        }
    }
}
