//! Reads a scenario or a finding, and starts the engine that it is for.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::options::{EngineOptions, LimitsOption, log_to_terminal};
use super::signals::cancel_on_signals;
use crate::checks::{CheckConfig, CheckedRun, Comparison, Invariant, Violation};
use crate::engine::{Catalog, Runner, Source};
use crate::scenario::name::resolve;
use crate::scenario::{Scenario, ScenarioFile, json};
use crate::store::Finding;

/// The invariants across runs that a file asks for, and the ticks to save it at for `restore`.
type Comparisons = (Vec<Invariant>, Vec<u32>);

/// A scenario that its engine has admitted.
pub(super) struct Loaded {
    pub scenario: Scenario,
    pub source: Source,
    pub runner: Runner,
    pub config: CheckConfig,
    /// The frame that a finding fails on, or else the last.
    pub tick: u32,
    comparisons: Comparisons,
}

impl Loaded {
    /// Adds those comparisons to `run`, which has played the scenario.
    pub fn compare(&mut self, run: &mut CheckedRun) -> Result<()> {
        let ((invariants, restores), scenario) = (&self.comparisons, (&self.scenario.events[..], self.scenario.ticks));
        let invariants = if run.has_crashed { &[] } else { &invariants[..] };
        Comparison::check(&mut self.runner, &self.config, scenario, (invariants, restores), &mut run.results)
    }
}

fn read_scenario(bytes: &[u8]) -> Result<(Scenario, Comparisons)> {
    let file: ScenarioFile = json::parse(bytes)?;
    let names = Invariant::ACROSS_RUNS.map(Invariant::name);
    let invariants = file.compare.iter().map(|name| resolve("comparison", name, names.into_iter()));
    let invariants = invariants.filter_map_ok(Invariant::named).collect::<Result<_>>().context("compare")?;
    let restores = file.restores.iter().map(|tick| tick.0).collect();
    Ok((file.into(), (invariants, restores)))
}

fn comparisons_of(violation: &Violation) -> Comparisons {
    (Vec::from_iter(violation.across_runs()), Vec::from_iter(violation.restore.map(|point| point.save)))
}

impl EngineOptions {
    pub fn load(&self, catalog: &Catalog, path: &Path, limits: &LimitsOption) -> Result<Loaded> {
        let bytes = json::read_bytes(path)?;
        let is_finding = json::parse::<Peek>(&bytes).is_ok_and(|peek| peek.format.is_some());
        let finding = is_finding.then(|| Finding::read(path)).transpose()?;
        let place = || path.display().to_string();
        let (mut scenario, comparisons) = match &finding {
            Some(finding) => (finding.scenario.clone(), comparisons_of(&finding.violation)),
            None => read_scenario(&bytes).with_context(place)?,
        };
        let options = finding.as_ref().map_or(self.setup.options(), |finding| self.options_for(finding));
        let mut source = self.source_with(catalog, &scenario.engine, &options).with_context(place)?;
        source.log = log_to_terminal();
        for note in &source.notes {
            remark!("note: {note}");
        }
        // An engine in this process cannot be stopped in the middle of a tick, so a signal is left to end it all.
        if self.exec.is_some() {
            source.cancel = cancel_on_signals();
        }
        let mut runner = source.start()?;
        let initial_names = runner.first_frame()?.names();
        runner.world().admit(&mut scenario, &initial_names).with_context(place)?;
        let tick = finding.as_ref().map_or(scenario.ticks, |finding| finding.violation.tick.min(scenario.ticks));
        let limits = limits.read()?.or(finding.map(|finding| finding.limits)).unwrap_or_default();
        Ok(Loaded {
            config: CheckConfig::new(runner.world().clone(), &limits)?,
            scenario,
            source,
            runner,
            tick,
            comparisons,
        })
    }
}

#[derive(serde::Deserialize)]
struct Peek {
    format: Option<serde::de::IgnoredAny>,
}
