//! Runs every check of one run on each frame in turn.

use super::config::CheckConfig;
use super::context::CheckContext;
use super::episodes::Episodes;
use super::invariant::Invariant;
use super::results::CheckResults;
use super::violation::{MAX_TEXT_CHARS, OWN_LIMIT, Site, Violation};
use super::{
    bounds, clip_through, detour, fell, haunting, intrusion, jitter, launch, pass_through, phantom_push, snag, spacing,
    stuck, teleport, trespass, turn, zigzag,
};
use crate::engine::{Detail, Frame, State};
use crate::frames::{BadFrame, Footing, Scene};
use crate::scenario::Name;
use crate::scenario::number::Number;

/// Those that take some ticks to break.
const SLOW_INVARIANTS: [Invariant; 6] =
    [Invariant::Snag, Invariant::Stacking, Invariant::Overlap, Invariant::Zigzag, Invariant::Jitter, Invariant::Stuck];

/// The checks' running state. A clone goes on from the same frame.
#[derive(Clone, Default)]
pub(crate) struct Checker {
    pub scene: Scene,
    histories: Vec<History>,
    spacing: spacing::History,
    intrusion: intrusion::History,
    haunting: haunting::History,
    pass_through: pass_through::History,
    stuck: stuck::History,
    episodes: Episodes,
}

/// What the checks remember of one body.
#[derive(Clone, Default)]
struct History {
    turn: turn::History,
    clip_through: clip_through::History,
    zigzag: zigzag::History,
    jitter: jitter::History,
    teleport: teleport::History,
    snag: snag::History,
    fell: fell::History,
    launch: launch::History,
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
        if self.scene.mobile_count as f64 > config.limits.crowd_limit {
            self.scene.mark_crowds(config.limits.crowd_limit);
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
        for (name, margin) in frame.margins.iter().filter(|(name, _)| config.limits.is_custom_on(name)) {
            // A margin that is not a number is as broken as can be.
            let margin = margin.max(f64::MIN);
            if results.record_custom(name, margin) {
                self.report_margin(config, (name, frame.details.get(name)), margin, results);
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
        self.pass_through.check(context);
        let has_forbidden_regions = !config.world().regions.is_empty() && config.applies(Invariant::Trespass);
        for (track, history) in scene.tracks.iter().zip(&mut self.histories) {
            if track.is_fixed && (track.step_length == 0.0 && !track.is_new || track.now.speed > 0.0)
                || track.is_finished
            {
                continue;
            }
            context.results.moves += u64::from(track.step_length > 0.0 || track.rise != 0.0);
            // A new body has had no tick in which to move.
            let wants_to_move = track.now.goal.is_some() || track.now.state == State::Moving;
            context.results.movers += u64::from(wants_to_move && !track.is_new);
            bounds::check(context, track);
            history.clip_through.check(context, track);
            let acceleration = config.world_index.kinds[track.kind].acceleration;
            // One that is still trying to move may be using its acceleration to turn, and so need not slow down.
            let braking = if track.now.state == State::Moving && acceleration.is_finite() { 0.0 } else { acceleration };
            let mut coasting = (history.turn.last_step_length() - braking).max(0.0);
            if config.world_index.axes.has_height() && !track.is_fixed {
                history.fell.check(context, track, history.clip_through.has_broken);
                history.launch.check(context, track);
                // Off level ground it need not stop when it is let go, and a slope or an edge turns a fall aside.
                if track.rise != 0.0 || track.was.footing.min(track.now.footing) != Footing::Ground {
                    coasting = history.turn.last_speed().max(track.top_speed()) - track.rise.min(0.0);
                }
            }
            if history.teleport.check(context, track, coasting) && !track.is_new && !config.world().has_only_positions {
                phantom_push::check(context, track, coasting);
            }
            let [turn, turn_with_height] = history.turn.next_turns(track);
            history.zigzag.check(context, track, turn);
            history.jitter.check(context, track, turn_with_height);
            history.snag.check(context, track);
            history.detour.check(context, track);
            if has_forbidden_regions && !track.is_fixed {
                trespass::check(context, track);
            }
        }
        self.stuck.check(context);
    }

    #[cold]
    fn report_margin(
        &mut self,
        config: &CheckConfig,
        (name, detail): (&Name, Option<&Detail>),
        margin: f64,
        results: &mut CheckResults,
    ) {
        let (scene, tick) = (&self.scene, self.scene.tick);
        let named = detail.iter().flat_map(|detail| &detail.bodies).filter_map(|&id| scene.track(id));
        let (first, bodies) = (named.clone().next(), named.map(|track| track.id).collect::<Vec<_>>());
        let follows = self.episodes.note_margin(name, tick);
        if results.should_report(name, "", margin, follows.is_some()) {
            let shown = if margin > -1e300 { Number(margin).to_string() } else { "not a finite number".into() };
            let sentence = detail.map_or("", |detail| detail.message.trim()).chars().take(MAX_TEXT_CHARS);
            let message = format!(
                "At tick {tick}, the engine's own margin `{name}` is {shown}{OWN_LIMIT} {}",
                String::from_iter(sentence)
            );
            let at = detail
                .and_then(|detail| detail.at)
                .filter(|at| at.is_finite())
                .or(first.map(|track| track.point(&config.world_index)));
            // Where it names no body, the one that was last acted on stands for it.
            let site = first.or_else(|| scene.last_acted_on()).map(|track| Site {
                has_company: bodies.len() > 1,
                ..config.site(track.kind, at.unwrap_or(track.point(&config.world_index)))
            });
            let plain = Violation::new(name, "", tick, message.trim_end().into());
            results.violations.push(Violation { margin, follows, site, bodies, at, ..plain });
        }
    }
}
