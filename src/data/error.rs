//! What is wrong with a data file.

use std::ops::RangeInclusive;

/// A data file that cannot be used, with the place and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {place}{}{cause}", if place.is_empty() { "" } else { ": " })]
pub struct DataError {
    file: String,
    place: String,
    cause: String,
}

impl DataError {
    pub(crate) fn new(file: impl ToString, place: impl ToString, cause: impl ToString) -> Self {
        Self { file: file.to_string(), place: place.to_string(), cause: cause.to_string() }
    }
}

/// `value`, or why it is outside `range`.
pub(crate) fn within(value: i64, range: RangeInclusive<i32>) -> Result<i32, String> {
    let fits = i32::try_from(value).ok().filter(|value| range.contains(value));
    fits.ok_or_else(|| format!("{value} is outside the range {} to {}", range.start(), range.end()))
}
