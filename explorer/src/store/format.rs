//! How stored files are versioned and laid out.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::scenario::{json, number};

/// The version of findings and run records that this release writes.
pub(super) const FORMAT: u32 = 2;
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

const MAX_LINE_WIDTH: usize = 120;

/// The version of a file, and its content. Nothing else is parsed first, since a newer file may differ in any way.
pub(super) fn read(path: &Path) -> Result<(u32, Vec<u8>)> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object with a `format`")]
    struct Header {
        #[serde(deserialize_with = "number::whole")]
        format: u32,
    }
    let bytes = json::read_bytes(path)?;
    let parse = || {
        let Header { format } = json::parse(&bytes)?;
        ensure!(
            format <= FORMAT,
            "it has format {format}, from a newer Jostle; this one reads up to {FORMAT}, so upgrade"
        );
        ensure!(format > 0, "there is no format 0");
        Ok(format)
    };
    Ok((parse().with_context(|| path.display().to_string())?, bytes))
}

/// JSON for people and diffs: whatever fits on a line stays on one, so an event is a line.
pub(crate) fn pretty(value: &impl Serialize) -> String {
    serde_json::to_value(value).map(|value| indented(&value, "") + "\n").unwrap_or_default()
}

fn indented(value: &Value, margin: &str) -> String {
    let (inner, line) = (format!("{margin}  "), value.to_string());
    let lines = |items: Vec<String>| items.iter().map(|item| format!("\n{inner}{item}")).join(",") + "\n" + margin;
    match value {
        _ if margin.len() + line.len() <= MAX_LINE_WIDTH && !margin.is_empty() => line,
        Value::Array(items) => format!("[{}]", lines(items.iter().map(|item| indented(item, &inner)).collect())),
        Value::Object(fields) => {
            let field =
                |(key, value): (&String, _)| format!("{}: {}", Value::from(key.as_str()), indented(value, &inner));
            format!("{{{}}}", lines(fields.iter().map(field).collect()))
        }
        _ => line,
    }
}
