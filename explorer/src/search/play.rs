//! Plays one edge: to its trigger or its end, on while something is brewing, and now and then twice.

use std::ops::ControlFlow;

use anyhow::Result;
use rand::RngExt;

use super::plan::Plan;
use super::{Strategy, Tree};
use crate::checks::{CheckedRun, Comparison, Invariant, Until, Violation};
use crate::engine::{Ending, Engine, Request, State};
use crate::frames::Track;
use crate::scenario::{Action, Event, Verb};

/// The share of the ticks that goes to the checks across runs.
const ACROSS_RUNS_SHARE: f64 = 0.1;

/// Ties are settled, well or badly, where a body comes or goes by itself. Such edges get this many shares.
const TURNOVER_SHARES: f64 = 12.0;

/// The share of comparisons that are of every frame, since some differences heal.
const THOROUGH_SHARE: f64 = 0.1;

/// For as long as a body takes to go this many radii after its last event, an edge waits for ghosts and knockbacks to end.
const MAX_SETTLING_RADII: u32 = 3;

/// An edge that has been played.
#[derive(Default)]
pub(super) struct Played {
    pub run: CheckedRun,
    /// The last frame that the engine was asked for.
    pub ticks: u32,
    /// The body that gave the trigger.
    pub triggered_by: Option<i64>,
    /// When a margin last reached a new low.
    low_tick: Option<u32>,
    /// When a body last came or went with no event.
    turnover_tick: Option<u32>,
}

impl Played {
    pub fn last_tick(&self) -> u32 {
        self.run.next_tick.saturating_sub(1)
    }
}

fn is_unsettled(track: &Track) -> bool {
    matches!(track.now.state, State::Ghost | State::Forced) || track.was.state == State::Ghost
}

impl Tree<'_> {
    /// Most edges can be short because this plays on wherever a clock toward some limit is running.
    pub(super) fn play(&mut self, engine: &mut dyn Engine, plan: &Plan) -> Result<Played> {
        let (space, vertex) = (self.space, &self.vertices[if self.is_unsteady { 0 } else { plan.vertex }]);
        let last_event = self.events.last().map_or(0, |event| event.tick + 1);
        let quiet_from = last_event.max(self.vertices[plan.vertex].checker.scene.tick) + 1;
        let run = CheckedRun {
            checker: vertex.checker.clone(),
            next_tick: vertex.checker.scene.tick + 1,
            ..CheckedRun::default()
        };
        let mut played = Played { run, ticks: plan.ticks, ..Played::default() };
        let (mut snapshot, mut more) = (None, space.radius_ticks);
        loop {
            let (from, ticks) = (played.last_tick(), played.ticks);
            let resume = snapshot.as_ref().or(vertex.snapshot.as_ref());
            let request = Request { from, resume, ..Request::new(&space.world().name, &self.events, ticks) };
            self.is_unsteady |= !self.hear(engine, request, plan, quiet_from, &mut played)?;
            let Played { run, triggered_by, low_tick, .. } = &played;
            let is_settling = ticks < quiet_from + MAX_SETTLING_RADII * space.radius_ticks
                && run.checker.scene.tracks.iter().any(is_unsettled);
            let is_falling = low_tick.is_some_and(|low| low + 1 + ticks.saturating_sub(quiet_from) / 20 >= ticks);
            let has_ended = run.is_over || triggered_by.is_some() || !run.results.violations.is_empty();
            let may_go_on =
                space.strategy == Strategy::Rrt && !self.is_unsteady && ticks < 2 * self.swarm.horizon_ticks;
            if has_ended || !may_go_on || !is_settling && !is_falling {
                return Ok(played);
            }
            snapshot = engine.take_snapshot();
            // With no snapshot each segment starts from frame 0, and doubling bounds that waste.
            played.ticks += if snapshot.is_some() { more } else { more.max(ticks) };
            more *= if is_settling { 1 } else { 2 };
        }
    }

    /// Judges one segment, and says whether the engine began it where the last one ended.
    fn hear(
        &self,
        engine: &mut dyn Engine,
        request: Request,
        plan: &Plan,
        quiet_from: u32,
        played: &mut Played,
    ) -> Result<bool> {
        let (Played { run, triggered_by, low_tick, turnover_tick, .. }, space, from) =
            (played, self.space, request.from);
        let (mut lows, mut has_strayed) = (run.results.new_lows, false);
        run.hear(engine, &space.config, request, Until::Failure, |frame, run| {
            let scene = &run.checker.scene;
            if frame.tick == from {
                has_strayed = from > 0 && !scene.shows(frame);
                return if has_strayed { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
            }
            space.coverage.mark(scene);
            if std::mem::replace(&mut lows, run.results.new_lows) != lows {
                *low_tick = Some(frame.tick);
            }
            if scene.origins.is_some() && !scene.had_event {
                *turnover_tick = Some(frame.tick);
            }
            let trigger = plan.trigger.filter(|_| frame.tick >= quiet_from && run.results.violations.is_empty());
            // From the newest body, which is the likeliest to be what the edge is about.
            *triggered_by = trigger
                .and_then(|trigger| scene.tracks.iter().rfind(|track| trigger.is_given_by(track)))
                .map(|track| track.id);
            if triggered_by.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let invariant = if request.resume.is_some() { Invariant::Restore } else { Invariant::Determinism };
        run.is_over |= has_strayed;
        if has_strayed && space.config.applies(invariant) {
            let message = format!("At tick {from}, a second run of the same events had its bodies elsewhere.");
            run.results.settle(invariant, Some(Violation::new(invariant.name(), "", from, message)));
        }
        Ok(!has_strayed)
    }

    /// Now and then, holds the scenario in hand to the checks across runs.
    pub(super) fn compare_runs(&mut self, engine: &mut dyn Engine, played: &mut Played, new_ticks: u32) -> Result<()> {
        let (config, runs) = (&self.space.config, self.space.config.quick_comparisons().count() + 1);
        let share = ACROSS_RUNS_SHARE * played.turnover_tick.map_or(self.eagerness, |_| TURNOVER_SHARES);
        let cost = runs as f64 * f64::from(played.last_tick().max(1));
        if runs == 1 || self.rng.random::<f64>() >= share * f64::from(new_ticks) / cost {
            return Ok(());
        }
        let run = (&self.events[..], played.turnover_tick.unwrap_or(played.last_tick()));
        let results = &mut played.run.results;
        if self.rng.random_bool(THOROUGH_SHARE * self.eagerness)
            || !Comparison::end_alike(engine, config, run, &self.space.first_frame)?
        {
            return Comparison::judge(engine, config, run, &Invariant::ACROSS_RUNS, results);
        }
        config.across_runs().for_each(|invariant| results.settle(invariant, None));
        Ok(())
    }

    /// After a game that ended at `last_tick`, finds which of the bodies just removed would end any game.
    pub(super) fn learn_essential(&mut self, engine: &mut dyn Engine, last_tick: u32) -> Result<()> {
        let is_suspect = |event: &&Event| event.tick + 1 == last_tick && event.action.verb() == Verb::Remove;
        let suspects = self.events.iter().filter(is_suspect).filter_map(|event| event.action.body());
        for body in suspects.filter(|body| self.space.initial_names.contains(body)) {
            let removal = [Event { tick: 0, action: Action::Remove { body: body.clone() } }];
            let request = Request { from: 2, ..Request::new(&self.space.world().name, &removal, 2) };
            if engine.play(request, &mut |_| ControlFlow::Continue(()))? == Ending::Over {
                self.essential.push(body.clone());
            }
        }
        Ok(())
    }
}
