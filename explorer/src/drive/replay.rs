//! Runs a finding again and says how it stands.

use std::ops::ControlFlow;

use anyhow::Context;

use crate::checks::{CheckConfig, CheckResults, CheckedRun, Comparison, Invariant, Until, Violation};
use crate::engine::{Checks, Engine, Request, Source};
use crate::scenario::Name;
use crate::shrink::Example;
use crate::store::{Finding, Recording, Status};

/// The cause of a `determinism` failure that takes two processes to show.
pub(super) const NEW_PROCESS: &str = "in a new process";

/// A finding that failed must pass this many times to be fixed, since an engine may pass by luck.
const PASSES: usize = 5;

pub(crate) enum Result {
    Fails(Violation),
    FailsOtherwise(Violation),
    Passes,
}

/// One engine, started for replays.
pub(crate) struct Replayer {
    source: Source,
    engine: Box<dyn Engine>,
    initial_names: Vec<Name>,
}

pub(crate) struct Replay {
    pub result: Result,
    pub recording: Recording,
    pub tallies: crate::checks::Tallies,
    pub ticks: u64,
}

impl Result {
    /// What a finding that had `status` has after this.
    pub fn status_after(&self, status: Status) -> Status {
        match (self, status) {
            (Self::Passes, Status::Flaky) | (Self::Fails(_), Status::Known) => status,
            (Self::Passes, _) => Status::Fixed,
            (Self::FailsOtherwise(_), Status::Known) => status,
            _ => Status::New,
        }
    }

    pub fn fails_a_run(&self, status: Status) -> bool {
        matches!(self, Self::FailsOtherwise(_)) || matches!(self, Self::Fails(_)) && status != Status::Known
    }
}

impl Replayer {
    /// The engine is isolated, so that a finding may hang or abort it.
    pub fn start(source: &Source) -> anyhow::Result<Self> {
        let source = source.isolated();
        let mut engine = source.start()?;
        let initial_names = engine.first_frame()?.names();
        Ok(Self { source, engine, initial_names })
    }

    pub fn name(&self) -> &Name {
        &self.engine.world().name
    }

    /// Replays every scenario of `finding`, under `limits` if they are to replace its own.
    pub fn replay(&mut self, finding: &Finding, limits: Option<&Checks>) -> anyhow::Result<Replay> {
        let config = CheckConfig::new(self.engine.world().clone(), limits.unwrap_or(&finding.limits))?;
        let mut examples: Vec<_> = finding.examples().collect();
        for example in &mut examples {
            config.world().admit(&mut example.scenario, &self.initial_names).context("scenario")?;
        }
        let mut replay = self.once(&config, &examples[0])?;
        let passes = if finding.status == Status::Fixed { 1 } else { PASSES };
        for example in examples.iter().cycle().take(passes * examples.len()).skip(1) {
            if let Result::Passes = replay.result {
                replay.result = self.once(&config, example)?.result;
            }
        }
        Ok(replay)
    }

    pub(super) fn once(&mut self, config: &CheckConfig, example: &Example) -> anyhow::Result<Replay> {
        let (Example { violation: wanted, scenario }, world) = (example, config.world());
        let (mut run, mut recording) = (CheckedRun::default(), Recording::default());
        let across = Invariant::named(&wanted.invariant)
            .filter(|&invariant| invariant.is_across_runs() && config.applies(invariant));
        let request = Request::new(&world.name, &scenario.events, scenario.ticks);
        let mut first = Comparison::new(config, &scenario.events, scenario.ticks);
        run.hear(&mut *self.engine, config, request, Until::End, |frame, _| {
            recording.add(0, world, frame);
            across.inspect(|_| first.add(frame));
            ControlFlow::Continue(())
        })?;
        if let Some(invariant) = across.filter(|_| !run.has_crashed) {
            let mut other = (wanted.cause == NEW_PROCESS).then(|| self.source.start()).transpose()?;
            let second = other.as_mut().unwrap_or(&mut self.engine);
            let violation = first.compare(&mut **second, invariant, |frame| recording.add(1, world, frame))?;
            run.results
                .settle(invariant, violation.map(|violation| Violation { cause: wanted.cause.clone(), ..violation }));
        }
        let (tallies, ticks) = (config.tallies(&run.results), run.next_tick.into());
        Ok(Replay { result: result_of(&run.results, wanted), recording, tallies, ticks })
    }
}

fn result_of(results: &CheckResults, wanted: &Violation) -> Result {
    // A finding that someone wrote may give no cause.
    let is_same =
        |seen: &&Violation| seen.is_like(wanted) || seen.invariant == wanted.invariant && wanted.cause.is_empty();
    match (results.violations.iter().find(is_same), results.violations.first()) {
        (Some(same), _) => Result::Fails(same.clone()),
        (None, Some(other)) => Result::FailsOtherwise(other.clone()),
        (None, None) => Result::Passes,
    }
}
