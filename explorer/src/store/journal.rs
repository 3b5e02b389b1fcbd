//! Scenarios in flight: one that an engine is playing, or a failure that is being shrunk.
//!
//! Each is an ordinary scenario file in `running/`, locked while its run lives. One that is found
//! unlocked was left by a run that died, and the next run on that engine judges it first.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::files::{file_stem, json_files};
use super::folder::Reports;
use crate::engine::Subject;
use crate::scenario::{Event, Name, Scenario};

pub(crate) struct Journal {
    file: File,
    pub path: PathBuf,
    engine: Name,
    bytes: Vec<u8>,
}

fn prefix(subject: &Subject) -> String {
    subject.file_name() + "-"
}

impl Journal {
    pub fn create(reports: &Reports, subject: &Subject) -> Result<Self> {
        let folder = reports.root.join("running");
        fs::create_dir_all(&folder).with_context(|| format!("cannot write to {}", folder.display()))?;
        let _lock = reports.lock()?;
        let create = || -> std::io::Result<Self> {
            let (file, path) =
                tempfile::Builder::new().prefix(&prefix(subject)).suffix(".json").tempfile_in(&folder)?.keep()?;
            file.lock()?;
            Ok(Self { file, path, engine: subject.name.clone(), bytes: Vec::new() })
        };
        create().with_context(|| format!("cannot write to {}", folder.display()))
    }

    /// Those that no living run holds, each with its scenario unless it was cut short.
    pub fn orphans(reports: &Reports, subject: &Subject) -> Result<Vec<(Self, Option<Scenario>)>> {
        let (prefix, _lock) = (prefix(subject), reports.lock()?);
        let paths = json_files(&reports.root.join("running"))?.into_iter();
        let adopt = |path: PathBuf| {
            let scenario = Scenario::read(&path).ok();
            let file = File::options().write(true).open(&path).ok().filter(|file| file.try_lock().is_ok())?;
            Some((Self { file, path, engine: subject.name.clone(), bytes: Vec::new() }, scenario))
        };
        Ok(paths.filter(|path| file_stem(path).starts_with(&prefix)).filter_map(adopt).collect())
    }

    /// Overwrites the last entry in place, which is quick enough to do before every edge.
    pub fn write(&mut self, events: &[Event], ticks: u32) -> Result<()> {
        let last_length = self.bytes.len();
        self.bytes.clear();
        serde_json::to_writer(&mut self.bytes, &Entry { engine: &self.engine, ticks, events })?;
        let length = self.bytes.len();
        self.bytes.resize(length.max(last_length), b' ');
        let written = self.file.rewind().and_then(|()| self.file.write_all(&self.bytes));
        self.bytes.truncate(length);
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Dropping it instead leaves it for the next run.
    pub fn finish(&self) {
        // At worst the next run judges it again.
        let _ = fs::remove_file(&self.path);
    }
}

#[derive(serde::Serialize)]
struct Entry<'a> {
    engine: &'a str,
    ticks: u32,
    events: &'a [Event],
}
