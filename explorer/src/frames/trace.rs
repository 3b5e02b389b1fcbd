//! Reads a recorded trace as a stream, in constant memory.

use std::collections::VecDeque;
use std::io::{self, BufRead};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rayon::prelude::*;

use super::table::Table;
use crate::engine::line::{self, Line};
use crate::engine::{Frame, World};

/// Lines are parsed on every core, about this many bytes at a time.
const BATCH_BYTES: usize = 1 << 20;

pub(crate) struct Trace {
    pub name: String,
    pub world: Arc<World>,
    lines: Lines,
    /// In place of the lines.
    table: Option<Table>,
    last_tick: Option<u32>,
    /// The frame before, where the next may be a delta.
    last_frame: Option<Frame>,
    /// The error line that the recording ended with.
    pub error: Option<String>,
}

/// A line, and whether it was whole.
type Parsed = (Result<Line>, bool);

struct Lines {
    reader: Box<dyn BufRead>,
    parsed: VecDeque<Parsed>,
    ahead: Option<Receiver<Vec<Parsed>>>,
    is_read_whole: bool,
    number: u64,
    was_cut: bool,
}

impl Lines {
    fn new(reader: Box<dyn BufRead>) -> Self {
        Self { reader, parsed: VecDeque::new(), ahead: None, is_read_whole: false, number: 0, was_cut: false }
    }

    /// Takes the batch that was being parsed, and starts on the next while that one is judged.
    fn advance(&mut self) -> Result<()> {
        let (mut batch, mut bytes, mut size) = (Vec::new(), Vec::new(), 0);
        while size < BATCH_BYTES && !self.is_read_whole {
            self.is_read_whole = !line::read(&mut self.reader, &mut bytes)?;
            size += bytes.len() + size_of::<Line>();
            batch.extend((!self.is_read_whole).then(|| bytes.clone()));
        }
        self.parsed = self.ahead.take().map_or(Ok(Vec::new()), |ahead| ahead.recv())?.into();
        let parse_all = move || batch.par_iter().map(|bytes| parse(bytes)).collect::<Vec<_>>();
        // Pages are built on the pool's own threads, which must not all wait for it.
        if self.is_read_whole || rayon::current_thread_index().is_some() {
            self.parsed.extend(parse_all());
        } else {
            let (sender, ahead) = channel();
            rayon::spawn(move || _ = sender.send(parse_all()));
            self.ahead = Some(ahead);
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Option<Line>> {
        while self.parsed.is_empty() && !self.is_read_whole {
            self.advance()?;
        }
        let Some((line, is_whole)) = self.parsed.pop_front() else { return Ok(None) };
        self.number += 1;
        self.was_cut = !is_whole;
        if is_whole { line.map(Some).with_context(|| format!("line {}", self.number)) } else { Ok(None) }
    }
}

/// A last line that stops in the middle of an object is what a crash leaves.
fn parse(bytes: &[u8]) -> Parsed {
    let line = Line::parse(bytes);
    let is_doubtful = !bytes.ends_with(b"\n") && matches!(line, Err(_) | Ok(Line::Log(_)));
    let stops_short = || serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_err_and(|error| error.is_eof());
    (line, !(is_doubtful && bytes.trim_ascii().starts_with(b"{") && stops_short()))
}

impl Trace {
    pub(super) fn of_table(name: String, world: World, table: Table) -> Self {
        let (world, lines) = (Arc::new(world), Lines::new(Box::new(io::empty())));
        Self { name, world, lines, table: Some(table), last_tick: None, last_frame: None, error: None }
    }

    pub fn new(name: String, reader: Box<dyn BufRead>) -> Result<Self> {
        Self::in_folder(name, reader, Path::new(""))
    }

    /// Level files are relative to `folder`.
    pub(super) fn in_folder(name: String, reader: Box<dyn BufRead>, folder: &Path) -> Result<Self> {
        let mut lines = Lines::new(reader);
        let world = loop {
            match lines.next().context(name.clone())? {
                Some(Line::World(mut world)) => {
                    world.complete(folder).with_context(|| format!("{name}: line {}", lines.number))?;
                    break Arc::from(world);
                }
                Some(Line::Log(_)) => {}
                Some(_) => bail!("{name}: line {}: a trace starts with {{\"world\": …}}", lines.number),
                None => bail!("{name}: it has no world line; a trace is UTF-8 text with one JSON object a line"),
            }
        };
        Ok(Self { name, world, lines, table: None, last_tick: None, last_frame: None, error: None })
    }

    /// The next frame. The first may have any tick.
    pub fn frame(&mut self) -> Result<Option<Frame>> {
        if let Some(table) = &mut self.table {
            return Ok(table.frame().inspect(|frame| self.last_tick = Some(frame.tick)));
        }
        let mut hidden = None;
        let frame = loop {
            match self.lines.next().with_context(|| self.name.clone())? {
                None => break None,
                Some(Line::Frame(frame)) => break Some(frame),
                Some(Line::Delta(mut delta)) => {
                    let no_base = || self.at_line("a delta needs a frame before it, and `deltas` in the world line");
                    let mut frame = self.last_frame.clone().ok_or_else(no_base)?;
                    delta.apply(&mut frame).map_err(|error| self.at_line(error))?;
                    break Some(frame);
                }
                Some(Line::World(_)) => bail!(self.at_line("a trace has only one world line")),
                Some(Line::Error(text)) => self.error = Some(text),
                Some(Line::Log(Some(tick))) if hidden.is_none() && Some(tick) > self.last_tick => {
                    hidden = Some((tick, self.at_line(line::hidden_frame(tick))));
                }
                Some(Line::End | Line::Log(_)) => {}
            }
        };
        // A log may also hold a copy of a frame that is there in full.
        if let Some((_, error)) = hidden.filter(|(tick, _)| frame.as_ref().is_none_or(|frame| frame.tick > *tick)) {
            return Err(error);
        }
        let Some(frame) = frame else { return Ok(None) };
        let (tick, last) = (frame.tick, self.last_tick.replace(frame.tick));
        if let Some(last) = last.filter(|last| last.checked_add(1) != Some(tick)) {
            ensure!(tick != last, self.at_line(format!("tick {tick} is repeated")));
            ensure!(tick > last, self.at_line(format!("tick {tick} comes after tick {last}")));
            bail!(self.at_line(format!("tick {} is missing, since tick {tick} follows tick {last}", last + 1)));
        }
        self.last_frame = self.world.deltas.then(|| Frame { events: Vec::new(), ..frame.clone() });
        Ok(Some(frame))
    }

    /// An error about the line that was read last.
    pub fn at_line(&self, cause: impl std::fmt::Display) -> anyhow::Error {
        match self.table.as_ref().and(self.last_tick) {
            Some(tick) => anyhow!("{}: frame {tick}: {cause}", self.name),
            None => anyhow!("{}: line {}: {cause}", self.name, self.lines.number),
        }
    }

    /// The number of the last line, if it was cut short.
    pub fn cut_line(&self) -> Option<u64> {
        self.lines.was_cut.then_some(self.lines.number)
    }
}
