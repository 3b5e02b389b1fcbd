//! Reads a finding of any format.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};

use super::finding::{Finding, Status};
use super::format::{self, FORMAT};
use crate::explain::Explanation;
use crate::scenario::json;

/// A finding of format 1 may have these as fields that its user added. They are kept with `my_` in front.
const NEW_IN_FORMAT_2: [&str; 13] = [
    "id",
    "revision",
    "fixed_at",
    "waived",
    "follows",
    "site",
    "restore",
    "earlier",
    "idle_events",
    "explanation",
    "related",
    "aliases",
    "world_limits",
];

impl Finding {
    /// Reads a finding of this or any earlier release.
    pub fn read(path: impl AsRef<Path>) -> crate::Result<Self> {
        let path = path.as_ref();
        let (format, bytes) = format::read(path).map_err(crate::Error::new)?;
        parse(format, &bytes).with_context(|| path.display().to_string()).map_err(crate::Error::new)
    }
}

fn parse(format: u32, bytes: &[u8]) -> Result<Finding> {
    let mut finding = if format == 1 { parse_format_1(bytes)? } else { json::parse(bytes)? };
    finding.format = FORMAT;
    if finding.engine.name.is_empty() {
        finding.engine.name = finding.scenario.engine.clone();
        finding.engine.built_in = true;
    }
    let needs = finding.other.get("needs").and_then(Value::as_str).filter(|_| format == 1);
    if finding.id.is_empty() {
        // Format 1 named a file after these.
        let group = needs.map(|needs| format!("{}\n{}\n{needs}", finding.violation.invariant, finding.violation.cause));
        finding.id = group.map_or_else(|| finding.id_from_example(), |group| finding.id_from(&group));
    }
    let is_safe = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    ensure!(
        finding.id.chars().all(is_safe) && finding.id.len() <= 200,
        "id: it takes up to 200 letters, digits, `-` and `_`"
    );
    if needs == Some("luck") || finding.status == Status::Flaky && !finding.is_flaky() {
        finding.explanation = Some(Explanation::of_flaky(&finding.violation));
    }
    // Only a user makes a finding known, so that was a change even if it was typed in.
    finding.revision = finding.revision.max((finding.status == Status::Known).into());
    Ok(finding)
}

fn parse_format_1(bytes: &[u8]) -> Result<Finding> {
    let mut fields: Map<String, Value> = json::parse(bytes)?;
    if !NEW_IN_FORMAT_2.iter().any(|&key| fields.contains_key(key)) {
        // The file's own text gives an error its line number.
        return json::parse(bytes);
    }
    for key in NEW_IN_FORMAT_2 {
        if let Some(value) = fields.remove(key) {
            let mut names = std::iter::successors(Some(format!("my_{key}")), |name| Some(format!("my_{name}")));
            fields.insert(names.find(|name| !fields.contains_key(name)).unwrap_or_default(), value);
        }
    }
    json::parse(&serde_json::to_vec(&fields)?)
}
