//! One line of a trace or of the protocol.

use std::io::{self, BufRead, Read, Write};

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::delta::{Delta, Move};
use super::frame::{Applied, Body, Details, Frame, Margins};
use super::near_miss;
use super::world::World;
use crate::capacity::MAX_BYTES;
use crate::scenario::json;
pub(crate) use crate::scenario::json::write_line as write;
use crate::scenario::number::Whole;

pub(crate) enum Line {
    World(Box<World>),
    Frame(Frame),
    Delta(Delta),
    End,
    Error(String),
    /// Anything else that an engine prints. If a frame stands behind other text, this has its tick.
    Log(Option<u32>),
}

#[derive(Deserialize)]
struct Fields {
    world: Option<Box<World>>,
    tick: Option<Whole<u32>>,
    bodies: Option<Vec<Body>>,
    moved: Option<Vec<Move>>,
    changed: Option<Vec<Body>>,
    gone: Option<Vec<Whole<i64>>>,
    margins: Option<Margins>,
    details: Option<Details>,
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
            return Ok(Self::Log(embedded_tick(line)));
        }
        let fields: Fields = match json::parse(line) {
            Ok(fields) => fields,
            Err(_) => {
                let text = without_nan(&String::from_utf8_lossy(line), ["null"; 2]);
                let packed = text.replace(char::is_whitespace, "");
                if !["\"bodies\":[", "\"moved\":[", "\"world\":{"].iter().any(|key| packed.contains(key)) {
                    return Ok(Self::Log(None));
                }
                // The caller knows which line this is.
                let fields: Fields = json::parse(text.as_bytes())
                    .map_err(|error| anyhow!(error.to_string().replace("at line 1 column", "at column")))?;
                // A margin of `null` says nothing, where one that is not a number is broken.
                let text = without_nan(&String::from_utf8_lossy(line), ["-1e308", "1e308"]);
                Fields {
                    margins: json::parse::<Fields>(text.as_bytes()).map_or(fields.margins, |own| own.margins),
                    ..fields
                }
            }
        };
        let details = fields.details.unwrap_or_default();
        let refused = fields.refused.into_iter().flatten().map(|place| place.0).collect();
        Ok(if let Some(world) = fields.world {
            near_miss::check_world_line(line)?;
            Self::World(world)
        } else if let Some(bodies) = fields.bodies {
            let tick = fields.tick.context("the frame has no `tick`")?.0;
            let margins = fields.margins.unwrap_or_default().0;
            Self::Frame(Frame { tick, bodies, margins, details, refused, events: fields.events.unwrap_or_default() })
        } else if let Some((Whole(tick), moved)) = fields.tick.zip(fields.moved) {
            let (changed, gone) = (fields.changed.unwrap_or_default(), fields.gone.unwrap_or_default());
            Self::Delta(Delta { tick, moved, changed, gone, margins: fields.margins, details, refused })
        } else if let Some(error) = fields.error {
            Self::Error(error.as_str().map_or_else(|| error.to_string(), String::from))
        } else if fields.end == Some(true) {
            Self::End
        } else {
            Self::Log(None)
        })
    }
}

/// The tick of a frame that a logger has put its own text in front of.
fn embedded_tick(line: &[u8]) -> Option<u32> {
    let rest = &line[line.iter().position(|&byte| byte == b'{')?..];
    let fields = serde_json::Deserializer::from_slice(rest).into_iter::<Fields>().next()?.ok()?;
    Some(fields.tick.filter(|_| fields.bodies.is_some() || fields.moved.is_some())?.0)
}

/// The error for a frame that came only behind other text.
pub(crate) fn hidden_frame(tick: u32) -> anyhow::Error {
    anyhow!("frame {tick} is behind other text; a frame must have its line to itself")
}

/// Python and C print `NaN` and `inf`, which JSON lacks. A position like that is a finding, and
/// must not pass for log text. `high` replaces positive infinity, and `low` all the others.
fn without_nan(line: &str, [low, high]: [&str; 2]) -> String {
    let lows = ["-Infinity", "-NaN", "NaN", "-nan", "nan", "-inf", "-Inf"].map(|word| (word, low));
    let words = lows.into_iter().chain(["Infinity", "inf", "Inf"].map(|word| (word, high)));
    let mend = |part: &str| words.clone().fold(part.to_owned(), |part, (word, number)| part.replace(word, number));
    let is_outside_strings = [true, false].into_iter().cycle();
    line.split('"')
        .zip(is_outside_strings)
        .map(|(part, outside)| if outside { mend(part) } else { part.into() })
        .join("\"")
}
