//! The frames of a finding, kept so that its page can be built without its engine.

use std::fs;
use std::io::Cursor;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::files::write_atomically;
use super::folder::Reports;
use crate::checks::Violation;
use crate::engine::{Frame, World, line};
use crate::frames::Trace;
use crate::scenario::{Scenario, json};

/// Frames past this size are hashed but not kept.
const MAX_KEPT_BYTES: usize = 32 << 20;

/// A trace, and a second one for a failure across runs.
#[derive(Clone, Default)]
pub(crate) struct Recording {
    traces: [Vec<u8>; 2],
    hash: Sha256,
    pub result: Option<RunResult>,
}

/// What was played to get the frames, and what they show. The finding may since have been fixed, or fail on another tick.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RunResult {
    pub scenario: Scenario,
    pub violation: Option<Violation>,
}

impl RunResult {
    pub fn path(reports: &Reports, id: &str) -> PathBuf {
        reports.root.join("traces").join(format!("{id}.result.json"))
    }

    pub fn load(reports: &Reports, id: &str) -> Option<Self> {
        json::read(&Self::path(reports, id)).ok()
    }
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
        let traces = Self::paths(reports, id).map(|path| fs::read(path).unwrap_or_default());
        Self { traces, hash: Sha256::new(), result: RunResult::load(reports, id) }
    }

    /// The first run and the second, where they were kept.
    pub fn traces(self) -> Result<[Option<Trace>; 2]> {
        let open = |bytes: Vec<u8>| {
            (!bytes.is_empty()).then(|| Trace::new("the stored trace".into(), Box::new(Cursor::new(bytes)))).transpose()
        };
        let [first, second] = self.traces.map(open);
        Ok([first?, second?])
    }

    /// One with no frames leaves the old ones. Any other replaces all that there was.
    pub fn save(&self, reports: &Reports, id: &str) -> Result<()> {
        let ([first, second], result) = (&self.traces, self.result.as_ref().map(serde_json::to_vec).transpose()?);
        let paths = Self::paths(reports, id).into_iter().chain([RunResult::path(reports, id)]);
        for (path, bytes) in paths.zip([first, second, &result.unwrap_or_default()]).filter(|_| !first.is_empty()) {
            if bytes.is_empty() {
                fs::remove_file(path).ok();
            } else {
                write_atomically(&path, bytes)?;
            }
        }
        Ok(())
    }
}
