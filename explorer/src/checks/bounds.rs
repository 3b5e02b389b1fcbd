//! `bounds`: a centre is outside the world.

use super::{CheckContext, Invariant::Bounds};
use crate::frames::Track;
use crate::scenario::number::Number;

#[inline]
pub(super) fn check(context: &mut CheckContext, track: &Track) {
    let inside = context.config.world().bounds.depth(track.now.at);
    if inside < track.now.radius && context.limits.is_on(Bounds) {
        let allowed = context.limits.bounds_depth + context.limits.tolerance;
        // Standing on the edge is common and right, so only what lies past it is a near miss.
        let margin = if inside >= 0.0 { 0.5 + 0.5 * inside / track.now.radius } else { 0.5 + 0.5 * inside / allowed };
        if context.record_margin(Bounds, margin.max(-1e6)) {
            let (outside, allowed) = (Number(-inside), Number(allowed));
            let detail = format_args!("is {outside} outside the bounds; the limit is {allowed}");
            context.report(Bounds, "", &[track], margin.max(-1e6), detail);
        }
    }
}
