//! `launch`: with nothing to force, carry or bear it, a body rises well above its jump and its step.

use super::{CheckContext, Figure, Invariant::Launch, Onset};
use crate::frames::{Footing, Track};
use crate::math::{Vec2, Vec3};
use crate::scenario::number::Number;

#[derive(Clone, Default)]
pub(super) struct History {
    /// When and where its rise began.
    since: u32,
    start: Vec3,
    /// Something threw it, and it may go on rising from that until it stops.
    is_thrown: bool,
    was_level: bool,
}

impl History {
    pub fn check(&mut self, context: &mut CheckContext, track: &Track) {
        let kind = &context.config.world().kinds[track.kind];
        // Solids that the world line leaves out may bear it too.
        let rests = std::mem::replace(&mut self.was_level, track.rise == 0.0) && track.rise == 0.0;
        let is_borne = track.now.footing != Footing::Air || rests;
        let is_driven = track.now.has_fixed_neighbour && context.scene.fixed_changed;
        self.is_thrown =
            track.was_forced() || track.push_length > 0.0 || is_driven || self.is_thrown && track.rise > 0.0;
        if is_borne || track.is_new || track.now.height < self.start.z || self.is_thrown {
            self.since = context.scene.tick;
            self.start = track.now.centre();
        }
        if is_borne || track.rise <= 0.0 || kind.jump.or(kind.step).is_none() || !context.limits.is_on(Launch) {
            return;
        } else if self.is_thrown {
            return context.excuse(Launch, 1);
        }
        let limit =
            context.limits.launch_jumps * (kind.jump.unwrap_or(0.0) + kind.step.unwrap_or(0.0)) + track.now.radius;
        let risen = track.now.height - self.start.z;
        if context.record_margin(Launch, 1.0 - risen / limit) {
            let (margin, from) = (1.0 - risen / limit, track.point_at(&context.config.world_index, self.start));
            let detail = format_args!(
                "has risen {} from {from} with nothing to bear it; the limit is {}",
                Number(risen),
                Number(limit)
            );
            context.report_since(
                Onset { tick: self.since, at: Vec2::of(self.start) },
                (Launch, ""),
                &[track],
                margin,
                detail,
            );
            let highest = Figure::Point(track.now.at.at_height(self.start.z + limit));
            context.annotate(Launch, track, |_| Some((highest, "the most that it may rise")));
        }
    }
}
