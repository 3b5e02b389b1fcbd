//! `teleport`: a step is far longer than the body can walk.

use super::{Hearing, Invariant::Teleport};
use crate::frames::Track;
use crate::scenario::number::Number;

/// Says whether the step was one.
#[inline]
pub(super) fn check(hearing: &mut Hearing, track: &Track) -> bool {
    let limit = track.top_speed() + hearing.limits.teleport_radii * track.now.radius + hearing.limits.tolerance;
    if track.stride == 0.0 || !hearing.limits.is_on(Teleport) {
        return false;
    }
    let margin = 1.0 - track.stride / limit;
    let is_broken = hearing.read(Teleport, margin);
    if is_broken {
        let cause = match track.was {
            was if hearing.rules.stage.terrain(was.layer).room(was.at, 0.0) < 0.0 => "out of a solid",
            was if was.has_fixed_neighbour || track.now.has_fixed_neighbour => "beside a fixed body",
            was if was.mobile_neighbours > 0 => "in a crowd",
            _ => "alone",
        };
        let (stride, from, limit) = (Number(track.stride), track.was.at, Number(limit));
        let deed = format_args!("has jumped {stride} from {from} in one tick, {cause}; the limit is {limit}");
        hearing.blame(Teleport, cause, &[track], margin, deed);
    }
    is_broken
}
