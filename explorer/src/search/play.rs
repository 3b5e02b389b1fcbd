//! Plays one edge: to its cue or its end, on while something is brewing, and now and then twice.

use std::ops::ControlFlow;

use anyhow::Result;
use rand::RngExt;

use super::plan::Plan;
use super::{Strategy, Tree};
use crate::checks::{Comparison, Invariant, Trial, Until, Violation};
use crate::engine::{Ending, Engine, Request, State};
use crate::frames::Track;
use crate::scenario::{Action, Event, Verb};

/// The share of the ticks that goes to the checks across runs.
const ACROSS_RUNS_SHARE: f64 = 0.1;

/// Ties are settled, well or badly, where a body comes or goes by itself. Such edges get this many shares.
const TURNOVER_SHARES: f64 = 12.0;

/// The share of comparisons that are of every frame, since some differences heal.
const THOROUGH_SHARE: f64 = 0.1;

/// For this many beats after its last event, an edge waits for ghosts and knockbacks to end.
const MOST_SETTLING_BEATS: u32 = 3;

/// An edge that has been played.
#[derive(Default)]
pub(super) struct Played {
    pub trial: Trial,
    /// The last frame that the engine was asked for.
    pub ticks: u32,
    /// The body that gave the cue.
    pub cued: Option<i64>,
    /// When a margin last reached a new low.
    low_tick: Option<u32>,
    /// When a body last came or went with no event.
    turnover_tick: Option<u32>,
}

impl Played {
    pub fn last_tick(&self) -> u32 {
        self.trial.next_tick.saturating_sub(1)
    }
}

fn is_unsettled(track: &Track) -> bool {
    matches!(track.now.state, State::Ghost | State::Forced) || track.was.state == State::Ghost
}

impl Tree<'_> {
    /// Most edges can be short because this plays on wherever a clock toward some limit is running.
    pub(super) fn play(&mut self, engine: &mut dyn Engine, plan: &Plan) -> Result<Played> {
        let (field, vertex) = (self.field, &self.vertices[if self.is_unsteady { 0 } else { plan.vertex }]);
        let last_event = self.events.last().map_or(0, |event| event.tick + 1);
        let quiet_from = last_event.max(self.vertices[plan.vertex].judge.scene.tick) + 1;
        let trial = Trial { judge: vertex.judge.clone(), next_tick: vertex.judge.scene.tick + 1, ..Trial::default() };
        let mut played = Played { trial, ticks: plan.ticks, ..Played::default() };
        let (mut snapshot, mut more) = (None, field.beat_ticks);
        loop {
            let (from, ticks) = (played.last_tick(), played.ticks);
            let resume = snapshot.as_ref().or(vertex.snapshot.as_ref());
            let request = Request { from, resume, ..Request::new(&field.world().name, &self.events, ticks) };
            self.is_unsteady |= !self.hear(engine, request, plan, quiet_from, &mut played)?;
            let Played { trial, cued, low_tick, .. } = &played;
            let is_settling = ticks < quiet_from + MOST_SETTLING_BEATS * field.beat_ticks
                && trial.judge.scene.tracks.iter().any(is_unsettled);
            let is_falling = low_tick.is_some_and(|low| low + 1 + ticks.saturating_sub(quiet_from) / 20 >= ticks);
            let has_ended = trial.is_over || cued.is_some() || !trial.verdict.violations.is_empty();
            let may_go_on =
                field.strategy == Strategy::Rrt && !self.is_unsteady && ticks < 2 * self.swarm.horizon_ticks;
            if has_ended || !may_go_on || !is_settling && !is_falling {
                return Ok(played);
            }
            snapshot = engine.take_snapshot();
            // With no snapshot each stretch starts from frame 0, and doubling bounds that waste.
            played.ticks += if snapshot.is_some() { more } else { more.max(ticks) };
            more *= if is_settling { 1 } else { 2 };
        }
    }

    /// Judges one stretch, and says whether the engine began it where the last one ended.
    fn hear(
        &self,
        engine: &mut dyn Engine,
        request: Request,
        plan: &Plan,
        quiet_from: u32,
        played: &mut Played,
    ) -> Result<bool> {
        let (Played { trial, cued, low_tick, turnover_tick, .. }, field, from) = (played, self.field, request.from);
        let (mut lows, mut has_strayed) = (trial.verdict.new_lows, false);
        trial.hear(engine, &field.rules, request, Until::Failure, |frame, trial| {
            let scene = &trial.judge.scene;
            if frame.tick == from {
                has_strayed = from > 0 && !scene.shows(frame);
                return if has_strayed { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
            }
            field.coverage.mark(scene);
            if std::mem::replace(&mut lows, trial.verdict.new_lows) != lows {
                *low_tick = Some(frame.tick);
            }
            if scene.origins.is_some() && !scene.had_event {
                *turnover_tick = Some(frame.tick);
            }
            let cue = plan.cue.filter(|_| frame.tick >= quiet_from && trial.verdict.violations.is_empty());
            // From the newest body, which is the likeliest to be what the edge is about.
            *cued = cue.and_then(|cue| scene.tracks.iter().rfind(|track| cue.is_given_by(track))).map(|track| track.id);
            if cued.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let invariant = if request.resume.is_some() { Invariant::Restore } else { Invariant::Determinism };
        trial.is_over |= has_strayed;
        if has_strayed && field.rules.applies(invariant) {
            let message = format!("At tick {from}, a second run of the same events had its bodies elsewhere.");
            trial.verdict.settle(invariant, Some(Violation::new(invariant.name(), "", from, message)));
        }
        Ok(!has_strayed)
    }

    /// Now and then, holds the scenario in hand to the checks across runs.
    pub(super) fn compare_runs(&mut self, engine: &mut dyn Engine, played: &mut Played, new_ticks: u32) -> Result<()> {
        let (rules, runs) = (&self.field.rules, self.field.rules.glances().count() + 1);
        let share = ACROSS_RUNS_SHARE * played.turnover_tick.map_or(self.eagerness, |_| TURNOVER_SHARES);
        let cost = runs as f64 * f64::from(played.last_tick().max(1));
        if runs == 1 || self.rng.random::<f64>() >= share * f64::from(new_ticks) / cost {
            return Ok(());
        }
        let run = (&self.events[..], played.turnover_tick.unwrap_or(played.last_tick()));
        let verdict = &mut played.trial.verdict;
        if self.rng.random_bool(THOROUGH_SHARE * self.eagerness)
            || !Comparison::end_alike(engine, rules, run, &self.field.first_frame)?
        {
            return Comparison::judge(engine, rules, run, &Invariant::ACROSS_RUNS, verdict);
        }
        rules.across_runs().for_each(|invariant| verdict.settle(invariant, None));
        Ok(())
    }

    /// After a game that ended at `last_tick`, finds which of the bodies just removed would end any game.
    pub(super) fn learn_vital(&mut self, engine: &mut dyn Engine, last_tick: u32) -> Result<()> {
        let is_suspect = |event: &&Event| event.tick + 1 == last_tick && event.action.verb() == Verb::Remove;
        let suspects = self.events.iter().filter(is_suspect).filter_map(|event| event.action.body());
        for body in suspects.filter(|body| self.field.standing.contains(body)) {
            let removal = [Event { tick: 0, action: Action::Remove { body: body.clone() } }];
            let request = Request { from: 2, ..Request::new(&self.field.world().name, &removal, 2) };
            if engine.play(request, &mut |_| ControlFlow::Continue(()))? == Ending::Over {
                self.vital.push(body.clone());
            }
        }
        Ok(())
    }
}
