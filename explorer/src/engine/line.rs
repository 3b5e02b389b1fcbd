//! One line of a trace or of the protocol.

use std::io::{self, BufRead, Read, Write};

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::frame::{Applied, read_margins};
use super::{Body, Frame, World};
use crate::capacity::MAX_BYTES;
use crate::scenario::number::Whole;
use crate::scenario::{Name, json};

pub(crate) enum Line {
    World(Box<World>),
    Frame(Frame),
    End,
    Error(String),
    /// Anything else that an engine prints.
    Log,
}

#[derive(Deserialize)]
struct Fields {
    world: Option<Box<World>>,
    tick: Option<Whole<u32>>,
    bodies: Option<Vec<Body>>,
    #[serde(default, deserialize_with = "read_margins")]
    margins: Vec<(Name, f64)>,
    refused: Option<Vec<Whole<usize>>>,
    events: Option<Vec<Applied>>,
    end: Option<bool>,
    error: Option<Value>,
}

/// Reads the next line into `line`, with its line end if it has one. False at the end of input.
pub(crate) fn read(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    if reader.take(MAX_BYTES as u64 + 1).read_until(b'\n', line)? > MAX_BYTES {
        return Err(io::Error::other(format!("a line is over the limit of {} MiB", MAX_BYTES >> 20)));
    }
    Ok(!line.is_empty())
}

pub(crate) fn write(writer: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *writer, line)?;
    writer.write_all(b"\n")
}

pub(crate) fn write_world(writer: &mut impl Write, world: &World) -> io::Result<()> {
    #[derive(Serialize)]
    struct WorldLine<'a> {
        world: &'a World,
    }
    write(writer, &WorldLine { world })
}

impl Line {
    /// Fails only on a line that is meant as a world or a frame.
    pub fn parse(line: &[u8]) -> Result<Self> {
        let line = json::without_bom(line).trim_ascii();
        if !line.starts_with(b"{") {
            return Ok(Self::Log);
        }
        let fields: Fields = match json::parse(line) {
            Ok(fields) => fields,
            Err(_) => {
                let text = with_null_for_nan(&String::from_utf8_lossy(line));
                let packed = text.replace(char::is_whitespace, "");
                if !packed.contains("\"bodies\":[") && !packed.contains("\"world\":{") {
                    return Ok(Self::Log);
                }
                // The caller knows which line this is.
                json::parse(text.as_bytes())
                    .map_err(|error| anyhow!(error.to_string().replace("at line 1 column", "at column")))?
            }
        };
        Ok(match fields {
            Fields { world: Some(world), .. } => world.validate().map(|()| Self::World(world))?,
            Fields { bodies: Some(bodies), tick, margins, refused, events, .. } => Self::Frame(Frame {
                tick: tick.context("the frame has no `tick`")?.0,
                bodies,
                margins,
                refused: refused.into_iter().flatten().map(|place| place.0).collect(),
                events: events.unwrap_or_default(),
            }),
            Fields { error: Some(Value::String(error)), .. } => Self::Error(error),
            Fields { error: Some(error), .. } => Self::Error(error.to_string()),
            Fields { end: Some(true), .. } => Self::End,
            _ => Self::Log,
        })
    }
}

/// Python and C print `NaN` and `inf`, which JSON lacks. A position like that is a finding, and
/// must not pass for chatter.
fn with_null_for_nan(line: &str) -> String {
    const SPELLINGS: [&str; 9] = ["-Infinity", "Infinity", "-NaN", "NaN", "-nan", "nan", "-inf", "inf", "Inf"];
    let mend = |part: &str| SPELLINGS.iter().fold(part.to_owned(), |part, word| part.replace(word, "null"));
    let is_outside_strings = [true, false].into_iter().cycle();
    line.split('"')
        .zip(is_outside_strings)
        .map(|(part, outside)| if outside { mend(part) } else { part.into() })
        .join("\"")
}
