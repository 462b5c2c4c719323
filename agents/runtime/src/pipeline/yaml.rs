//! Reads a pipeline's file so that its words stay as they are written. Left to itself, YAML makes
//! 3.1 of `3.10`, 755 of `0755` and false of `no`.
//!
//! The library gives a scalar's spelling only to a reader that asks for text, and so knows that a
//! scalar comes next. So a first reading finds the shape, which guides the second.

use std::fmt;

use anyhow::anyhow;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value};

pub(super) fn read(text: &str) -> anyhow::Result<Value> {
    let read = || {
        let guess: Value = serde_saphyr::from_str(text)?;
        let reader = Reader { guess: &guess, path: Vec::new() };
        serde_saphyr::with_deserializer_from_str(text, |yaml| reader.deserialize(yaml))
    };
    read().map_err(|error: serde_saphyr::Error| anyhow!("{}", error.without_snippet()))
}

/// An input is a number only if it would be printed as it is written.
pub(super) fn input(guess: Value, written: &str) -> Value {
    let is_scalar = guess.is_number() || guess.is_boolean();
    if is_scalar && !guess.to_string().eq_ignore_ascii_case(written) {
        written.into()
    } else {
        guess
    }
}

struct Reader<'a> {
    /// What the first reading made of this value.
    guess: &'a Value,
    /// The keys that lead to this value.
    path: Vec<&'a str>,
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, yaml: D) -> Result<Value, D::Error> {
        let guess = self.guess;
        if guess.is_object() {
            return yaml.deserialize_map(self);
        }
        if guess.is_array() {
            return yaml.deserialize_seq(self);
        }
        let is_typed_field =
            matches!(self.path[..], ["max_steps"] | ["nodes", _, "json" | "allow_failure"]);
        if guess.is_null() || guess.is_string() || is_typed_field {
            IgnoredAny::deserialize(yaml)?;
            return Ok(guess.clone());
        }
        let written = String::deserialize(yaml)?;
        Ok(match self.path[..] {
            ["inputs", ..] => input(guess.clone(), &written),
            // A tool takes JSON, in which 0.50 is a number, but `0755` and `no` are text.
            ["nodes", _, "arguments", ..] => {
                serde_json::from_str(&written.to_lowercase()).unwrap_or(written.into())
            }
            _ => written.into(),
        })
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list or a map")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        let reader = |index| Reader { guess: &self.guess[index], path: self.path.clone() };
        while let Some(item) = items.next_element_seed(reader(list.len()))? {
            list.push(item);
        }
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            let path = [&self.path[..], &[key.as_str()]].concat();
            let value = entries.next_value_seed(Reader { guess: &self.guess[&key], path })?;
            map.insert(key, value);
        }
        Ok(map.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_tools_arguments_have_the_types_of_json_also_through_an_alias() {
        let text = "nodes:
            a: &first {json: yes, tool: 404, arguments: {m: 0755, c: no, r: [0.50, True, ~]}}
            b: {<<: *first, tool: 1.0}";
        let arguments = json!({"m": "0755", "c": "no", "r": [0.5, true, null]});
        let node = |tool| json!({"json": true, "tool": tool, "arguments": arguments});
        assert_eq!(
            super::read(text).unwrap()["nodes"],
            json!({"a": node("404"), "b": node("1.0")})
        );
    }
}
