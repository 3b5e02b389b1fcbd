//! Makes a failing scenario as small and as plain as it can be while it still fails the same way.

mod delete;
mod group;
mod restage;
mod simplify;

use anyhow::Result;
pub use group::Example;
pub(crate) use group::Group;

use crate::checks::{CheckedRun, Invariant, Violation};
use crate::engine::{Engine, Interrupted};
use crate::scenario::{Action, Scenario};
use crate::search::SearchSpace;

/// A candidate may fail this many ticks later than the best so far, plus half as late again.
const LATENESS_TICKS: u32 = 60;

/// Each candidate that hangs costs real time, so shrinking stops after this many.
const MAX_HANGS: u32 = 12;

/// Bounds the work on a scenario that will not shrink, or an engine that is not deterministic.
const MAX_TRIALS: u32 = 4000;

pub(crate) struct Shrinker<'a> {
    engine: &'a mut dyn Engine,
    /// Plays the second run, where that must be in another process.
    second: Option<&'a mut dyn Engine>,
    space: &'a SearchSpace,
    /// When it returns true, the best so far is the answer.
    must_stop: &'a dyn Fn() -> bool,
    best: Example,
    trials: u32,
    hangs: u32,
}

impl<'a> Shrinker<'a> {
    pub fn new(
        engine: &'a mut dyn Engine,
        second: Option<&'a mut dyn Engine>,
        space: &'a SearchSpace,
        must_stop: &'a dyn Fn() -> bool,
        failing: Example,
    ) -> Self {
        Self { engine, second, space, must_stop, best: failing, trials: 0, hangs: 0 }
    }

    pub fn shrink(mut self) -> Result<Example> {
        match self.run_passes() {
            Err(error) if !error.is::<Interrupted>() => Err(error),
            _ => Ok(self.best),
        }
    }

    fn run_passes(&mut self) -> Result<()> {
        self.end_sooner()?;
        self.delete_events()?;
        while self.restage()? {
            self.delete_events()?;
        }
        // Each of these can free an event that could not go before.
        while self.pull_ticks()? | self.end_sooner()? | self.plain_kinds()? | self.round_points()?
            && self.delete_events()?
        {}
        self.rename()
    }

    /// Makes `candidate` the best so far if it fails the same way, by tick `latest`.
    fn attempt_by(&mut self, mut candidate: Scenario, latest: u32) -> Result<bool> {
        let is_spent = self.trials >= MAX_TRIALS || self.hangs >= MAX_HANGS || (self.must_stop)();
        candidate.end_at(latest);
        if is_spent || candidate == self.best.scenario || !self.is_allowed(&candidate) {
            return Ok(false);
        }
        let second = self.second.as_deref_mut().map(|second| second as &mut dyn Engine);
        let violations = CheckedRun::seek(self.engine, second, &self.space.config, &candidate, &self.best.violation)?;
        self.trials += 1;
        self.hangs += u32::from(violations.iter().any(|violation| violation.is(Invariant::Hang)));
        let violation = violations.into_iter().find(|violation| violation.is_like(&self.best.violation));
        Ok(violation.map(|violation| self.best = Example::new(candidate, violation)).is_some())
    }

    /// For a candidate with fewer events, which is better even if it takes longer.
    fn attempt_smaller(&mut self, candidate: Scenario) -> Result<bool> {
        let ticks = self.best.scenario.ticks;
        self.attempt_by(candidate, (ticks + LATENESS_TICKS + ticks / 2).min(ticks.max(self.space.horizon_ticks)))
    }

    /// For a plainer candidate, which must not take much longer.
    fn attempt_plainer(&mut self, candidate: Scenario) -> Result<bool> {
        self.attempt_by(candidate, self.best.scenario.ticks + self.best.scenario.ticks / 8)
    }

    /// The search's promises to the engine hold for a candidate's new places too.
    fn is_allowed(&self, candidate: &Scenario) -> bool {
        let world = self.space.world();
        candidate.events.iter().all(|event| match &event.action {
            Action::Spawn { kind, at, .. } => {
                let is_old = || self.best.scenario.events.iter().any(|old| old.action == event.action);
                world.kinds.get_index_of(kind).is_some_and(|kind| self.space.allows_spawn(kind, *at)) || is_old()
            }
            Action::Goto { to, .. } => world.bounds.contains(*to),
            _ => true,
        })
    }
}

impl Violation {
    /// A dying program takes its unflushed frames with it, so its tick may be too early.
    pub(crate) fn has_exact_tick(&self) -> bool {
        !self.is(Invariant::Crash) && !self.is(Invariant::Hang)
    }
}
