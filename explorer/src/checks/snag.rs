//! `snag`: a steered body makes little of the motion that its input asks for and the solids allow.

use super::pathfinder::steered_motion;
use super::{CheckContext, Invariant::Snag, Onset, count_margin};
use crate::engine::State;
use crate::frames::{Footing, Track};
use crate::math::Vec2;

/// The ground must be open for this many radii.
const OPEN_RADII: f64 = 2.0;
/// The ground is looked at once in this many ticks.
const LOOK_TICKS: u32 = 8;

#[derive(Clone, Default)]
pub(super) struct History {
    /// How long nothing has disturbed it.
    steady_ticks: u32,
    /// How long it has not followed its input, and how it has moved meanwhile.
    ticks: u32,
    moved: Vec2,
}

impl History {
    #[inline]
    pub fn check(&mut self, context: &mut CheckContext, track: &Track) {
        if track.steered != Vec2::ZERO && context.limits.is_on(Snag) {
            self.check_steered(context, track);
        }
    }

    fn check_steered(&mut self, context: &mut CheckContext, track: &Track) {
        let (limits, speed) = (context.limits, track.now.speed);
        let is_free = track.now.state == State::Moving
            && track.now.goal.is_none()
            && speed > 0.0
            && track.now.footing == Footing::Ground;
        let is_disturbed = track.has_event
            || track.now.mobile_neighbours > 0
            || context.scene.fixed_changed && track.now.has_fixed_neighbour;
        if !is_free || is_disturbed {
            *self = Self::default();
            return;
        }
        self.steady_ticks += 1;
        if f64::from(self.steady_ticks) * speed <= 2.0 * context.config.world().kinds[track.kind].turning_distance() {
            return;
        }
        self.ticks += 1;
        self.moved = self.moved + track.step;
        let (along, restarted) =
            (self.moved.dot(track.steered), Self { steady_ticks: self.steady_ticks, ..Self::default() });
        let is_fast_enough = along >= limits.snag_share * speed * f64::from(self.ticks);
        if is_fast_enough && along >= context.config.snag_cosine * self.moved.length() {
            context.record_margin(Snag, 1.0);
            *self = restarted;
            return;
        }
        let margin = count_margin(self.ticks.into(), limits.snag_ticks);
        if !self.ticks.is_multiple_of(LOOK_TICKS) && margin >= 0.0 {
            return context.results.note_falling(self.ticks > LOOK_TICKS);
        }
        match steered_motion(context, track, OPEN_RADII * track.now.radius) {
            Some(motion) if context.record_margin(Snag, margin) => self.report(context, track, motion, margin),
            Some(_) => return,
            None => {}
        }
        *self = restarted;
    }

    #[cold]
    fn report(&self, context: &mut CheckContext, track: &Track, motion: Vec2, margin: f64) {
        let (ticks, moved, input) = (self.ticks, self.moved, track.steered);
        let (cause, free) = match motion == input {
            true => (context.surroundings(track), "the ground ahead is open"),
            false => ("along a solid", "it could slide along the solid"),
        };
        let onset = Onset { tick: context.scene.tick - ticks, at: track.now.at - moved };
        let [input, moved] = [input, moved].map(|vector| context.config.world_index.axes.level_vector(vector));
        let detail = format_args!(
            "is steered toward {input} and {free}, yet it has moved {moved} in the limit of {ticks} ticks"
        );
        context.report_since(onset, (Snag, cause), &[track], margin, detail);
        context.annotate_motion(Snag, track, motion);
    }
}
