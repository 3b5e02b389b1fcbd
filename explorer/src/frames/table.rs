//! Reads a table of frame, id and position: CSV, or the text format of the Jülich archive. Rows may be in any order.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use csv::{ByteRecord, ReaderBuilder, Trim};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::table_header::Columns;
use crate::capacity::{MAX_ROWS, MAX_TICKS};
use crate::engine::{Frame, World, line};
use crate::scenario::name::resolve;
use crate::scenario::{Name, Point};

/// Titles and comments may take this many lines before the table starts.
const MAX_PREAMBLE_LINES: u64 = 1000;

struct Row {
    tick: u32,
    /// Its place among the table's bodies.
    body: u32,
    at: [f64; 3],
}

pub(super) struct Table {
    /// The last comes first.
    rows: Vec<Row>,
    /// Each body's id as it is written, and its kind.
    bodies: IndexSet<(Name, Name), FxBuildHasher>,
    next_tick: u32,
    is_3d: bool,
}

/// `5.0` is 5.
fn whole(text: &str) -> Option<i64> {
    let float = || text.replace(',', ".").parse().ok().filter(|own: &f64| own.fract() == 0.0 && own.abs() < 1e15);
    text.parse().ok().or_else(|| float().map(|own| own as i64))
}

/// Whether the start of a file is that of a table.
pub(super) fn is_table(start: &str) -> bool {
    let mut lines = start.split(['\n', '\r']).map(str::trim);
    !lines.clone().any(|line| line.starts_with('{')) && lines.any(|line| Columns::of(line).is_some())
}

impl Table {
    /// It gives `world` the length of a tick, if it has one and the world has none.
    pub fn read(reader: impl Read, world: &mut World) -> Result<Self> {
        let (mut reader, mut bytes, mut preamble, mut skipped) = (BufReader::new(reader), Vec::new(), Vec::new(), 0);
        let (mut columns, first) = loop {
            let has_line = skipped < MAX_PREAMBLE_LINES && line::read(&mut reader, &mut bytes)?;
            ensure!(has_line, "no line names the columns frame, id, x and y, or has them as the Jülich format does");
            // Old Macs end a line with CR alone, and then this is the whole file.
            let lines = bytes.split_inclusive(|&byte| byte == b'\r').collect_vec();
            let texts =
                lines.iter().map(|line| String::from_utf8_lossy(line).trim_end_matches(['\r', '\n']).to_owned());
            if let Some((place, columns)) =
                texts.clone().enumerate().find_map(|(place, text)| Some((place, Columns::of(&text)?)))
            {
                preamble.extend(texts.take(place));
                break (columns, lines[place..].concat());
            }
            preamble.extend(texts);
            skipped += 1;
        };
        columns.take_units(&preamble);
        let is_3d = world.bounds.is_3d();
        ensure!(!is_3d || columns.z.is_some(), "the world is 3D, and the table has no column z");
        let mut table = Self { rows: Vec::new(), bodies: IndexSet::default(), next_tick: 0, is_3d };
        table.read_rows(first.chain(reader), (&mut columns, skipped), world)?;
        let step = table.sort()?;
        world.tick_seconds = world.tick_seconds.or(columns.frame_rate.map(|rate| f64::from(step) / rate));
        Ok(table)
    }

    fn read_rows(
        &mut self,
        reader: impl BufRead,
        (columns, skipped): (&mut Columns, u64),
        world: &World,
    ) -> Result<()> {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(columns.delimiter).has_headers(columns.has_header).flexible(true).trim(Trim::All);
        let (mut reader, mut record) = (builder.from_reader(reader), ByteRecord::new());
        while reader.read_byte_record(&mut record)? {
            let texts = record.iter().map(String::from_utf8_lossy).collect_vec();
            let fields = match columns.delimiter {
                b' ' => texts
                    .iter()
                    .flat_map(|text| text.split_whitespace())
                    .map(|word| word.trim_matches('"'))
                    .collect_vec(),
                _ => texts.iter().map(|text| text.trim()).collect(),
            };
            let is_comment = fields.first().is_none_or(|first| first.starts_with('#'));
            let is_number =
                |place: usize| fields.get(place).is_some_and(|field| field.contains(|own: char| own.is_ascii_digit()));
            // A title, a row of units, or the header of a second table that was added to the first.
            let is_text =
                fields.len() > columns.frame.max(columns.x) && !is_number(columns.frame) && !is_number(columns.x);
            if is_comment || is_text || fields.iter().all(|field| field.is_empty()) {
                columns.take_units(&[fields.join(" ")][..usize::from(is_comment && self.rows.is_empty())]);
                columns.take_unit(fields.get(columns.x).filter(|_| !is_comment).unwrap_or(&""));
                continue;
            }
            let line = skipped + record.position().map_or(0, |place| place.line());
            columns
                .check_width(&fields)
                .and_then(|()| self.add(&fields, columns, world))
                .with_context(|| format!("line {line}"))?;
        }
        Ok(())
    }

