//! Plays an edge to its trigger or its end, extends it while a margin falls, and sometimes replays it for the checks across runs.

use std::ops::ControlFlow;

use anyhow::Result;
use itertools::Itertools;
use rand::RngExt;

use super::edge::PathRecorder;
use super::failure::circumstances;
use super::plan::Plan;
use super::tree::Tree;
use super::{SearchSpace, Strategy};
use crate::checks::{CheckResults, CheckedRun, Comparison, GRACE_TICKS, Invariant, Violation};
use crate::engine::{Ending, Frame, Request, Reuse, Runner, State};
use crate::frames::{Scene, Track};
use crate::scenario::{Action, Event, Verb};

/// The share of the ticks that goes to the checks across runs.
const ACROSS_RUNS_SHARE: f64 = 0.1;
/// Bugs in breaking ties show where the engine itself adds or removes a body, so such edges are compared this many times as often.
const TURNOVER_SHARES: f64 = 8.0;
/// Among more bodies than this, some body nearly always comes or goes, and extra comparisons are costly.
const MAX_BODIES_FOR_EXTRA_COMPARISONS: usize = 8;
/// What is left, after each edge, of the extra comparisons that the first trees make.
const BOOST_DECAY: f64 = 0.96;
/// The share of comparisons that are of every frame, since some differences are gone by the last.
const THOROUGH_SHARE: f64 = 0.1;
/// After its last event, an edge waits for ghosts and knockbacks to end for as long as a body takes to go this many radii.
const MAX_SETTLING_RADII: u32 = 3;

/// An edge that waits for a trigger is played in parts of at least this length.
const MIN_PART_TICKS: u32 = 8;

/// An edge that has been played.
#[derive(Default)]
pub(super) struct Played {
    pub run: CheckedRun,
    /// The last frame that the engine was asked for.
    pub ticks: u32,
    /// The body that set off the trigger.
    pub triggered_by: Option<i64>,
    /// For each violation.
    pub circumstances: Vec<u64>,
    /// When a symptom first showed that the tree had not met.
    pub first_new_tick: Option<u32>,
    /// The engine did not come back to the state that it was to go on from.
    pub has_diverged: bool,
    pub path: PathRecorder,
    /// The places of the events that the engine refused.
    pub refused: Vec<usize>,
    /// When a margin last reached a new low.
    low_tick: Option<u32>,
    /// When a body last came or went with no event.
    turnover_tick: Option<u32>,
}

impl From<CheckedRun> for Played {
    fn from(run: CheckedRun) -> Self {
        Self { run, ..Self::default() }
    }
}

fn is_unsettled(track: &Track) -> bool {
    matches!(track.now.state, State::Ghost | State::Forced) || track.was.state == State::Ghost
}

impl SearchSpace {
    /// Whether the first frame of a request is not the state that it was to go on from.
    pub(super) fn has_diverged(&self, scene: &Scene, frame: &Frame) -> bool {
        frame.tick > 0 && !scene.shows(&self.config.world_index, frame, self.config.limits.determinism_tolerance)
    }

    pub(super) fn record_divergence(&self, runner: &Runner, run: &mut CheckedRun) {
        let (invariant, tick) =
            (if runner.restores.is_empty() { Invariant::Determinism } else { Invariant::Restore }, run.last_tick());
        run.is_over = true;
        if self.config.applies(invariant) {
            let message = format!("At tick {tick}, a second run of the same events had its bodies elsewhere.");
            run.results.record(invariant, Some(Violation::new(invariant.name(), "", tick, message)));
        }
    }
}

