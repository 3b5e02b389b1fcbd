//! The frames of a finding, kept so that its page can be built without its engine.

use std::fs;
use std::io::Cursor;
use std::path::PathBuf;

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::files::write_atomically;
use super::folder::Reports;
use crate::engine::{Frame, World, line};
use crate::frames::Trace;

/// Frames past this size are hashed but not kept.
const MAX_KEPT_BYTES: usize = 32 << 20;

/// A trace, and a second one for a failure across runs.
#[derive(Clone, Default)]
pub(crate) struct Recording {
    traces: [Vec<u8>; 2],
    hash: Sha256,
}

impl Recording {
    /// `run` is 0 or 1.
    pub fn add(&mut self, run: usize, world: &World, frame: &Frame) {
        let trace = &mut self.traces[run];
        // Writing to memory cannot fail.
        let _ = trace.is_empty().then(|| line::write_world(trace, world));
        let start = trace.len();
        let _ = line::write(trace, frame);
        if run == 0 {
            self.hash.update(&trace[start..]);
        }
        trace.truncate(if start > MAX_KEPT_BYTES { start } else { trace.len() });
    }

    pub fn hash(&self) -> String {
        hex::encode(self.hash.clone().finalize())
    }

    pub fn paths(reports: &Reports, id: &str) -> [PathBuf; 2] {
        ["", ".second"].map(|run| reports.root.join("traces").join(format!("{id}{run}.jsonl")))
    }

    pub fn load(reports: &Reports, id: &str) -> Self {
        Self { traces: Self::paths(reports, id).map(|path| fs::read(path).unwrap_or_default()), hash: Sha256::new() }
    }

    /// The first run and the second, where they were kept.
    pub fn traces(self) -> Result<[Option<Trace>; 2]> {
        let open = |bytes: Vec<u8>| {
            (!bytes.is_empty()).then(|| Trace::new("the stored trace".into(), Box::new(Cursor::new(bytes)))).transpose()
        };
        let [first, second] = self.traces.map(open);
        Ok([first?, second?])
    }

    pub fn save(&self, reports: &Reports, id: &str) -> Result<()> {
        let mut files = Self::paths(reports, id).into_iter().zip(&self.traces).filter(|(_, trace)| !trace.is_empty());
        files.try_for_each(|(path, trace)| write_atomically(&path, trace))
    }
}