    fn add(&mut self, fields: &[&str], columns: &Columns, world: &World) -> Result<()> {
        ensure!(self.rows.len() < MAX_ROWS, "the table has more than {MAX_ROWS} rows");
        let field = |place: usize| {
            fields.get(place).copied().with_context(|| {
                format!(
                    "it has no field {}; `{}` should part them",
                    place + 1,
                    char::from(columns.delimiter).escape_default()
                )
            })
        };
        let (frame, id) = (field(columns.frame)?, field(columns.id)?);
        let tick = whole(frame).and_then(|frame| u32::try_from(frame).ok());
        let tick = tick.with_context(|| format!("the frame `{frame}` is not a whole number from 0 up"))?;
        ensure!(!id.is_empty(), "it has no id");
        let texts = [Some(columns.x), Some(columns.y), columns.z.filter(|_| self.is_3d)]
            .map(|place| place.map_or(Ok("0"), field));
        let mut at = [0.0; 3];
        for (coordinate, text) in at.iter_mut().zip(texts) {
            let text = text?;
            // A tracker leaves it empty where it has lost the body.
            if ["", "na", "n/a", "#n/a"].iter().any(|word| text.eq_ignore_ascii_case(word)) {
                return Ok(());
            }
            let number: Result<f64, _> = text.parse().or_else(|_| columns.with_decimal_point(text).parse());
            *coordinate = number.ok().with_context(|| format!("`{text}` is not a number"))? / columns.units_a_metre;
        }
        let kinds = world.kinds.keys().map(Name::as_str);
        let kind = match columns.kind.map(field).transpose()? {
            Some(kind) => resolve("kind", kind, kinds)?,
            None => kinds.clone().next().unwrap_or_default(),
        };
        let id = whole(id).map_or_else(|| id.into(), |number| smol_str::format_smolstr!("{number}"));
        self.rows.push(Row { tick, body: self.bodies.insert_full((id, kind.into())).0 as u32, at });
        Ok(())
    }

    /// Gives the number of frames from each to the next, which becomes one tick.
    fn sort(&mut self) -> Result<u32> {
        self.rows.sort_unstable_by_key(|row| std::cmp::Reverse((row.tick, row.body)));
        if let Some((row, _)) = self.rows.iter().tuple_windows().find(|(a, b)| (a.tick, a.body) == (b.tick, b.body)) {
            bail!("frame {} has the id {} twice", row.tick, self.bodies[row.body as usize].0);
        }
        let gaps = self.rows.windows(2).map(|pair| pair[0].tick - pair[1].tick);
        let step = gaps.fold(0, greatest_common_divisor).max(1);
        for row in &mut self.rows {
            row.tick /= step;
        }
        self.next_tick = self.rows.last().context("the table has no rows")?.tick;
        ensure!(self.rows[0].tick - self.next_tick <= MAX_TICKS, "the table spans more than {MAX_TICKS} frames");
        Ok(step)
    }

    pub fn frame(&mut self) -> Option<Frame> {
        self.rows.last()?;
        let mut frame = Frame { tick: self.next_tick, ..Frame::default() };
        while let Some(Row { body, at: [x, y, z], .. }) = self.rows.pop_if(|row| row.tick == frame.tick) {
            let (id, kind) = &self.bodies[body as usize];
            let (number, at) = (id.parse().ok(), if self.is_3d { Point::xyz(x, y, z) } else { Point::new(x, y) });
            frame.body(number.unwrap_or(i64::MIN + i64::from(body)), kind.clone(), at).name =
                number.is_none().then(|| id.clone());
        }
        self.next_tick = self.next_tick.saturating_add(1);
        Some(frame)
    }
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
