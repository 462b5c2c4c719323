//! Forgiving input. Models send numbers as strings, lists as JSON text and "" for nothing, so each
//! type says here how to read what was meant, and which one schema type to advertise.

pub(crate) mod keys;

use std::{str::FromStr, time::Duration};

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::{Error, ErrorKind, Time, limits, words::quoted};

/// The parameters of an operation, as declared with `parameters!`.
pub trait Parameters: Serialize + Sized {
    /// Reads named arguments. Unknown ones are ignored, unless they are near a known one.
    fn parse(arguments: Map<String, Value>) -> Result<Self, Error>;

    /// A flat JSON schema of the parameters meant for models.
    fn tool_schema() -> Map<String, Value>;

    /// The schema with each parameter's bounds, for the OpenAPI document. Models are not shown the
    /// bounds, because they would pay for them in every conversation.
    fn bounded_schema() -> Map<String, Value>;
}

/// Declares a struct of parameters. A field's doc comment is its description in the tool's schema,
/// and its type says whether it is required. Fields under `for programs` stay out of the schema.
macro_rules! parameters {
    ($($(#[$meta:meta])* pub struct $name:ident {
        $($(#[doc = $doc:literal])* $field:ident: $type:ty,)*
    } $(for programs {
        $($(#[doc = $hidden_doc:literal])* $hidden:ident: $hidden_type:ty,)*
    })?)+) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, serde::Serialize)]
        pub struct $name {
            $($(#[doc = $doc])* pub $field: $type,)*
            $($($(#[doc = $hidden_doc])* pub $hidden: $hidden_type,)*)?
        }

        impl $crate::Parameters for $name {
            fn parse(
                mut arguments: serde_json::Map<String, serde_json::Value>,
            ) -> Result<Self, $crate::Error> {
                use $crate::input::take;
                $crate::input::keys::align(&mut arguments, &[$(stringify!($field)),*], &[$($(stringify!($hidden)),*)?])?;
                Ok(Self {
                    $($field: take(&mut arguments, stringify!($field))?,)*
                    $($($hidden: take(&mut arguments, stringify!($hidden))?,)*)?
                })
            }

            fn tool_schema() -> serde_json::Map<String, serde_json::Value> {
                $crate::input::object_schema(vec![
                    $($crate::input::Property::new::<$type>(stringify!($field), concat!($($doc),*)),)*
                ])
            }

            fn bounded_schema() -> serde_json::Map<String, serde_json::Value> {
                $crate::input::object_schema(vec![
                    $($crate::input::Property::bounded::<$type>(stringify!($field), concat!($($doc),*)),)*
                ])
            }
        }
    )+};
}
pub(crate) use parameters;

/// A type that a parameter can have.
pub(crate) trait Input: Sized {
    /// An error's message continues a sentence that starts with the parameter's name.
    fn read(value: Value) -> Result<Self, Error>;

    fn schema() -> Value;

    /// Further keywords of JSON Schema, which keep a value among those that `read` takes.
    fn bounds() -> Value {
        json!({})
    }

    /// The value when none is given. `None` makes the parameter required.
    fn absent() -> Option<Self> {
        None
    }
}

pub(crate) struct Property {
    name: &'static str,
    schema: Value,
    required: bool,
}

impl Property {
    pub(crate) fn new<T: Input>(name: &'static str, description: &str) -> Self {
        let mut schema = T::schema();
        if !description.is_empty() {
            schema["description"] = description.trim().into();
        }
        Self { name, schema, required: T::absent().is_none() }
    }

    pub(crate) fn bounded<T: Input>(name: &'static str, description: &str) -> Self {
        let mut property = Self::new::<T>(name, description);
        for (keyword, bound) in T::bounds().as_object().into_iter().flatten() {
            property.schema[keyword] = bound.clone();
        }
        property
    }
}

pub(crate) fn object_schema(properties: Vec<Property>) -> Map<String, Value> {
    let required: Vec<_> = properties.iter().filter(|p| p.required).map(|p| p.name).collect();
    let properties = properties.into_iter().map(|p| (p.name.to_owned(), p.schema)).collect();
    let mut schema = Map::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), Value::Object(properties));
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    schema
}

pub(crate) fn take<T: Input>(arguments: &mut Map<String, Value>, name: &str) -> Result<T, Error> {
    match arguments.swap_remove(name).filter(is_given) {
        None => T::absent().ok_or_else(|| Error::invalid_params(format!("`{name}` is required."))),
        Some(value) => T::read(value).map_err(|error| {
            // An error of another kind, such as an unknown id, is a whole sentence already.
            if !matches!(error.kind, ErrorKind::InvalidParams | ErrorKind::Limit) {
                return error;
            }
            Error::new(error.kind, format!("`{name}` {}.", error.message.trim_end_matches('.')))
        }),
    }
}

pub(crate) fn is_given(value: &Value) -> bool {
    !value.is_null() && value != ""
}

/// Reads a word or a line. A bare number or boolean stands for its text.
pub(crate) fn string(value: Value) -> Result<String, Error> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => Err(mistyped("a string", &value)),
    }
}

/// Reads a long text. Anything structured stands for its JSON.
pub(crate) fn prose(value: Value) -> Result<String, Error> {
    Ok(into_text(value))
}

/// The content of a string, or the JSON of any other value.
pub(crate) fn into_text(value: Value) -> String {
    let Value::String(text) = value else { return value.to_string() };
    text
}

pub(crate) fn object(value: Value) -> Result<Map<String, Value>, Error> {
    let value = unquote(value);
    let Value::Object(object) = value else { return Err(mistyped("an object", &value)) };
    Ok(object)
}

/// Parses a string that holds JSON, and leaves any other value as it is.
fn unquote(value: Value) -> Value {
    let Some(text) = value.as_str() else { return value };
    if text.matches([',', ':', '[', '{']).count() > limits::REQUEST_VALUES {
        return value;
    }
    serde_json::from_str(text).unwrap_or(value)
}

fn mistyped(expected: &str, value: &Value) -> Error {
    let given = match value {
        Value::String(text) => quoted(text),
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "an object".into(),
        Value::Null | Value::Bool(_) | Value::Number(_) => value.to_string(),
    };
    Error::invalid_params(format!("must be {expected}, not {given}"))
}

/// One struct of parameters can be a parameter of another.
impl<T: Parameters> Input for T {
    fn read(value: Value) -> Result<Self, Error> {
        Self::parse(object(value)?)
    }

    fn schema() -> Value {
        Self::tool_schema().into()
    }
}

impl<T: Input> Input for Option<T> {
    fn read(value: Value) -> Result<Self, Error> {
        T::read(value).map(Some)
    }

    fn schema() -> Value {
        T::schema()
    }

    fn bounds() -> Value {
        T::bounds()
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl<T: Input> Input for Vec<T> {
    fn read(value: Value) -> Result<Self, Error> {
        // Parsing a word like 3.10 as JSON would turn it into 3.1.
        let is_number = value.as_str().is_some_and(|text| text.trim().parse::<f64>().is_ok());
        let items = match if is_number { value } else { unquote(value) } {
            Value::Array(items) => items,
            Value::String(text) => {
                text.split(',').map(|item| item.trim().into()).take(limits::PAGE + 1).collect()
            }
            item @ (Value::Null | Value::Bool(_) | Value::Number(_) | Value::Object(_)) => {
                vec![item]
            }
        };
        if items.len() > limits::PAGE {
            return Err(Error::limit(format!("has more than the limit of {} items", limits::PAGE)));
        }
        items.into_iter().filter(is_given).map(T::read).collect()
    }

    fn schema() -> Value {
        json!({"type": "array", "items": T::schema()})
    }

    fn bounds() -> Value {
        json!({"maxItems": limits::PAGE, "items": Property::bounded::<T>("", "").schema})
    }
}

impl Input for bool {
    fn read(value: Value) -> Result<Self, Error> {
        match string(value)?.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "1" => Ok(true),
            "false" | "no" | "0" => Ok(false),
            other => Err(mistyped("true or false", &other.into())),
        }
    }

    fn schema() -> Value {
        json!({"type": "boolean"})
    }

    fn absent() -> Option<Self> {
        Some(false)
    }
}

impl Input for i64 {
    fn read(value: Value) -> Result<Self, Error> {
        let value = unquote(value);
        match value.as_f64() {
            // The cast saturates, so a huge number still meets its limit.
            Some(number) if number >= 0.0 && number.fract() == 0.0 => {
                Ok(value.as_i64().unwrap_or(number as i64))
            }
            _ => Err(mistyped("a whole number from 0 up", &value)),
        }
    }

    fn schema() -> Value {
        json!({"type": "integer"})
    }

    fn bounds() -> Value {
        json!({"minimum": 0})
    }
}

impl Input for u32 {
    fn read(value: Value) -> Result<Self, Error> {
        i64::read(value).map(|number| number.try_into().unwrap_or(Self::MAX))
    }

    fn schema() -> Value {
        i64::schema()
    }

    fn bounds() -> Value {
        json!({"minimum": 0})
    }
}

impl Input for f64 {
    fn read(value: Value) -> Result<Self, Error> {
        let value = unquote(value);
        value
            .as_f64()
            .filter(|number| *number >= 0.0)
            .ok_or_else(|| mistyped("a number from 0 up", &value))
    }

    fn schema() -> Value {
        json!({"type": "number"})
    }

    fn bounds() -> Value {
        json!({"minimum": 0})
    }
}

/// A short string that has no type of its own, such as a path.
impl Input for String {
    fn read(value: Value) -> Result<Self, Error> {
        const BYTES: usize = 4096;
        Some(string(value)?)
            .filter(|text| text.len() <= BYTES)
            .ok_or_else(|| Error::limit(format!("is over the limit of {BYTES} bytes")))
    }

    fn schema() -> Value {
        json!({"type": "string"})
    }
}

/// The end of the year 9999. RFC 3339 cannot write a later time, and it is as good as never.
const LAST_TIME: Time = Time::from_timestamp(253_402_300_799, 0).unwrap();

impl Input for Time {
    fn read(value: Value) -> Result<Self, Error> {
        let text = string(value)?;
        let time: Self = (text.trim().parse())
            .map_err(|_| mistyped("a time like 2027-01-31T18:00:00Z", &text.into()))?;
        Ok(time.clamp(Self::UNIX_EPOCH, LAST_TIME))
    }

    fn schema() -> Value {
        json!({"type": "string"})
    }

    fn bounds() -> Value {
        json!({"format": "date-time"})
    }
}

/// A duration, given as a number of seconds or with a unit: `500ms`, `60s`, `10m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seconds(pub Duration);

impl Seconds {
    /// A century: as good as for ever, and small enough to add to any time without overflow.
    const LONGEST: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);
}

impl FromStr for Seconds {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let duration = match text.trim().parse::<f64>() {
            Ok(seconds) if seconds > Self::LONGEST.as_secs_f64() => Some(Self::LONGEST),
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => humantime::parse_duration(text.trim()).ok(),
        };
        let expected = "a number of seconds, or a duration like 500ms or 10m";
        let duration = duration.ok_or_else(|| mistyped(expected, &text.into()))?;
        Ok(Self(duration.min(Self::LONGEST)))
    }
}

impl Serialize for Seconds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0.as_secs_f64())
    }
}

impl Input for Seconds {
    fn read(value: Value) -> Result<Self, Error> {
        string(value)?.parse()
    }

    fn schema() -> Value {
        json!({"type": "number"})
    }

    fn bounds() -> Value {
        json!({"minimum": 0})
    }
}

#[cfg(test)]
mod tests;
