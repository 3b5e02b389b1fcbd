//! `bounds`: a centre is outside the world.

use super::{Hearing, Invariant::Bounds};
use crate::frames::Track;
use crate::scenario::number::Number;

#[inline]
pub(super) fn check(hearing: &mut Hearing, track: &Track) {
    let inside = hearing.rules.world().bounds.depth(track.now.at);
    if inside < track.now.radius && hearing.limits.is_on(Bounds) {
        let allowed = hearing.limits.bounds_depth + hearing.limits.tolerance;
        // Standing on the edge is common and right, so only what lies past it is a near miss.
        let margin = if inside >= 0.0 { 0.5 + 0.5 * inside / track.now.radius } else { 0.5 + 0.5 * inside / allowed };
        if hearing.read(Bounds, margin.max(-1e6)) {
            let (outside, allowed) = (Number(-inside), Number(allowed));
            let deed = format_args!("is {outside} outside the bounds; the limit is {allowed}");
            hearing.blame(Bounds, "", &[track], margin.max(-1e6), deed);
        }
    }
}
