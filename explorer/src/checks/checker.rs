//! Runs every check of one run on each frame in turn.

use super::config::CheckConfig;
use super::context::CheckContext;
use super::episodes::Episodes;
use super::invariant::Invariant;
use super::results::CheckResults;
use super::violation::Violation;
use super::{
    bounds, clip_through, detour, haunting, intrusion, jitter, phantom_push, spacing, stuck, teleport, turn, zigzag,
};
use crate::engine::{Frame, State};
use crate::frames::{BadFrame, Scene};
use crate::scenario::Name;
use crate::scenario::number::Number;

/// Those that take some ticks to break.
const SLOW_INVARIANTS: [Invariant; 5] =
    [Invariant::Stacking, Invariant::Overlap, Invariant::Zigzag, Invariant::Jitter, Invariant::Stuck];

/// The checks' running state. A clone goes on from the same frame.
#[derive(Clone, Default)]
pub(crate) struct Checker {
    pub scene: Scene,
    histories: Vec<History>,
    spacing: spacing::History,
    intrusion: intrusion::History,
    haunting: haunting::History,
    queues: stuck::Queues,
    episodes: Episodes,
}

/// What the checks remember of one body.
#[derive(Clone, Default)]
struct History {
    turn: turn::History,
    clip_through: clip_through::History,
    zigzag: zigzag::History,
    jitter: jitter::History,
    stuck: stuck::History,
    detour: detour::History,
}

impl Checker {
    /// After an error the checker is of no more use.
    pub fn check(&mut self, config: &CheckConfig, frame: &Frame, results: &mut CheckResults) -> Result<(), BadFrame> {
        self.scene.advance(&config.world_index, frame)?;
        self.scene.carry(&mut self.histories);
        if self.scene.origins.is_some() {
            self.episodes.retain(|id| self.scene.track(id).is_some_and(|track| !track.is_new));
        }
        let before = SLOW_INVARIANTS.map(|invariant| results.tally(invariant).exercised);
        self.check_bodies(config, results);
        let age = frame.tick - self.scene.oldest_tick;
        for (invariant, before) in SLOW_INVARIANTS.into_iter().zip(before) {
            if age < config.min_ticks[invariant as usize] {
                let tally = results.tally(invariant);
                tally.too_early += tally.exercised - before;
            }
        }
        for (name, margin) in frame.margins.iter().filter(|(name, _)| config.limits.own_is_on(name)) {
            if results.read_own(name, *margin) {
                self.report_margin(config, name, *margin, results);
            }
        }
        Ok(())
    }

    #[inline]
    fn check_bodies(&mut self, config: &CheckConfig, results: &mut CheckResults) {
        let (scene, limits) = (&self.scene, &config.limits);
        results.mobile_bodies += scene.mobile_count as u64;
        let context = &mut CheckContext { config, limits, scene, results, episodes: &mut self.episodes };
        self.spacing.check(context);
        self.intrusion.check(context);
        self.haunting.check(context);
        self.queues.find(context);
        for (index, (track, history)) in scene.tracks.iter().zip(&mut self.histories).enumerate() {
            if track.is_fixed && track.step_length == 0.0 && !track.is_new {
                continue;
            }
            context.results.moves += u64::from(track.step_length > 0.0);
            context.results.movers += u64::from(track.now.goal.is_some() || track.now.state == State::Moving);
            bounds::check(context, track);
            history.clip_through.check(context, track);
            if track.was_forced() {
                context.excuse(Invariant::Teleport, u64::from(track.step_length > 0.0));
            } else if !track.is_new && !teleport::check(context, track) {
                phantom_push::check(context, track);
            }
            let turn = history.turn.next_turn(track);
            history.zigzag.check(context, track, turn);
            history.jitter.check(context, track, turn);
            history.stuck.check(context, index, &self.queues);
            history.detour.check(context, track);
        }
    }

    #[cold]
    fn report_margin(&mut self, config: &CheckConfig, name: &Name, margin: f64, results: &mut CheckResults) {
        let (tick, shown, margin) = (self.scene.tick, Number(margin), margin.max(f64::MIN));
        let follows = self.episodes.note_margin(name, tick);
        if results.is_news(name, "", margin, follows.is_some()) {
            let message = format!("At tick {tick}, the engine's own margin `{name}` is {shown}; the limit is 0.");
            // It names no body, so the one that was last acted on stands for it.
            let site = self.scene.last_acted_on().map(|track| config.site(track.kind, track.now.at));
            results.violations.push(Violation { margin, follows, site, ..Violation::new(name, "", tick, message) });
        }
    }
}
