//! `determinism`, `mirror`, `restore` and `order`: two runs that should be the same.

use std::cell::Cell;
use std::ops::ControlFlow;

use anyhow::Result;

use super::config::CheckConfig;
use super::difference::{Row, add_rows, are_comparable, difference, mirrored};
use super::invariant::Invariant;
use super::rearrange::{with_bystanders_moved, with_spawns_swapped};
use super::results::CheckResults;
use super::violation::{RestorePoint, Violation};
use crate::engine::{Frame, Request, Reuse, Runner};
use crate::scenario::Event;

/// Of the ticks at which a run was restored, the last few are each tried alone.
const MAX_RESTORES_TRIED: usize = 8;

/// A first run, which any number of second runs can be held to.
pub(crate) struct Comparison<'a> {
    config: &'a CheckConfig,
    events: &'a [Event],
    /// The first frame that is compared, and the last.
    from: u32,
    ticks: u32,
    /// Each frame's rows by rising id, end to end, and where each frame ends.
    rows: Vec<Row>,
    ends: Vec<usize>,
    first_frame: Frame,
    /// The first run crashed or hung.
    pub violation: Option<Violation>,
    /// The last second run stopped being comparable with it.
    is_void: Cell<bool>,
}

impl<'a> Comparison<'a> {
    pub fn new(config: &'a CheckConfig, events: &'a [Event], ticks: u32) -> Self {
        let first_frame = Frame::default();
        Self {
            config,
            events,
            from: 0,
            ticks,
            rows: Vec::new(),
            ends: Vec::new(),
            first_frame,
            violation: None,
            is_void: Cell::new(false),
        }
    }

    /// Takes the next frame of the first run.
    pub fn add(&mut self, frame: &Frame) {
        if frame.tick == 0 {
            self.first_frame = frame.clone();
        }
        add_rows(&self.config.world_index, frame, &mut self.rows);
        self.ends.push(self.rows.len());
    }

    /// Plays the first run.
    pub fn record(runner: &mut Runner, config: &'a CheckConfig, events: &'a [Event], ticks: u32) -> Result<Self> {
        Self::new(config, events, ticks).play(runner, Reuse::None)
    }

