//! The best example so far, and the test of whether a candidate may replace it.

use anyhow::Result;

use super::example::Example;
use super::reproducer::Reproducer;
use crate::checks::Violation;
use crate::scenario::{Action, Scenario};
use crate::search::SearchSpace;

/// A candidate may fail this many ticks later than the best so far, plus half as late again.
pub(super) const MAX_DELAY_TICKS: u32 = 60;
/// With more events than this the delay is shorter in proportion, since there are more tries and each tick costs more.
const FULL_DELAY_EVENTS: usize = 8;
/// Bounds the work on a scenario that will not shrink, or an engine that is not deterministic.
const MAX_TRIES: u32 = 4000;

/// Says whether a candidate's failure is still the one that is being shrunk.
pub(super) type Filter<'a> = &'a dyn Fn(&Scenario, &Violation) -> bool;

pub(super) struct Shrinker<'a, 'b> {
    pub reproducer: &'a mut Reproducer<'b>,
    pub space: &'a SearchSpace,
    pub best: Example,
    accepts: Filter<'a>,
    tries: u32,
}

impl<'a, 'b> Shrinker<'a, 'b> {
    pub fn new(reproducer: &'a mut Reproducer<'b>, failing: Example, accepts: Filter<'a>) -> Self {
        let (space, violation) = (reproducer.space, &failing.violation);
        let is_alone = space.has_lone_player(&failing.scenario);
        reproducer.is_route = is_alone && violation.has_exact_tick() && violation.across_runs().is_none();
        Self { space, reproducer, best: failing, accepts, tries: 0 }
    }

    /// Makes `candidate` the best so far if it fails the same way, by tick `latest`.
    pub fn attempt_by(&mut self, mut candidate: Scenario, latest: u32) -> Result<bool> {
        candidate.end_at(latest);
        Ok(candidate != self.best.scenario && self.attempt(candidate, &self.best.violation.clone())?)
    }

    pub fn attempt(&mut self, candidate: Scenario, wanted: &Violation) -> Result<bool> {
        if self.tries >= MAX_TRIES || self.reproducer.is_spent() || !self.is_allowed(&candidate) {
            return Ok(false);
        }
        self.tries += 1;
        let accepts = |violation: &Violation| (self.accepts)(&candidate, violation);
        let Some(violation) = self.reproducer.find(&candidate, wanted, &accepts)? else { return Ok(false) };
        self.reproducer.rebase();
        self.best = Example::new(candidate, violation);
        Ok(true)
    }

    /// For a candidate with fewer events, which is better even if it takes longer.
    pub fn attempt_smaller(&mut self, candidate: Scenario) -> Result<bool> {
        let ticks = self.best.scenario.ticks;
        if self.reproducer.is_route {
            return self.attempt_by(candidate, ticks + MAX_DELAY_TICKS / 4);
        }
        let delay = MAX_DELAY_TICKS * FULL_DELAY_EVENTS as u32 / candidate.events.len().max(FULL_DELAY_EVENTS) as u32;
        self.attempt_by(candidate, (ticks + delay + ticks / 2).min(ticks.max(self.space.horizon_ticks)))
    }

    /// For a plainer candidate, which must not take much longer.
    pub fn attempt_plainer(&mut self, candidate: Scenario) -> Result<bool> {
        self.attempt_by(candidate, self.best.scenario.ticks + self.best.scenario.ticks / 8)
    }

    /// The search's promises to the engine hold for a candidate's new places too.
    fn is_allowed(&self, candidate: &Scenario) -> bool {
        candidate.events.iter().all(|event| {
            let is_old = || self.best.scenario.events.iter().any(|old| old.action == event.action);
            self.space.allows(&event.action) || matches!(event.action, Action::Spawn { .. }) && is_old()
        })
    }
}
