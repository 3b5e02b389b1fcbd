//! Reads JSON, and says where and why when it cannot.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::name::nearest;
use crate::capacity::{MAX_BYTES, MAX_CONTAINERS, MAX_VALUES};

pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// The whole of a file that is within the limit of size.
pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    read_at_most(path, MAX_BYTES)
}

pub(crate) fn read_at_most(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() <= limit, "{} is over the limit of {} MiB", path.display(), limit >> 20);
    Ok(bytes)
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse(&read_bytes(path)?).with_context(|| path.display().to_string())
}

pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = str::from_utf8(without_bom(bytes)).context("it is not UTF-8 text")?;
    for (signs, most, what) in [(&b",[{"[..], MAX_VALUES, "values"), (b"[{", MAX_CONTAINERS, "lists and objects")] {
        let is_bounded = text.len() <= most || text.bytes().filter(|byte| signs.contains(byte)).count() <= most;
        ensure!(is_bounded, "it is over the limit of {most} {what}");
    }
    // Tracking the path is slow, so only a second attempt does it.
    serde_json::from_str(text).map_err(|plain| {
        if let Some(line) = text.lines().position(|line| line.starts_with("<<<<<<< ")) {
            return anyhow!("line {} is a conflict marker of an unfinished merge", line + 1);
        }
        let traced = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(text)).err();
        let place = traced.map(|error| error.path().to_string()).filter(|path| !matches!(path.as_str(), "." | "?"));
        anyhow!("{}{}", place.map_or(String::new(), |place| place + ": "), with_nearest(plain.to_string()))
    })
}

pub(crate) fn write_line(writer: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *writer, value)?;
    writer.write_all(b"\n")
}

/// Serde names an unknown field and then the valid ones, each in backticks.
fn with_nearest(message: String) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    match names.next().filter(|_| message.starts_with("unknown ")).and_then(|typed| nearest(typed, names)) {
        Some((near, _)) if message.contains(", expected") => format!("{message}; the nearest is `{near}`"),
        _ => message,
    }
}
