//! Takes out events and ticks.

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Shrinker;
use crate::checks::{RestorePoint, Violation};
use crate::scenario::{Scenario, Verb};

/// A route is first tried without each of this many parts. It hardly ever works without a larger one.
const ROUTE_RUNS: usize = 12;

impl Scenario {
    /// Without the events in `places`, and without those about the bodies that they spawned.
    pub(crate) fn without(&self, places: std::ops::Range<usize>) -> Self {
        let spawns = self.events[places.clone()].iter().filter(|event| event.action.verb() == Verb::Spawn);
        let unborn: FxHashSet<_> = spawns.filter_map(|event| event.action.body()).collect();
        let others = self.events[..places.start].iter().chain(&self.events[places.end..]);
        let events = others.filter(|event| event.action.body().is_none_or(|body| !unborn.contains(body)));
        Self { engine: self.engine.clone(), ticks: self.ticks, events: events.cloned().collect() }
    }
}

impl Shrinker<'_, '_> {
    /// Deletes runs of events, halving their length, until no single event can go.
    pub(super) fn delete_events(&mut self) -> Result<bool> {
        let before = self.best.scenario.events.len();
        let mut length = before.div_ceil(2).max(1);
        while self.delete_runs(length)? && length == 1 || length > 1 {
            length = length.div_ceil(2);
        }
        // Some bugs hang on the parity of ids, and survive only the loss of two bodies at once.
        if self.best.scenario.events.len() > 3 && self.delete_a_pair()? {
            self.delete_events()?;
        }
        Ok(self.best.scenario.events.len() < before)
    }

    /// One pass for each length, since a try that works must play all the rest of the route.
    pub(super) fn delete_turns(&mut self) -> Result<()> {
        let mut length = self.best.scenario.events.len() / ROUTE_RUNS;
        while length > 1 {
            self.delete_runs(length)?;
            length /= 2;
        }
        self.delete_runs(1).map(drop)
    }

    fn delete_runs(&mut self, length: usize) -> Result<bool> {
        let (mut end, mut has_deleted) = (self.best.scenario.events.len(), false);
        while end > 0 {
            let start = end.saturating_sub(length);
            has_deleted |= self.attempt_smaller(self.best.scenario.without(start..end))?;
            end = start.min(self.best.scenario.events.len());
        }
        Ok(has_deleted)
    }

    fn delete_a_pair(&mut self) -> Result<bool> {
        const MAX_EVENTS: usize = 8;
        let count = self.best.scenario.events.len();
        for second in (1..count).filter(|_| count <= MAX_EVENTS) {
            let less_one = self.best.scenario.without(second..second + 1);
            for first in 0..second.min(less_one.events.len()) {
                if self.attempt_smaller(less_one.without(first..first + 1))? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Finds the true tick of a crash or hang by bisection.
    pub(super) fn end_sooner(&mut self) -> Result<bool> {
        if self.best.violation.has_exact_tick() {
            return Ok(false);
        }
        let (before, mut passes_at) = (self.best.scenario.ticks, self.best.violation.tick.saturating_sub(1));
        let mut guess = self.best.violation.tick;
        while guess < self.best.scenario.ticks {
            if !self.attempt_by(self.best.scenario.clone(), guess)? {
                passes_at = guess;
            }
            guess = (passes_at + self.best.scenario.ticks).div_ceil(2);
        }
        Ok(self.best.scenario.ticks < before)
    }

    /// Saves and loads as early as it can, since the scenario must last until the load.
    pub(super) fn restore_sooner(&mut self) -> Result<()> {
        let Some(RestorePoint { save: latest, .. }) = self.best.violation.restore else { return Ok(()) };
        let doubling = || std::iter::successors(Some(1_u32), |tick| tick.checked_mul(2));
        for save in doubling().take_while(|&save| save < latest).chain([latest]) {
            for load in doubling()
                .step_by(2)
                .map(|wait| save + wait)
                .take_while(|&load| load < self.best.scenario.ticks)
                .collect_vec()
            {
                let mut candidate = self.best.scenario.clone();
                candidate.end_at(load);
                let wanted = Violation { restore: Some(RestorePoint { save, load }), ..self.best.violation.clone() };
                if self.attempt(candidate, &wanted)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Closes the wait before each event, whole or in part, moving the later events with it or not.
    pub(super) fn pull_ticks(&mut self) -> Result<bool> {
        let mut has_pulled = false;
        for place in 0..self.best.scenario.events.len() {
            let mut divisor = 1;
            while let Some(event) = self.best.scenario.events.get(place).filter(|_| divisor <= 4) {
                let earlier = &self.best.scenario.events[..place];
                let by = (event.tick - earlier.last().map_or(0, |event| event.tick)) / divisor;
                let pulled = |count| {
                    let mut candidate = self.best.scenario.clone();
                    for event in candidate.events[place..].iter_mut().take(count) {
                        event.tick -= by;
                    }
                    candidate
                };
                let (with_the_rest, alone) = (pulled(usize::MAX), pulled(1));
                let is_alone = with_the_rest == alone;
                let has_moved =
                    by > 0 && (self.attempt_plainer(with_the_rest)? || !is_alone && self.attempt_plainer(alone)?);
                has_pulled |= has_moved;
                divisor *= if has_moved { 1 } else { 2 };
            }
        }
        Ok(has_pulled)
    }
}
