//! The forms that a plan's values take. Scalars are read as text, so `no` and `1.10` stay as they were typed.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;

use super::duration::parse_duration;

/// A value and where it stands in the file.
#[derive(Debug, Clone)]
pub(super) struct At<T> {
    pub value: T,
    pub line: u64,
    /// In bytes, from the start of the file.
    pub offset: usize,
}

impl<T> At<T> {
    /// Another value from the same place.
    pub fn with<U>(&self, value: U) -> At<U> {
        At { value, line: self.line, offset: self.offset }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for At<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value, defined, .. } = Spanned::deserialize(deserializer)?;
        Ok(Self { value, line: defined.line(), offset: defined.span().byte_offset().unwrap_or(0) as usize })
    }
}

/// One string, or a structure.
#[derive(Debug)]
pub(super) enum TextOr<T> {
    Text(String),
    Other(T),
}

pub(super) type List = At<TextOr<Vec<At<String>>>>;

impl List {
    pub fn items(&self) -> Vec<At<&str>> {
        match &self.value {
            TextOr::Text(text) => vec![self.with(text)],
            TextOr::Other(items) => items.iter().map(|item| item.with(item.value.as_str())).collect(),
        }
    }

    /// For a list of names, where one string may hold several.
    pub fn names(&self) -> Vec<At<&str>> {
        let items = self.items();
        let names = items.iter().flat_map(|item| item.value.split([',', ' ']).map(|name| item.with(name)));
        names.filter(|name| !name.value.is_empty()).collect()
    }

    /// For a command's arguments, where one string is split as a shell would. `None` if a quote is left open.
    pub fn words(&self) -> Option<Vec<String>> {
        match &self.value {
            TextOr::Text(text) => shlex::split(text),
            TextOr::Other(items) => Some(items.iter().map(|item| item.value.clone()).collect()),
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for TextOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrVisitor(PhantomData))
    }
}

struct TextOrVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for TextOrVisitor<T> {
    type Value = TextOr<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text in quotes")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(TextOr::Text(text.to_owned()))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
        Ok(TextOr::Text(number.to_string()))
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Self::Value, E> {
        Ok(TextOr::Text(flag.to_string()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        T::deserialize(de::value::SeqAccessDeserializer::new(items)).map(TextOr::Other)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(entries)).map(TextOr::Other)
    }
}

/// Implements `JsonSchema` for a type that is described in place.
macro_rules! inline_schema {
    ($type:ident$(<$parameter:ident>)?, $generator:pat => $schema:expr) => {
        impl$(<$parameter: JsonSchema>)? JsonSchema for $type$(<$parameter>)? {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

inline_schema!(At<T>, generator => generator.subschema_for::<T>());
inline_schema!(TextOr<T>, generator => json_schema!({"anyOf": [{"type": "string"}, generator.subschema_for::<T>()]}));

/// Declares a value that is parsed from a scalar's text.
macro_rules! scalar {
    ($(#[$doc:meta])* $type:ident($inner:ty), $schema:tt, $parse:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy)]
        pub(super) struct $type(pub $inner);

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let parse: fn(&str) -> Result<$inner, String> = $parse;
                parse(String::deserialize(deserializer)?.trim()).map(Self).map_err(de::Error::custom)
            }
        }

        inline_schema!($type, _ => json_schema!($schema));
    };
}

scalar!(Flag(bool), {"type": "boolean"}, |text| match text.to_lowercase().as_str() {
    "true" | "yes" | "on" => Ok(true),
    "false" | "no" | "off" => Ok(false),
    _ => Err(format!("`{text}` is not true or false")),
});

scalar!(Count(u32), {"type": "integer", "minimum": 0}, |text| {
    number(text).ok_or_else(|| format!("`{text}` is not a whole number such as 2"))
});

scalar!(Positive(u32), {"type": "integer", "minimum": 1}, |text| {
    number(text).filter(|number| *number > 0).ok_or_else(|| format!("`{text}` is not a whole number of 1 or more"))
});

scalar!(
    /// `None` stands for `auto`.
    OrAuto(Option<u32>),
    {"anyOf": [{"type": "integer", "minimum": 1}, {"const": "auto"}]},
    |text| match number(text) {
        Some(number @ 1..) => Ok(Some(number)),
        _ if text == "auto" => Ok(None),
        _ => Err(format!("`{text}` is neither `auto` nor a whole number of 1 or more")),
    }
);

scalar!(Share(f64), {"type": "number", "exclusiveMinimum": 0, "maximum": 1}, |text| {
    let share = text.parse().ok().filter(|share| *share > 0.0 && *share <= 1.0);
    share.ok_or_else(|| format!("`{text}` is not a share above 0 and at most 1, such as 0.2"))
});

scalar!(Wait(Duration), {"type": ["string", "number"]}, parse_duration);

scalar!(TimeLimit(Duration), {"type": ["string", "number"]}, |text| match parse_duration(text)? {
    Duration::ZERO => Err(format!("a time limit of `{text}` would stop every attempt at once")),
    limit => Ok(limit),
});

fn number(text: &str) -> Option<u32> {
    text.replace('_', "").parse().ok()
}
