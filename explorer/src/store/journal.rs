//! Scenarios in flight: one that an engine is playing, or a failure that is being shrunk.
//!
//! Each is an ordinary scenario file in `running/`, beside a file that is locked while its run lives. On Windows a locked
//! file cannot be read. One that is found unlocked was left by a run that died, and the next run on that engine judges it first.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::files::{file_stem, json_files};
use super::folder::Reports;
use crate::engine::Subject;
use crate::scenario::{Event, Name, Scenario};

pub(crate) struct Journal {
    file: File,
    _lock: File,
    pub path: PathBuf,
    engine: Name,
    /// The events that the file holds, each with the offset at which it ends.
    written: Vec<(Event, u64)>,
    length: u64,
}

fn prefix(subject: &Subject) -> String {
    subject.file_name() + "-"
}

fn lock(journal: &Path) -> std::io::Result<File> {
    let file = File::options().write(true).create(true).truncate(false).open(journal.with_extension("lock"))?;
    file.try_lock()?;
    Ok(file)
}

impl Journal {
    pub fn create(reports: &Reports, subject: &Subject) -> Result<Self> {
        let folder = reports.root.join("running");
        fs::create_dir_all(&folder).with_context(|| format!("cannot write to {}", folder.display()))?;
        let _lock = reports.lock()?;
        let create = || -> std::io::Result<Self> {
            let (file, path) =
                tempfile::Builder::new().prefix(&prefix(subject)).suffix(".json").tempfile_in(&folder)?.keep()?;
            Ok(Self { file, _lock: lock(&path)?, path, engine: subject.name.clone(), written: Vec::new(), length: 0 })
        };
        create().with_context(|| format!("cannot write to {}", folder.display()))
    }

    /// Those that no living run holds, each with its scenario unless it was cut short.
    pub fn orphans(reports: &Reports, subject: &Subject) -> Result<Vec<(Self, Option<Scenario>)>> {
        let (prefix, _lock) = (prefix(subject), reports.lock()?);
        let paths = json_files(&reports.root.join("running"))?.into_iter();
        let adopt = |path: PathBuf| {
            let scenario = Scenario::read(&path).ok();
            let file = File::options().write(true).open(&path).ok()?;
            Some((
                Self {
                    file,
                    _lock: lock(&path).ok()?,
                    path,
                    engine: subject.name.clone(),
                    written: Vec::new(),
                    length: 0,
                },
                scenario,
            ))
        };
        Ok(paths.filter(|path| file_stem(path).starts_with(&prefix)).filter_map(adopt).collect())
    }

    /// Overwrites the last entry from its first event that differs, which is quick enough to do before every edge.
    pub fn write(&mut self, events: &[Event], ticks: u32) -> Result<()> {
        let same = self.written.iter().zip(events).take_while(|((old, _), new)| old == *new).count();
        self.written.truncate(same);
        let (start, mut bytes) = (self.written.last().map_or(0, |last| last.1), Vec::new());
        if same == 0 {
            write!(bytes, r#"{{"engine":{},"events":["#, serde_json::to_string(&self.engine)?)?;
        }
        for event in &events[same..] {
            bytes.extend((!self.written.is_empty()).then_some(b','));
            serde_json::to_writer(&mut bytes, event)?;
            self.written.push((event.clone(), start + bytes.len() as u64));
        }
        write!(bytes, r#"],"ticks":{ticks}}}"#)?;
        let end = start + bytes.len() as u64;
        bytes.resize((std::mem::replace(&mut self.length, end).max(end) - start) as usize, b' ');
        let written = self.file.seek(SeekFrom::Start(start)).and_then(|_| self.file.write_all(&bytes));
        written.inspect_err(|_| self.written.clear()).with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Dropping it instead leaves it for the next run.
    pub fn finish(&self) {
        // At worst the next run judges it again.
        let _ = fs::remove_file(&self.path).and_then(|()| fs::remove_file(self.path.with_extension("lock")));
    }
}
