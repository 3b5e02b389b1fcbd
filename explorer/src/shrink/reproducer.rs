//! Plays variations of one scenario, each from the last tick that it shares with that one.

use std::ops::ControlFlow;

use anyhow::Result;

use crate::checks::{CheckedRun, Comparison, Invariant, Violation};
use crate::engine::{Request, Reuse, Runner};
use crate::frames::Scene;
use crate::math::Vec3;
use crate::scenario::{Event, Scenario};
use crate::search::SearchSpace;

/// A run has about this many checkpoints, no closer together than the ticks below.
const CHECKPOINTS: u32 = 8;
const MIN_CHECKPOINT_TICKS: u32 = 32;
/// A route has at most this many.
const ROUTE_CHECKPOINTS: u32 = 100;
/// Each run that hangs costs real time, so no more are tried after this many.
const MAX_HANGS: u32 = 12;

/// A player is astray once it is this many radii from all of the old trail that is not this many cells behind it.
const ASTRAY_RADII: f64 = 5.0;
const MAX_LAG_CELLS: u32 = 2;

pub(crate) struct Reproducer<'a> {
    pub runner: &'a mut Runner,
    /// Plays the second run, where that must be in another process.
    second: Option<&'a mut Runner>,
    pub space: &'a SearchSpace,
    /// Once it returns true, nothing more is played.
    pub must_stop: &'a dyn Fn() -> bool,
    /// Without them, every run is one request from frame 0.
    pub uses_checkpoints: bool,
    /// A run is given up once the player strays from its trail in the scenario that it varies.
    pub follows_trail: bool,
    /// The scenario only takes the player somewhere.
    pub is_route: bool,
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
    /// The player's feet in each frame.
    trail: Vec<Option<Vec3>>,
}

impl Checkpoints {
    /// How many of them hold for `events` too.
    fn shared_with(&self, events: &[Event]) -> usize {
        let same = self.events.iter().zip(events).take_while(|(own, other)| own == other).count();
        let parting = [self.events.get(same), events.get(same)].into_iter().flatten().map(|event| event.tick).min();
        self.runs.partition_point(|run| parting.is_none_or(|tick| run.last_tick() <= tick))
    }

    /// Whether `feet` are far from this trail as it is from `tick` on, or nearly.
    fn is_astray(&self, space: &SearchSpace, feet: Vec3, tick: u32) -> bool {
        let lag = MAX_LAG_CELLS * space.player.as_ref().map_or(0, |player| player.cell_ticks);
        let rest = &self.trail[(tick.saturating_sub(lag) as usize).min(self.trail.len().saturating_sub(1))..];
        !rest.is_empty() && rest.iter().flatten().all(|old| old.distance(feet) > ASTRAY_RADII * space.radius)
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
            follows_trail: false,
            is_route: false,
            base: Checkpoints::default(),
            last: Checkpoints::default(),
            hangs: 0,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.hangs >= MAX_HANGS || (self.must_stop)()
    }

    /// The player's feet in each frame of the scenario that the next are variations of.
    pub fn trail(&self) -> &[Option<Vec3>] {
        &self.base.trail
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
            let arrival = wanted.is_of(Invariant::needs_search).then_some(wanted);
            return Ok(self.play_to(scenario, arrival, &is_it)?.results.violations.into_iter().find(is_it));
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
        self.play_to(scenario, None, is_enough)
    }

    fn next_checkpoint(&self, scenario: &Scenario, from: u32) -> u32 {
        let tick = if !self.uses_checkpoints {
            None
        } else if self.is_route {
            // Most tries of a route go astray soon after the event that they change, so they start right at it.
            scenario
                .events
                .iter()
                .map(|event| event.tick)
                .find(|&tick| tick > from + scenario.ticks / ROUTE_CHECKPOINTS)
        } else {
            Some(from + (scenario.ticks / CHECKPOINTS).max(MIN_CHECKPOINT_TICKS))
        };
        tick.map_or(scenario.ticks, |tick| tick.min(scenario.ticks))
    }

    /// As [`play`](Self::play). A failure that took a search to show is seen again where its body gets to the same place.
    fn play_to(
        &mut self,
        scenario: &Scenario,
        arrival: Option<&Violation>,
        is_enough: &dyn Fn(&Violation) -> bool,
    ) -> Result<CheckedRun> {
        self.last.release(self.runner, &self.base);
        let shared = self.base.runs[..self.base.shared_with(&scenario.events)].iter();
        let runs: Vec<_> = shared.filter(|run| run.next_tick <= scenario.ticks).cloned().collect();
        let mut run = runs.last().cloned().unwrap_or_else(CheckedRun::generated);
        let trail = self.base.trail.iter().take(run.next_tick as usize).copied().collect();
        self.last = Checkpoints { events: scenario.events.clone(), runs, trail };
        let space = self.space;
        let feet = |scene: &Scene| Some(scene.named(&space.player.as_ref()?.name)?.feet(&space.config.world_index));
        let (mut seen, mut is_done) = (0, false);
        loop {
            let (from, ticks) = (run.last_tick(), self.next_checkpoint(scenario, run.last_tick()));
            let keep = ticks < scenario.ticks;
            let request = Request { from, reuse: Reuse::Any, keep, ..Request::new(&scenario.events, ticks) };
            run.play(self.runner, &self.space.config, request, |frame, run| {
                if space.player.is_some() && frame.tick as usize == self.last.trail.len() {
                    self.last.trail.push(feet(&run.checker.scene));
                    run.results
                        .violations
                        .extend(arrival.and_then(|wanted| space.config.arrival(wanted, &run.checker.scene)));
                }
                let player = self.last.trail.last().copied().flatten().filter(|_| self.follows_trail);
                is_done = run.results.violations[seen..].iter().any(is_enough)
                    || player.is_some_and(|feet| self.base.is_astray(space, feet, frame.tick));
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
