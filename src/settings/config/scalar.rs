//! Single values with rules of their own. Each is checked while it is read, so that an error has its line.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer};

/// The one version that there is of the config and of an acceptance.
#[derive(Clone, Copy, Default)]
pub struct FormatVersion;

/// The end of a file's name, with its dot.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Extension(pub String);

/// Reads any scalar as text, and lets `check` make a value of it.
pub(super) fn checked<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    expected: &str,
    check: impl FnOnce(&str) -> Option<T>,
) -> Result<T, D::Error> {
    struct Checked<'a, F>(&'a str, F);

    impl<T, F: FnOnce(&str) -> Option<T>> Visitor<'_> for Checked<'_, F> {
        type Value = T;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str(self.0)
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
            self.1(text).ok_or_else(|| E::custom(format!("bad value `{text}`, expected {}", self.0)))
        }
    }
    deserializer.deserialize_str(Checked(expected, check))
}

pub(super) fn whole<'de, D: Deserializer<'de>, const MIN: usize, const MAX: usize>(
    input: D,
) -> Result<usize, D::Error> {
    let expected = format!("a whole number from {MIN} to {MAX}");
    checked(input, &expected, |text| text.parse().ok().filter(|number| (MIN..=MAX).contains(number)))
}

pub(super) fn share<'de, D: Deserializer<'de>>(input: D) -> Result<f32, D::Error> {
    let expected = "a number from 0 to 1, such as 0.9";
    checked(input, expected, |text| text.parse().ok().filter(|share| (0.0..=1.0).contains(share)))
}

impl<'de> Deserialize<'de> for FormatVersion {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        checked(input, "1, since a later version needs a newer clonegate", |text| (text == "1").then_some(Self))
    }
}

impl serde::Serialize for FormatVersion {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(1)
    }
}

impl JsonSchema for FormatVersion {
    fn schema_name() -> Cow<'static, str> {
        "Version".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"const": 1})
    }
}

impl<'de> Deserialize<'de> for Extension {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        checked(input, "a dot and then letters or digits, such as .inc", |text| {
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._+-".contains(&byte);
            (text.len() > 1 && text.starts_with('.') && text.bytes().all(is_plain)).then(|| Self(text.into()))
        })
    }
}

impl JsonSchema for Extension {
    fn schema_name() -> Cow<'static, str> {
        "Extension".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "pattern": r"^\.[A-Za-z0-9._+-]+$"})
    }
}