    fn request(&self) -> Request<'a> {
        Request { from: self.from, ..Request::new(self.events, self.ticks) }
    }

    fn play(mut self, runner: &mut Runner, reuse: Reuse) -> Result<Self> {
        let ending = runner.play(Request { reuse, ..self.request() }, &mut |frame| {
            self.add(frame);
            ControlFlow::Continue(())
        })?;
        Ok(Self { violation: Violation::of_ending(&ending, self.from + self.ends.len() as u32), ..self })
    }

    /// Compares only the last frame of each second run. Most differences last, and frames cost more than ticks do.
    pub fn final_frames_match(
        runner: &mut Runner,
        config: &'a CheckConfig,
        (events, ticks): (&'a [Event], u32),
        first_frame: &Frame,
    ) -> Result<bool> {
        let first = Self { from: ticks, first_frame: first_frame.clone(), ..Self::new(config, events, ticks) };
        let first = first.play(runner, Reuse::Any)?;
        for invariant in config.quick_comparisons() {
            if first.violation.is_some() || first.compare(runner, invariant, None, &mut |_| {})?.is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Holds a scenario to those of `invariants` that apply. `restores` are the ticks to try saving and loading it at.
    pub fn check(
        runner: &mut Runner,
        config: &'a CheckConfig,
        (events, ticks): (&'a [Event], u32),
        (invariants, restores): (&[Invariant], &[u32]),
        results: &mut CheckResults,
    ) -> Result<()> {
        let invariants = invariants.iter().copied().filter(|&invariant| config.applies(invariant));
        if invariants.clone().next().is_none() {
            return Ok(());
        }
        let first = Self::record(runner, config, events, ticks)?;
        if let Some(crash) = first.violation {
            results.violations.push(crash);
            return Ok(());
        }
        for invariant in invariants {
            if !first.can_test(invariant) {
                continue;
            }
            let restores = restores.iter().rev().filter(|&&save| invariant == Invariant::Restore && save <= ticks);
            let points = restores.take(MAX_RESTORES_TRIED).map(|&save| Some(RestorePoint { save, load: ticks }));
            let has_own_way = invariant != Invariant::Restore || config.variant(invariant).is_some();
            for point in has_own_way.then_some(None).into_iter().chain(points) {
                // Once two plain runs differ, so do any others, and that is no news.
                if !results.has(Invariant::Determinism) && !results.has(invariant) {
                    match first.compare(runner, invariant, point, &mut |_| {})? {
                        None if first.is_void.take() => results.tally(invariant).excused += 1,
                        violation => results.record(invariant, violation),
                    }
                }
            }
        }
        Ok(())
    }

    /// Plays the second run of `invariant`, shows its frames to `watch`, and gives the first difference.
    pub fn compare(
        &self,
        runner: &mut Runner,
        invariant: Invariant,
        point: Option<RestorePoint>,
        watch: &mut dyn FnMut(&Frame),
    ) -> Result<Option<Violation>> {
        if let Some(point) = point {
            return runner.with_own_cache(|runner| self.compare_restored(runner, point, watch));
        }
        if Invariant::REARRANGED.contains(&invariant) {
            let Some((events, moved)) = self.rearranged(invariant) else { return Ok(None) };
            return self.compare_part(
                runner,
                (invariant, &moved),
                Request { events: &events, ..self.request() },
                watch,
            );
        }
        let world = self.config.world();
        let mirror = world.mirror.filter(|_| invariant == Invariant::Mirror);
        let flipped = mirror.map(|mirror| mirrored(world, mirror, &self.first_frame, self.events));
        let events = flipped.as_deref().unwrap_or(self.events);
        let variant = self.config.variant(invariant);
        self.compare_part(runner, (invariant, &[]), Request { variant, events, ..self.request() }, watch)
    }

    /// The events of the second run and the bodies that it leaves out, if the scenario has one.
    fn rearranged(&self, invariant: Invariant) -> Option<(Vec<Event>, Vec<u64>)> {
        match invariant {
            Invariant::Bystander => with_bystanders_moved(self.config, self.events, &self.rows),
            _ => with_spawns_swapped(self.events).map(|events| (events, Vec::new())),
        }
    }

    /// Whether its first run has a second for `invariant`.
    pub fn can_test(&self, invariant: Invariant) -> bool {
        !Invariant::REARRANGED.contains(&invariant) || self.rearranged(invariant).is_some()
    }

    /// Goes on from the saved frame twice. A snapshot that shares anything with the live state shows the second time.
    fn compare_restored(
        &self,
        runner: &mut Runner,
        point: RestorePoint,
        watch: &mut dyn FnMut(&Frame),
    ) -> Result<Option<Violation>> {
        let [save, load] = [point.save, point.load].map(|tick| tick.min(self.ticks));
        let parts = [
            Request { keep: true, ..Request::new(self.events, save) },
            Request { from: save, reuse: Reuse::Any, ..Request::new(self.events, load.max(save)) },
            Request { from: save, reuse: Reuse::Snapshots, ..self.request() },
            Request { from: save, reuse: Reuse::Snapshots, ..self.request() },
        ];
        for (number, part) in parts.into_iter().enumerate().take(if self.config.world().snapshots { 4 } else { 2 }) {
            let mut frames = Vec::new();
            let violation =
                self.compare_part(runner, (Invariant::Restore, &[]), part, &mut |frame| frames.push(frame.clone()))?;
            if number == 0 || violation.is_some() {
                frames.iter().filter(|frame| number > 0 || frame.tick < save).for_each(&mut *watch);
            }
            if let Some(violation) = violation {
                return Ok(Some(Violation { restore: Some(RestorePoint { save, load }), ..violation }));
            }
        }
        Ok(None)
    }

    fn compare_part(
        &self,
        runner: &mut Runner,
        (invariant, moved): (Invariant, &[u64]),
        request: Request,
        watch: &mut dyn FnMut(&Frame),
    ) -> Result<Option<Violation>> {
        let (mut rows, mut next_tick, mut violation) = (Vec::new(), request.from, None);
        let ending = runner.play(request, &mut |frame| {
            watch(frame);
            let start = rows.len();
            add_rows(&self.config.world_index, frame, &mut rows);
            rows.drain(..start);
            if !moved.is_empty() && self.frame(frame.tick).is_some_and(|first| !are_comparable([first, &rows], moved)) {
                self.is_void.set(true);
                return ControlFlow::Break(());
            }
            violation = match self.frame(frame.tick) {
                Some(first) => difference(self.config, invariant, frame.tick, ([first, &rows], moved)),
                None => Some(only_one_ended(invariant, frame.tick)),
            };
            next_tick = frame.tick + 1;
            if violation.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let has_ended_early = next_tick <= request.ticks && self.frame(next_tick).is_some();
        let mut violation = violation.or_else(|| has_ended_early.then(|| only_one_ended(invariant, next_tick)));
        if let Some((violation, crash)) = violation.as_mut().zip(Violation::of_ending(&ending, next_tick)) {
            violation.message = format!("{} In the second run: {}", violation.message, crash.message);
        }
        // A body that was moved may rightly end the game sooner or later.
        Ok(violation.filter(|violation| !violation.bodies.is_empty() || !Invariant::REARRANGED.contains(&invariant)))
    }

    fn frame(&self, tick: u32) -> Option<&[Row]> {
        let place = tick.checked_sub(self.from)? as usize;
        let end = *self.ends.get(place)?;
        Some(&self.rows[place.checked_sub(1).map_or(0, |last| self.ends[last])..end])
    }
}

fn only_one_ended(invariant: Invariant, tick: u32) -> Violation {
    let second = invariant.second_run();
    let message =
        format!("At tick {tick}, the game has ended in only one of two runs: the first, and the one {second}.");
    Violation::new(invariant.name(), "", tick, message)
}
