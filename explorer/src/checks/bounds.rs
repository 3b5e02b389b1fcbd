//! `bounds`: a centre is outside the world.

use super::{CheckContext, Invariant::Bounds};
use crate::frames::{Footing, Track};
use crate::scenario::number::Number;

#[inline]
pub(super) fn check(context: &mut CheckContext, track: &Track) {
    let world_index = &context.config.world_index;
    let mut inside = world_index.bounds.depth(track.now.at);
    if world_index.axes.has_height() {
        let ([bottom, top], height) = (world_index.heights, track.now.height);
        // One that is falling, or will be after its jump, is left to `fell`.
        let may_fall = track.rise < 0.0 || world_index.world.kinds[track.kind].jump.is_some();
        let is_left = track.now.footing == Footing::Air && may_fall;
        inside = if is_left { top - height } else { inside.min(top - height).min(height - bottom) };
    }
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
