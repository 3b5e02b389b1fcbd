//! Opens a recording as people have it: a trace or a table, perhaps compressed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use serde_json::Value;

use super::table::{Table, is_table};
use super::trace::Trace;
use crate::capacity::MAX_BYTES;
use crate::engine::World;
use crate::engine::line::Line;
use crate::scenario::json;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const BUFFER_BYTES: usize = 1 << 16;

/// Its text, and the start of that. `-` is standard input.
fn open_text(path: &Path) -> io::Result<(impl BufRead + use<>, String)> {
    let file: Box<dyn Read> = if path == "-" { Box::new(io::stdin().lock()) } else { Box::new(File::open(path)?) };
    let mut file = BufReader::with_capacity(BUFFER_BYTES, file);
    let bytes: Box<dyn Read> =
        if file.fill_buf()?.starts_with(&GZIP_MAGIC) { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let (mut text, mut start) =
        (DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes), Vec::new());
    text.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut start)?;
    let shown = String::from_utf8_lossy(&start).into();
    Ok((BufReader::with_capacity(BUFFER_BYTES, Cursor::new(start).chain(text)), shown))
}

/// Its name without the `.gz`.
fn plain_name(path: &Path) -> PathBuf {
    if path.extension().is_some_and(|own| own.eq_ignore_ascii_case("gz")) {
        path.with_extension("")
    } else {
        path.into()
    }
}

fn is_named_as_table(path: &Path) -> bool {
    plain_name(path).extension().is_some_and(|own| own.eq_ignore_ascii_case("csv") || own.eq_ignore_ascii_case("tsv"))
}

/// A world line, or only what that holds.
fn read_world(path: &Path) -> Result<World> {
    let value: Value = json::read(path)?;
    let line = serde_json::json!({"world": value.get("world").unwrap_or(&value)}).to_string();
    let read = || {
        let Line::World(mut world) = Line::parse(line.as_bytes())? else { bail!("it is not a world") };
        world.complete(path.parent().unwrap_or(path))?;
        Ok(*world)
    };
    read().with_context(|| path.display().to_string())
}

impl Trace {
    /// Whether the file is one, and not a scenario or a finding.
    pub fn is_recording(path: &Path) -> bool {
        if path == "-" || is_named_as_table(path) {
            return true;
        }
        let Ok((text, start)) = open_text(path) else { return false };
        let is_of_trace = |line: Vec<u8>| matches!(Line::parse(&line), Ok(Line::World(_) | Line::Frame(_)) | Err(_));
        is_table(&start) || text.take(MAX_BYTES as u64).split(b'\n').take(1000).map_while(Result::ok).any(is_of_trace)
    }

    /// A table has its world in the file `world`, or else in one beside it.
    pub fn open(path: &Path, world: Option<&Path>) -> Result<Self> {
        let name = if path == "-" { "standard input".into() } else { path.display().to_string() };
        let (text, start) = open_text(path).with_context(|| format!("cannot read {name}"))?;
        if !is_named_as_table(path) && !is_table(&start) {
            if world.is_some() {
                bail!("{name}: --world is for a table, and this has no columns frame, id, x and y");
            }
            return Self::in_folder(name, Box::new(text), path.parent().unwrap_or(path));
        }
        let beside = [plain_name(path).with_extension("world.json"), path.with_file_name("world.json")];
        let missing = || format!("{name}: a table needs its world: write {}, or give --world", beside[0].display());
        let mut world =
            read_world(world.or(beside.iter().map(PathBuf::as_path).find(|own| own.exists())).with_context(missing)?)?;
        let table = Table::read(text, &mut world).with_context(|| name.clone())?;
        Ok(Self::of_table(name, World { has_only_positions: true, ..world }, table))
    }
}
