//! `trespass`: a body gets into a region that it never should.

use super::{CheckContext, Figure, Invariant::Trespass};
use crate::engine::Expectation;
use crate::frames::Track;

/// A body is a near miss from this many radii away.
const NEAR_RADII: f64 = 8.0;

pub(super) fn check(context: &mut CheckContext, track: &Track) {
    let (world_index, reach) = (&context.config.world_index, NEAR_RADII * track.now.radius);
    let centre = world_index.axes.to_engine(track.now.centre());
    for (name, region) in world_index.world.regions_that(Expectation::Never) {
        let is_inside = region.depth(centre) > context.limits.tolerance;
        let margin = if is_inside { -1.0 } else { (region.nearest(centre).distance(centre) / reach).min(1.0) };
        if track.is_displaced {
            context.excuse(Trespass, 1);
        } else if context.record_margin(Trespass, margin) {
            context.report(
                Trespass,
                name,
                &[track],
                margin,
                format_args!("is in `{name}`, where no body should ever be"),
            );
            context.annotate(Trespass, track, |_| Some((Figure::Area(region), format!("{name}: out of bounds"))));
        }
    }
}
