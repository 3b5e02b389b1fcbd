//! `jostle run`

use std::io::{self, BufWriter, ErrorKind, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::debug::DebugOptions;
use super::load::Loaded;
use super::options::{EngineOptions, LimitsOption};
use crate::checks::{CheckedRun, Invariant, Violation};
use crate::engine::{Catalog, Request, line};
use crate::report::Grade;

/// Print a scenario's trace; violations go to standard error
#[derive(Args)]
#[command(after_help = "Example:\n  jostle run scenario.json > trace.jsonl")]
pub(super) struct Run {
    /// A scenario file, or a finding
    scenario: PathBuf,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    limits: LimitsOption,
    #[command(flatten)]
    debug: DebugOptions,
}

impl Run {
    pub fn run(self, catalog: &Catalog) -> Result<Grade> {
        let mut loaded = self.engine.load(catalog, &self.scenario, &self.limits)?;
        if self.debug.debug {
            return self.debug.run(catalog, loaded);
        }
        let Loaded { scenario, runner, config, .. } = &mut loaded;
        let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let (mut run, mut written) = (CheckedRun::default(), line::write_world(&mut output, config.world()));
        let request = Request::new(&scenario.events, scenario.ticks);
        run.play(runner, config, request, |frame, _| {
            written = line::write(&mut output, frame);
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        // With this line, `check` judges the trace as this run did.
        if let Some(crash) = run.results.violations.iter().find(|violation| violation.is(Invariant::Crash)) {
            ensure!(crash.cause != Violation::TOO_LARGE, "{}: {}", self.scenario.display(), crash.message);
            written = written.and_then(|()| line::write(&mut output, &serde_json::json!({"error": crash.message})));
        }
        match written.and_then(|()| output.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(error).context("cannot write the trace"),
            _ => {}
        }
        loaded.compare(&mut run)?;
        if run.idle_events > run.events / 2 {
            remark!("note: {} of the {} events did nothing", run.idle_events, run.events);
        }
        for violation in run.results.first_violations() {
            remark!("{}: {}", violation.invariant, violation.message);
        }
        Ok(Grade::failed_if(!run.results.violations.is_empty()))
    }
}
