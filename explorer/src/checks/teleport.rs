//! `teleport`: a step is far longer than the body can walk, or than the push that forces it.

use super::{CheckContext, Figure, Invariant::Teleport};
use crate::frames::{Footing, Track};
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
        if track.step_length == 0.0 && track.rise == 0.0 || !limits.is_on(Teleport) {
            return !is_forced;
        } else if is_forced && self.0 == 0.0 {
            context.excuse(Teleport, 1);
            return false;
        }
        let carried = if track.now.has_fixed_neighbour { context.scene.longest_driven_step } else { 0.0 };
        let own = track.top_speed().max(coasting) + limits.teleport_radii * track.now.radius + limits.tolerance;
        let limit = own + carried + limits.teleport_pushes * self.0;
        let (mut length, mut limit) = (track.step_length, limit);
        if track.rise != 0.0
            && let Some(vertical) = self.vertical_limit(context, track)
            && track.rise.abs() * limit > length * vertical
        {
            length = track.rise.abs();
            limit = vertical;
        }
        let margin = 1.0 - length / limit;
        let is_broken = context.record_margin(Teleport, margin);
        if is_broken {
            self.report(context, track, [length, limit], margin);
        }
        !is_broken && !is_forced
    }

    /// Without a `fall_speed`, only a body that stays on the ground has one.
    fn vertical_limit(&self, context: &CheckContext, track: &Track) -> Option<f64> {
        let (limits, world_index) = (context.limits, &context.config.world_index);
        let is_grounded =
            track.was.footing == Footing::Ground && track.now.footing == Footing::Ground && track.rise > 0.0;
        let kind = &world_index.world.kinds[track.kind];
        let own = kind.fall_speed.or(is_grounded.then_some(kind.jump.unwrap_or(0.0)))?;
        let carried = context
            .scene
            .tracks
            .iter()
            .filter(|other| other.is_fixed && track.now.has_fixed_neighbour)
            .map(|other| other.rise.abs());
        let climb = world_index.kinds[track.kind].profile.climb(track.step_length);
        Some(
            own + climb
                + carried.fold(0.0, f64::max)
                + limits.teleport_radii * track.now.radius
                + limits.teleport_pushes * self.0,
        )
    }

    #[cold]
    fn report(&self, context: &mut CheckContext, track: &Track, [length, limit]: [f64; 2], margin: f64) {
        let (was, now) = (track.was, track.now);
        let cause = match context.config.world_index.distance_to_wall(track, &was, 0.0) {
            _ if self.0 > 0.0 => "after a push",
            distance if distance < 0.0 => "out of a solid",
            _ if was.has_fixed_neighbour || now.has_fixed_neighbour => "beside a fixed body",
            _ if was.mobile_neighbours > 0 || now.mobile_neighbours > 0 || context.left_a_newcomer(track) => {
                "in a crowd"
            }
            _ => "alone",
        };
        let (step_length, from, limit) = (Number(length), context.last_point(track), Number(limit));
        let detail = format_args!("has jumped {step_length} from {from} in one tick, {cause}; the limit is {limit}");
        context.report(Teleport, cause, &[track], margin, detail);
        let reach = (Figure::Circle(was.centre(), limit.0), "the most that one tick allows");
        context.annotate(Teleport, track, |_| Some(reach));
    }
}
