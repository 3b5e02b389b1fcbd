//! `jostle run`

use std::io::{self, BufWriter, ErrorKind, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::Exit;
use super::debug::DebugOptions;
use super::options::{EngineOptions, LimitsOption, catch_signals, log_to_terminal};
use crate::checks::{CheckConfig, CheckedRun, Invariant, Until};
use crate::engine::{Catalog, Engine, Options, Request, Source, line};
use crate::frames::BadFrame;
use crate::scenario::{Scenario, json};
use crate::store::Finding;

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

/// A scenario that its engine has admitted.
pub(super) struct Staged {
    pub scenario: Scenario,
    pub source: Source,
    pub engine: Box<dyn Engine>,
    pub config: CheckConfig,
    /// The frame that a finding fails on, or else the last.
    pub tick: u32,
}

impl EngineOptions {
    /// The options that `finding` recorded, under those of the command line.
    pub fn options_for(&self, finding: &Finding) -> Options {
        let Options { faults, data } = self.setup.options();
        let recorded_data = finding.engine.data.as_ref().map(|data| data.path.clone());
        Options {
            faults: if faults.is_empty() { finding.engine.faults.clone() } else { faults },
            data: data.or(recorded_data),
        }
    }

    pub fn stage(&self, catalog: &Catalog, path: &Path, limits: &LimitsOption) -> Result<Staged> {
        let bytes = json::read_bytes(path)?;
        let is_finding = json::parse::<Peek>(&bytes).is_ok_and(|peek| peek.format.is_some());
        let finding = is_finding.then(|| Finding::read(path)).transpose()?;
        let place = || path.display().to_string();
        let mut scenario = finding
            .as_ref()
            .map_or_else(|| json::parse(&bytes), |finding| Ok(finding.scenario.clone()))
            .with_context(place)?;
        let options = finding.as_ref().map_or(self.setup.options(), |finding| self.options_for(finding));
        let mut source = self.source_with(catalog, &scenario.engine, &options).with_context(place)?;
        source.log = log_to_terminal();
        source.notes.iter().for_each(|note| remark!("note: {note}"));
        self.exec.iter().for_each(|_| catch_signals());
        let mut engine = source.start()?;
        let initial_names = engine.first_frame()?.names();
        engine.world().admit(&mut scenario, &initial_names).with_context(place)?;
        let tick = finding.as_ref().map_or(scenario.ticks, |finding| finding.violation.tick.min(scenario.ticks));
        let limits = limits.read()?.or(finding.map(|finding| finding.limits)).unwrap_or_default();
        Ok(Staged { config: CheckConfig::new(engine.world().clone(), &limits)?, scenario, source, engine, tick })
    }
}

#[derive(serde::Deserialize)]
struct Peek {
    format: Option<serde::de::IgnoredAny>,
}

impl Run {
    pub fn run(self, catalog: &Catalog) -> Result<Exit> {
        let staged = self.engine.stage(catalog, &self.scenario, &self.limits)?;
        if self.debug.debug {
            return self.debug.run(catalog, staged);
        }
        let Staged { scenario, mut engine, config, .. } = staged;
        let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let (mut run, mut written) = (CheckedRun::default(), line::write_world(&mut output, config.world()));
        let request = Request::new(&config.world().name, &scenario.events, scenario.ticks);
        run.hear(&mut *engine, &config, request, Until::End, |frame, _| {
            written = line::write(&mut output, frame);
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        // With this line, `check` judges the trace as this run did.
        if let Some(crash) = run.results.violations.iter().find(|violation| violation.is(Invariant::Crash)) {
            ensure!(crash.cause != BadFrame::TOO_LARGE, "{}: {}", self.scenario.display(), crash.message);
            written = written.and_then(|()| line::write(&mut output, &serde_json::json!({"error": crash.message})));
        }
        match written.and_then(|()| output.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(error).context("cannot write the trace"),
            _ => {}
        }
        if run.idle_events > run.events / 2 {
            remark!("note: {} of the {} events did nothing", run.idle_events, run.events);
        }
        run.results.violations.iter().for_each(|violation| remark!("{}: {}", violation.invariant, violation.message));
        Ok(Exit::violation_if(!run.results.violations.is_empty()))
    }
}
