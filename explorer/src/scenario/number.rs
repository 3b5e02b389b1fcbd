//! Numbers in JSON: `5.0` reads as `5`, and `5` is never written as `5.0`.

use std::fmt;

use schemars::JsonSchema;
use serde::de::{Error, Unexpected};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Every whole number below this is exact in a float.
const EXACT: f64 = (1_u64 << 53) as f64;

/// A float that an integer engine can read whenever it is whole. `null` is not-a-number.
#[derive(Clone, Copy, Debug, PartialEq, JsonSchema)]
pub(crate) struct Number(pub f64);

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        Self(value)
    }
}

impl From<Number> for f64 {
    fn from(number: Number) -> Self {
        number.0
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let whole = self.0 as i64;
        if whole as f64 == self.0 && self.0.abs() < EXACT {
            whole.serialize(serializer)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Option::deserialize(deserializer).map(|value| Self(value.unwrap_or(f64::NAN)))
    }
}

impl fmt::Display for Number {
    /// Five significant digits, and all of the whole part.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let decimals = (4.0 - self.0.abs().log10().floor()).clamp(0.0, 30.0) as usize;
        write!(f, "{}", format!("{:.decimals$}", self.0).parse().unwrap_or(self.0) + 0.0)
    }
}

pub(crate) fn write<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    Number(*value).serialize(serializer)
}

pub(crate) fn write_optional<S: Serializer>(value: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    value.map(Number).serialize(serializer)
}

/// An integer that may be written `5.0`.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Whole<T>(pub T);

impl<'de, T: TryFrom<i64>> Deserialize<'de> for Whole<T> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = serde_json::Number::deserialize(deserializer)?;
        let float = || number.as_f64().filter(|value| value.fract() == 0.0 && value.abs() < EXACT);
        // An id may use all 64 bits, as an entity handle does.
        let bits = || number.as_u64().map(u64::cast_signed);
        let value = number.as_i64().or_else(bits).or_else(|| float().map(|value| value as i64));
        let invalid = || D::Error::invalid_value(Unexpected::Other(&number.to_string()), &"a whole number in range");
        value.and_then(|value| T::try_from(value).ok()).map(Self).ok_or_else(invalid)
    }
}

#[inline]
pub(crate) fn whole<'de, D: Deserializer<'de>, T: TryFrom<i64>>(deserializer: D) -> Result<T, D::Error> {
    Whole::deserialize(deserializer).map(|Whole(value)| value)
}

#[inline]
pub(crate) fn optional_whole<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: TryFrom<i64>,
{
    Ok(Option::deserialize(deserializer)?.map(|Whole(value)| value))
}
