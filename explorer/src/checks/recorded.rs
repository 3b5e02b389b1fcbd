//! Judges a trace that some program recorded.

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::{CheckConfig, CheckResults, Checker, Invariant, Tallies, Violation};
use crate::engine::{Checks, Crash, Ending};
use crate::frames::{BadFrame, Trace};

/// What the checks made of a trace.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Judgement {
    /// How many were judged.
    pub frames: u64,
    /// The first of each invariant and cause.
    pub violations: Vec<Violation>,
    /// The readings of each invariant of one run.
    pub invariants: Tallies,
    /// The number of the last line, if it was cut short. The trace is judged up to there.
    pub cut_line: Option<u64>,
}

/// Judges a trace as a stream, in constant memory. `limits` override the world's own.
pub fn check(trace: impl std::io::BufRead + 'static, limits: &Checks) -> crate::Result<Judgement> {
    Trace::new("the trace".into(), Box::new(trace)).and_then(|trace| trace.judge(limits)).map_err(crate::Error::new)
}

/// The same for a file, which may be gzipped, or be a table with its world in a file beside it.
pub fn check_file(path: impl AsRef<std::path::Path>, limits: &Checks) -> crate::Result<Judgement> {
    Trace::open(path.as_ref(), None).and_then(|trace| trace.judge(limits)).map_err(crate::Error::new)
}

impl Trace {
    pub fn judge(mut self, limits: &Checks) -> Result<Judgement> {
        let config = CheckConfig::new(self.world.clone(), limits).with_context(|| self.name.clone())?;
        let (mut checker, mut results) = (Checker::default(), CheckResults::default());
        let (mut frames, mut has_something, mut crash) = (0, false, None);
        while let Some(frame) = self.frame()? {
            match checker.check(&config, &frame, &mut results) {
                Ok(()) => {}
                Err(bad @ BadFrame::NotANumber(_)) => {
                    // Later frames may be sound again, but nothing can be measured across this one.
                    (crash, checker) = (crash.or(Some(Violation::of_bad_frame(&bad, frame.tick))), Checker::default());
                }
                Err(bad) => bail!(self.at_line(bad)),
            }
            (frames, has_something) =
                (frames + 1, has_something || !frame.bodies.is_empty() || !frame.margins.is_empty());
        }
        let ending = self.error.take().map(|text| Ending::Crash(Crash { how: "reported an error", text }));
        let crash = crash.or_else(|| Violation::of_ending(&ending?, checker.scene.tick.saturating_add(1)));
        ensure!(has_something || crash.is_some(), "{}: nothing was checked, since no frame has a body", self.name);
        if config.applies(Invariant::Crash) {
            results.record(Invariant::Crash, crash);
        }
        let mut invariants = config.tallies(&results);
        invariants.retain(|name, _| {
            Invariant::named(name)
                .is_none_or(|own| !own.is_across_runs() && !own.needs_search() && own != Invariant::Hang)
        });
        Ok(Judgement { frames, violations: results.first_violations(), invariants, cut_line: self.cut_line() })
    }
}
