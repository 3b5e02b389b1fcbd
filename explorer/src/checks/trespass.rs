//! `trespass`: a body gets into a region that it never should.

use super::{CheckContext, Invariant::Trespass};
use crate::engine::Expectation;
use crate::frames::Track;

/// A body is a near miss from this many radii away.
const NEAR_RADII: f64 = 8.0;

#[derive(Clone, Default)]
pub(super) struct History {
    /// The scenario put it or threw it where a player might not get, so where it goes says nothing of the level.
    is_displaced: bool,
}

impl History {
    pub fn check(&mut self, context: &mut CheckContext, track: &Track) {
        let (world, radius) = (context.config.world(), track.now.radius);
        let is_in_spawn_area =
            || world.spawn_areas_of(track.team).any(|area| area.grown(radius + track.now.speed).contains(track.now.at));
        self.is_displaced |= track.push_length > 0.0 || track.is_new && track.was_spawned && !is_in_spawn_area();
        for (name, region) in world.regions.iter().filter(|(_, region)| region.expect == Expectation::Never) {
            let (outside, inside) =
                (region.rect.nearest(track.now.at).distance(track.now.at), region.rect.depth(track.now.at));
            let margin =
                if inside > context.limits.tolerance { -1.0 } else { (outside / (NEAR_RADII * radius)).min(1.0) };
            if self.is_displaced {
                context.excuse(Trespass, 1);
            } else if context.record_margin(Trespass, margin) {
                context.report(
                    Trespass,
                    name,
                    &[track],
                    margin,
                    format_args!("is in `{name}`, where no body should ever be"),
                );
            }
        }
    }
}