impl Tree<'_> {
    /// Most edges can be short because this plays on wherever a margin is falling toward its limit.
    pub(super) fn play(&mut self, runner: &mut Runner, plan: &Plan) -> Result<Played> {
        let (space, vertex) = (self.space, &self.vertices[if self.is_nondeterministic { 0 } else { plan.vertex }]);
        let last_event = self.events.last().map_or(0, |event| event.tick + 1);
        let quiet_from = last_event.max(self.vertices[plan.vertex].checker.scene.tick) + 1;
        let start = vertex.checker.scene.tick;
        let run = CheckedRun {
            checker: vertex.checker.clone(),
            next_tick: start + 1,
            results: CheckResults::for_edge(),
            ..CheckedRun::generated()
        };
        let (is_live, mut more) = (space.world().resumes || space.world().snapshots, space.radius_ticks);
        // An engine in another process plays to the last tick that it is asked for, however soon the trigger comes.
        let part_end = |from: u32| match plan.trigger {
            Some(_) if is_live => {
                plan.ticks.min(from.max(quiet_from) + (from.saturating_sub(quiet_from) / 2).max(MIN_PART_TICKS))
            }
            _ => plan.ticks,
        };
        let mut played = Played { run, ticks: part_end(start), ..Played::default() };
        loop {
            let (from, ticks) = (played.run.last_tick(), played.ticks);
            let keep = space.strategy == Strategy::Rrt;
            let request = Request { from, reuse: Reuse::Any, keep, ..Request::new(&self.events, ticks) };
            self.play_part(runner, request, plan, quiet_from, &mut played)?;
            // The state at a trigger was not kept, so the way back to it is from the start of this part.
            if from > start && played.triggered_by.is_none() {
                runner.release(&self.events, from);
            }
            self.is_nondeterministic |= played.has_diverged;
            let Played { run, triggered_by, low_tick, first_new_tick, .. } = &played;
            let is_settling = ticks < quiet_from + MAX_SETTLING_RADII * space.radius_ticks
                && run.checker.scene.tracks.iter().any(is_unsettled);
            let is_falling = low_tick.is_some_and(|low| low + 1 + ticks.saturating_sub(quiet_from) / 20 >= ticks);
            let has_ended = run.is_over || triggered_by.is_some() || first_new_tick.is_some();
            let may_go_on =
                space.strategy == Strategy::Rrt && !self.is_nondeterministic && ticks < 2 * self.swarm.horizon_ticks;
            if !has_ended && !played.has_diverged && ticks < plan.ticks {
                played.ticks = part_end(ticks);
                continue;
            } else if has_ended || !may_go_on || !is_settling && !is_falling {
                return Ok(played);
            }
            // Where each part starts from frame 0, doubling bounds that waste.
            played.ticks += if is_live { more } else { more.max(ticks) };
            more += if is_settling { 0 } else { more.div_ceil(3) };
        }
    }

    fn play_part(
        &self,
        runner: &mut Runner,
        request: Request,
        plan: &Plan,
        quiet_from: u32,
        played: &mut Played,
    ) -> Result<()> {
        let (space, from, mut lows) = (self.space, request.from, played.run.results.new_lows);
        let refused_before = played.refused.len();
        played.run.play(runner, &space.config, request, |frame, run| {
            let scene = &run.checker.scene;
            if frame.tick == from {
                played.has_diverged = space.has_diverged(scene, frame);
                return if played.has_diverged { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
            }
            played.refused.extend(&frame.refused);
            space.coverage.mark(scene);
            if let Some(track) = scene.body_or_newest(plan.focus) {
                played.path.follow(&space.config.world_index, track);
            }
            if let Some(marks) = &space.ground_marks {
                marks.mark_bodies(space, scene);
            }
            if std::mem::replace(&mut lows, run.results.new_lows) != lows {
                played.low_tick = Some(frame.tick);
            }
            if scene.origins.is_some() && !scene.had_event {
                played.turnover_tick = Some(frame.tick);
            }
            for violation in &run.results.violations[played.circumstances.len()..] {
                played.circumstances.push(circumstances(violation, scene));
                if !self.symptoms.contains(&violation.symptom()) {
                    played.first_new_tick.get_or_insert(frame.tick);
                }
            }
            if let Some(tick) = played.first_new_tick {
                return if frame.tick >= tick + GRACE_TICKS {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                };
            }
            let trigger = plan.trigger.filter(|_| frame.tick >= quiet_from);
            // From the newest body, which is the likeliest to be what the edge is about.
            let track = trigger.and_then(|trigger| scene.tracks.iter().rfind(|track| trigger.is_given_by(track)));
            played.triggered_by = track.map(|track| track.id);
            if track.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        // The engine counts from the first event after the state that it went on from.
        let start_tick = runner.restores.last().copied().unwrap_or(0);
        let skipped = self.events.partition_point(|event| event.tick < start_tick);
        played.refused[refused_before..].iter_mut().for_each(|place| *place += skipped);
        if played.has_diverged {
            space.record_divergence(runner, &mut played.run);
        }
        Ok(())
    }

    /// Now and then, holds the edge's scenario to the checks across runs.
    pub(super) fn compare_runs(
        &mut self,
        runner: &mut Runner,
        played: &mut Played,
        new_ticks: u32,
        restores: &[u32],
    ) -> Result<()> {
        let (config, runs) = (&self.space.config, self.space.config.quick_comparisons().count() + 1);
        let is_small = played.run.checker.scene.mobile_count <= MAX_BODIES_FOR_EXTRA_COMPARISONS;
        let shares = if played.turnover_tick.is_some() { TURNOVER_SHARES } else { self.comparison_boost };
        let share = ACROSS_RUNS_SHARE * if is_small { shares } else { 1.0 };
        let cost = runs as f64 * f64::from(played.run.last_tick().max(1));
        self.compare_rearranged(runner, played, new_ticks)?;
        self.comparison_boost = 1.0 + (self.comparison_boost - 1.0) * BOOST_DECAY;
        if runs == 1 || self.rng.random::<f64>() >= share * f64::from(new_ticks) / cost {
            return Ok(());
        }
        let scenario = (&self.events[..], played.turnover_tick.unwrap_or(played.run.last_tick()));
        let results = &mut played.run.results;
        if self.rng.random_bool(THOROUGH_SHARE * self.comparison_boost) {
            let last_restore = &restores[restores.len().saturating_sub(1)..];
            return Comparison::check(runner, config, scenario, (&Invariant::ACROSS_RUNS, last_restore), results);
        } else if !Comparison::final_frames_match(runner, config, scenario, &self.space.first_frame)? {
            let restores = [restores, &[scenario.1]].concat();
            return Comparison::check(runner, config, scenario, (&Invariant::ACROSS_RUNS, &restores), results);
        }
        for invariant in config.across_runs() {
            results.record(invariant, None);
        }
        Ok(())
    }

    /// The same for `bystander` and `spawn-order`, where the scenario looks as if it has what they need.
    fn compare_rearranged(&mut self, runner: &mut Runner, played: &mut Played, new_ticks: u32) -> Result<()> {
        let (config, ticks, tracks) = (&self.space.config, played.run.last_tick(), &played.run.checker.scene.tracks);
        let spawn_ticks = self.events.iter().filter(|event| event.action.verb() == Verb::Spawn).map(|event| event.tick);
        let is_apart = |track: &Track| {
            let is_upstairs =
                (track.now.height - tracks[0].now.height).abs() > config.world_index.kinds[track.kind].profile.height;
            track.now.state == State::Ghost || track.now.layer != tracks[0].now.layer || is_upstairs
        };
        let wanted =
            Invariant::REARRANGED.into_iter().filter(|&invariant| config.applies(invariant)).filter(|&invariant| {
                match invariant {
                    Invariant::Bystander => tracks.len() > 1 && tracks.iter().any(is_apart),
                    _ => spawn_ticks.clone().tuple_windows().any(|(a, b)| a == b),
                }
            });
        let wanted: Vec<_> = wanted.collect();
        let chance = ACROSS_RUNS_SHARE * self.comparison_boost * f64::from(new_ticks) / f64::from(2 * ticks.max(1));
        if wanted.is_empty() || self.rng.random::<f64>() >= chance {
            return Ok(());
        }
        let invariants = [&[Invariant::Determinism], &wanted[..]].concat();
        Comparison::check(runner, config, (&self.events, ticks), (&invariants, &[]), &mut played.run.results)
    }

    /// After a game that ended at `last_tick`, finds which of the bodies just removed would end any game.
    pub(super) fn learn_essential(&mut self, runner: &mut Runner, last_tick: u32) -> Result<()> {
        let is_suspect = |event: &&Event| event.tick + 1 == last_tick && event.action.verb() == Verb::Remove;
        let suspects = self.events.iter().filter(is_suspect).filter_map(|event| event.action.body());
        for body in suspects.filter(|body| self.space.initial_names.contains(body)) {
            let removal = [Event { tick: 0, action: Action::Remove { body: body.clone() } }];
            let request = Request { from: 2, ..Request::new(&removal, 2) };
            if runner.play(request, &mut |_| ControlFlow::Continue(()))? == Ending::Over {
                self.essential.push(body.clone());
            }
        }
        Ok(())
    }
}
