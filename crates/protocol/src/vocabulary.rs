//! Enums whose values are words on the wire, read in whichever way a model spells them.

use std::fmt::Display;

use strum::{EnumMessage, VariantArray};

use crate::{
    Error,
    words::{quoted, same_word},
};

/// Declares an enum with one canonical word per variant, and optional synonyms after `|`. The word is
/// written once, and serves serde, `Display`, tool schemas and the OpenAPI document.
macro_rules! vocabulary {
    ($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $word:literal $(| $synonym:literal)*,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumMessage, strum::IntoStaticStr, strum::VariantArray)]
        pub enum $name {
            $(
                $(#[$variant_meta])*
                #[serde(rename = $word)]
                #[strum(to_string = $word $(, serialize = $synonym)*)]
                $variant,
            )+
        }

        impl $name {
            pub fn as_str(self) -> &'static str {
                self.into()
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $crate::vocabulary::parse(text)
            }
        }

        impl utoipa::PartialSchema for $name {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                let string = utoipa::openapi::ObjectBuilder::new().schema_type(utoipa::openapi::Type::String);
                string.enum_values(Some([$($word),+])).into()
            }
        }

        impl utoipa::ToSchema for $name {}

        impl $crate::input::Input for $name {
            fn read(value: serde_json::Value) -> Result<Self, $crate::Error> {
                $crate::input::string(value)?.parse()
            }

            fn schema() -> serde_json::Value {
                serde_json::json!({"type": "string", "enum": [$($word),+]})
            }
        }
    };
}
pub(crate) use vocabulary;

/// Finds the variant whose word or synonym `text` is. The error lists the words.
pub(crate) fn parse<T: Copy + Display + EnumMessage + VariantArray>(
    text: &str,
) -> Result<T, Error> {
    let is_meant = |it: &&T| it.get_serializations().iter().any(|word| same_word(word, text));
    T::VARIANTS.iter().find(is_meant).copied().ok_or_else(|| {
        let words: Vec<_> = T::VARIANTS.iter().map(T::to_string).collect();
        Error::invalid_params(format!("must be one of {}, not {}", words.join(", "), quoted(text)))
    })
}
