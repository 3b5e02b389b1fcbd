//! `fell`: a falling body leaves the bounds.

use super::{CheckContext, Figure, Invariant::Fell, Onset, Site};
use crate::frames::Track;
use crate::math::Vec3;

#[derive(Clone, Default)]
pub(super) struct History {
    /// When it last stood, and its centre then.
    stood: Option<(u32, Vec3)>,
    /// Its centre, had it stood on the last ground that was under it. A jump may begin far from the hole that it ends in.
    last_ground: Vec3,
}

impl History {
    /// One that `has_clipped` through a solid has already been reported for that.
    pub fn check(&mut self, context: &mut CheckContext, track: &Track, has_clipped: bool) {
        if !context.limits.is_on(Fell) {
            return;
        }
        let (world_index, centre) = (&context.config.world_index, track.now.centre());
        if track.is_standing(world_index) || self.stood.is_none() {
            self.last_ground = centre;
            // A round body may slip off an edge so slowly that it seems to stand.
            let is_over_ground = || {
                world_index.level(track.now.layer).is_some_and(|level| {
                    level.face_below(centre, world_index.kinds[track.kind].profile.height).is_some()
                })
            };
            if self.stood.is_none() || track.rise >= 0.0 || is_over_ground() {
                self.stood = Some((context.scene.tick, centre));
            }
        } else if let Some(level) = world_index.level(track.now.layer)
            && let Some((height, _)) = level.face_below(centre, centre.z - world_index.heights[0])
        {
            self.last_ground = centre.with_z(height + world_index.kinds[track.kind].half.z);
        }
        if track.has_fallen_out && (track.is_displaced || has_clipped) {
            context.excuse(Fell, 1);
        } else if !track.is_displaced && context.record_margin(Fell, if track.has_fallen_out { -1.0 } else { 1.0 }) {
            self.report(context, track);
        }
    }

    #[cold]
    fn report(&self, context: &mut CheckContext, track: &Track) {
        let (tick, centre) = self.stood.unwrap_or_default();
        let [stood, last_ground] =
            [centre, self.last_ground].map(|centre| track.point_at(&context.config.world_index, centre));
        let detail = format_args!("has fallen out of the world; it last stood at {stood}, at tick {tick}");
        if let Some(violation) =
            context.report_since(Onset { tick, at: track.now.at }, (Fell, ""), &[track], -1.0, detail)
        {
            violation.at = Some(stood);
            violation.site = violation.site.take().map(|site| Site { at: last_ground, ..site });
        }
        context.annotate(Fell, track, |_| Some((Figure::Point(centre), "it last stood here")));
    }
}
