//! `teleport`: a step is far longer than the body can walk.

use super::{CheckContext, Invariant::Teleport};
use crate::frames::Track;
use crate::scenario::number::Number;

/// Says whether the step was one.
#[inline]
pub(super) fn check(context: &mut CheckContext, track: &Track) -> bool {
    let limit = track.top_speed() + context.limits.teleport_radii * track.now.radius + context.limits.tolerance;
    if track.step_length == 0.0 || !context.limits.is_on(Teleport) {
        return false;
    }
    let margin = 1.0 - track.step_length / limit;
    let is_broken = context.read(Teleport, margin);
    if is_broken {
        let cause = match track.was {
            was if context.config.world_index.terrain(was.layer).room(was.at, 0.0) < 0.0 => "out of a solid",
            was if was.has_fixed_neighbour || track.now.has_fixed_neighbour => "beside a fixed body",
            was if was.mobile_neighbours > 0 => "in a crowd",
            _ => "alone",
        };
        let (step_length, from, limit) = (Number(track.step_length), track.was.at, Number(limit));
        let detail = format_args!("has jumped {step_length} from {from} in one tick, {cause}; the limit is {limit}");
        context.report(Teleport, cause, &[track], margin, detail);
    }
    is_broken
}
