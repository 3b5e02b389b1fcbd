//! Runs a finding again and says how it stands.

use std::ops::ControlFlow;

use anyhow::Context;

use crate::checks::{Comparison, Invariant, Rulebook, Trial, Until, Verdict, Violation};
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
    standing: Vec<Name>,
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
        let standing = engine.first_frame()?.names();
        Ok(Self { source, engine, standing })
    }

    pub fn name(&self) -> &Name {
        &self.engine.world().name
    }

    /// Replays every scenario of `finding`, under `limits` if they are to replace its own.
    pub fn replay(&mut self, finding: &Finding, limits: Option<&Checks>) -> anyhow::Result<Replay> {
        let rules = Rulebook::new(self.engine.world().clone(), limits.unwrap_or(&finding.limits))?;
        let mut examples: Vec<_> = finding.examples().collect();
        for example in &mut examples {
            rules.world().admit(&mut example.scenario, &self.standing).context("scenario")?;
        }
        let mut replay = self.once(&rules, &examples[0])?;
        let passes = if finding.status == Status::Fixed { 1 } else { PASSES };
        for example in examples.iter().cycle().take(passes * examples.len()).skip(1) {
            if let Result::Passes = replay.result {
                replay.result = self.once(&rules, example)?.result;
            }
        }
        Ok(replay)
    }

    pub(super) fn once(&mut self, rules: &Rulebook, example: &Example) -> anyhow::Result<Replay> {
        let (Example { violation: wanted, scenario }, world) = (example, rules.world());
        let (mut trial, mut recording) = (Trial::default(), Recording::default());
        let across = Invariant::named(&wanted.invariant)
            .filter(|&invariant| invariant.is_across_runs() && rules.applies(invariant));
        let request = Request::new(&world.name, &scenario.events, scenario.ticks);
        let mut first = Comparison::new(rules, &scenario.events, scenario.ticks);
        trial.hear(&mut *self.engine, rules, request, Until::End, |frame, _| {
            recording.add(0, world, frame);
            across.inspect(|_| first.add(frame));
            ControlFlow::Continue(())
        })?;
        if let Some(invariant) = across.filter(|_| !trial.has_crashed) {
            let mut other = (wanted.cause == NEW_PROCESS).then(|| self.source.start()).transpose()?;
            let second = other.as_mut().unwrap_or(&mut self.engine);
            let violation = first.compare(&mut **second, invariant, |frame| recording.add(1, world, frame))?;
            trial
                .verdict
                .settle(invariant, violation.map(|violation| Violation { cause: wanted.cause.clone(), ..violation }));
        }
        let (tallies, ticks) = (rules.tallies(&trial.verdict), trial.next_tick.into());
        Ok(Replay { result: result_of(&trial.verdict, wanted), recording, tallies, ticks })
    }
}

fn result_of(verdict: &Verdict, wanted: &Violation) -> Result {
    // A finding that someone wrote may give no cause.
    let is_same =
        |seen: &&Violation| seen.is_like(wanted) || seen.invariant == wanted.invariant && wanted.cause.is_empty();
    match (verdict.violations.iter().find(is_same), verdict.violations.first()) {
        (Some(same), _) => Result::Fails(same.clone()),
        (None, Some(other)) => Result::FailsOtherwise(other.clone()),
        (None, None) => Result::Passes,
    }
}
