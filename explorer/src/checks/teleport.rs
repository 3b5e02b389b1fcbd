//! `teleport`: a step is far longer than the body can walk, or than the push that forces it.

use super::{CheckContext, Invariant::Teleport};
use crate::frames::Track;
use crate::scenario::number::Number;

/// The length of the pushes that are still carrying a body.
#[derive(Clone, Default)]
pub(super) struct History(f64);

impl History {
    /// Says whether the step is the body's own, and no teleport. `coasting` is how far inertia may carry it.
    #[inline]
    pub fn check(&mut self, context: &mut CheckContext, track: &Track, coasting: f64) -> bool {
        let (limits, is_forced) = (context.limits, track.was_forced());
        // Another event may start a dash of its own.
        let goes_on = is_forced && (!track.has_event || track.push_length > 0.0);
        self.0 = if goes_on { self.0 } else { 0.0 } + track.push_length;
        if track.step_length == 0.0 || !limits.is_on(Teleport) {
            return !is_forced;
        } else if is_forced && self.0 == 0.0 {
            context.excuse(Teleport, 1);
            return false;
        }
        let carried = if track.now.has_fixed_neighbour { context.scene.longest_driven_step } else { 0.0 };
        let own = track.top_speed().max(coasting) + limits.teleport_radii * track.now.radius + limits.tolerance;
        let limit = own + carried + limits.teleport_pushes * self.0;
        let margin = 1.0 - track.step_length / limit;
        let is_broken = context.record_margin(Teleport, margin);
        if is_broken {
            self.report(context, track, limit, margin);
        }
        !is_broken && !is_forced
    }

    #[cold]
    fn report(&self, context: &mut CheckContext, track: &Track, limit: f64, margin: f64) {
        let (was, now) = (track.was, track.now);
        let cause = match context.config.world_index.terrain(was.layer).distance(was.at, 0.0) {
            _ if self.0 > 0.0 => "after a push",
            distance if distance < 0.0 => "out of a solid",
            _ if was.has_fixed_neighbour || now.has_fixed_neighbour => "beside a fixed body",
            _ if was.mobile_neighbours > 0 || now.mobile_neighbours > 0 || context.left_a_newcomer(track) => {
                "in a crowd"
            }
            _ => "alone",
        };
        let (step_length, from, limit) = (Number(track.step_length), was.at, Number(limit));
        let detail = format_args!("has jumped {step_length} from {from} in one tick, {cause}; the limit is {limit}");
        context.report(Teleport, cause, &[track], margin, detail);
    }
}
