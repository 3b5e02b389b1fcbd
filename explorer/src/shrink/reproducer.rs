//! Plays variations of one scenario, each from the last tick that it shares with that one.

use std::ops::ControlFlow;

use anyhow::Result;

use crate::checks::{CheckedRun, Comparison, Invariant, Violation};
use crate::engine::{Request, Reuse, Runner};
use crate::scenario::{Event, Scenario};
use crate::search::SearchSpace;

/// A run has about this many checkpoints, no closer together than the ticks below.
const CHECKPOINTS: u32 = 8;
const MIN_CHECKPOINT_TICKS: u32 = 32;
/// Each run that hangs costs real time, so no more are tried after this many.
const MAX_HANGS: u32 = 12;

pub(crate) struct Reproducer<'a> {
    pub runner: &'a mut Runner,
    /// Plays the second run, where that must be in another process.
    second: Option<&'a mut Runner>,
    pub space: &'a SearchSpace,
    /// Once it returns true, nothing more is played.
    pub must_stop: &'a dyn Fn() -> bool,
    /// Without them, every run is one request from frame 0.
    pub uses_checkpoints: bool,
    /// The scenario that the others vary, and the last one played.
    base: Checkpoints,
    last: Checkpoints,
    hangs: u32,
}

/// The checks' state at some ticks of a run. The runner has the engine's.
#[derive(Default)]
struct Checkpoints {
    events: Vec<Event>,
    runs: Vec<CheckedRun>,
}

impl Checkpoints {
    /// How many of them hold for `events` too.
    fn shared_with(&self, events: &[Event]) -> usize {
        let same = self.events.iter().zip(events).take_while(|(own, other)| own == other).count();
        let parting = [self.events.get(same), events.get(same)].into_iter().flatten().map(|event| event.tick).min();
        self.runs.partition_point(|run| parting.is_none_or(|tick| run.last_tick() <= tick))
    }

    fn release(&self, runner: &mut Runner, kept: &Self) {
        let shared = &kept.runs[..kept.shared_with(&self.events)];
        for run in self.runs.iter().filter(|run| shared.iter().all(|other| other.next_tick != run.next_tick)) {
            runner.release(&self.events, run.last_tick());
        }
    }
}

impl Violation {
    /// Whether it is the failure that `wanted` is. One that follows another failure does not stand for one that does not.
    pub(crate) fn reproduces(&self, wanted: &Self) -> bool {
        self.symptom() == wanted.symptom() && (self.follows.is_none() || wanted.follows.is_some())
    }
}

impl<'a> Reproducer<'a> {
    pub fn new(
        runner: &'a mut Runner,
        second: Option<&'a mut Runner>,
        space: &'a SearchSpace,
        must_stop: &'a dyn Fn() -> bool,
    ) -> Self {
        Self {
            runner,
            second,
            space,
            must_stop,
            uses_checkpoints: space.world().snapshots,
            base: Checkpoints::default(),
            last: Checkpoints::default(),
            hangs: 0,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.hangs >= MAX_HANGS || (self.must_stop)()
    }

    /// Makes the last scenario the one that the next are variations of.
    pub fn rebase(&mut self) {
        self.base.release(self.runner, &self.last);
        self.base = std::mem::take(&mut self.last);
    }

    /// The first violation in `scenario` that reproduces `wanted`, and that `accepts`.
    pub fn find(
        &mut self,
        scenario: &Scenario,
        wanted: &Violation,
        accepts: &dyn Fn(&Violation) -> bool,
    ) -> Result<Option<Violation>> {
        let is_it = |seen: &Violation| seen.reproduces(wanted) && accepts(seen);
        let Some(invariant) = wanted.across_runs() else {
            return Ok(self.play(scenario, &is_it)?.results.violations.into_iter().find(is_it));
        };
        let first = Comparison::record(self.runner, &self.space.config, &scenario.events, scenario.ticks)?;
        if first.violation.is_some() {
            return Ok(None);
        }
        let second = self.second.as_deref_mut().unwrap_or(self.runner);
        let violation = first.compare(second, invariant, wanted.restore, &mut |_| {})?;
        Ok(violation.map(|violation| Violation { cause: wanted.cause.clone(), ..violation }).filter(is_it))
    }

    /// Checks `scenario` to its end, or to the first violation that `is_enough`.
    pub fn play(&mut self, scenario: &Scenario, is_enough: &dyn Fn(&Violation) -> bool) -> Result<CheckedRun> {
        self.last.release(self.runner, &self.base);
        let shared = self.base.runs[..self.base.shared_with(&scenario.events)].iter();
        let runs: Vec<_> = shared.filter(|run| run.next_tick <= scenario.ticks).cloned().collect();
        let mut run = runs.last().cloned().unwrap_or_default();
        self.last = Checkpoints { events: scenario.events.clone(), runs };
        let gap =
            if self.uses_checkpoints { (scenario.ticks / CHECKPOINTS).max(MIN_CHECKPOINT_TICKS) } else { u32::MAX };
        let (mut seen, mut is_done) = (0, false);
        loop {
            let (from, ticks) = (run.last_tick(), run.last_tick().saturating_add(gap).min(scenario.ticks));
            let keep = ticks < scenario.ticks;
            let request = Request { from, reuse: Reuse::Any, keep, ..Request::new(&scenario.events, ticks) };
            run.play(self.runner, &self.space.config, request, |_, run| {
                is_done = run.results.violations[seen..].iter().any(is_enough);
                seen = run.results.violations.len();
                if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            if is_done || run.is_over || !keep {
                self.hangs += u32::from(run.results.has(Invariant::Hang));
                return Ok(run);
            }
            self.last.runs.push(run.clone());
        }
    }
}
