//! `clip-through` in a world with height. The rules are those of the plane, and only the queries differ.

use parry3d_f64::bounding_volume::BoundingVolume;

use super::clip_through::{self, check_sunk, report_crossing};
use super::{CheckContext, Invariant::ClipThrough};
use crate::frames::{Collider, Level, Track};
use crate::math::{Vec2, Vec3};

/// A way round is looked for in this many directions.
const DETOURS: u32 = 8;

#[derive(Clone, Default)]
pub(super) struct History {
    /// Its last centre that was clear of every face. One that lies on a face is on neither side.
    last_clear: Option<Vec3>,
    /// The height of its feet as it began to fall.
    peak: f64,
    /// In this fall, its feet have come down through a one-way solid.
    has_feet_through: bool,
}

impl clip_through::History {
    pub(super) fn check_in_level(&mut self, context: &mut CheckContext, track: &Track, level: &Level) {
        if track.is_fixed || !context.limits.is_on(ClipThrough) {
            return;
        }
        let failures = context.results.tally(ClipThrough).failures;
        context.record_margin(ClipThrough, 1.0);
        self.level.check_one_way(context, track, level);
        if track.is_new || track.now != track.was || self.ticks_inside + self.ticks_sunk > 0 {
            self.check_solids(context, track, level);
        }
        self.has_broken |= context.results.tally(ClipThrough).failures > failures;
    }

    fn check_solids(&mut self, context: &mut CheckContext, track: &Track, level: &Level) {
        let (world_index, limits) = (&context.config.world_index, context.limits);
        let (kind, body) = (&world_index.kinds[track.kind], track.collider(world_index, track.now.at));
        let (allowed, sink) = (
            limits.clip_depth + limits.tolerance + 1e-9 * kind.radius,
            limits.clip_sink * track.now.radius + limits.clip_depth,
        );
        // An engine may float a body over stairs, with its feet in them by up to a step.
        let core = body
            .shrunk(sink)
            .filter(|_| kind.has_shape)
            .map(|core| core.with_raised_bottom((kind.profile.step - sink).max(0.0)));
        let mut area = core.unwrap_or(Collider { half: Vec3::splat(allowed), ..body }).aabb();
        area.take_point(track.was.centre());
        let (area, is_undisturbed) = (area.loosened(allowed), !track.is_new && track.was.layer == track.now.layer);
        if is_undisturbed
            && self.ticks_inside == 0
            && level.solid_faces_in(&area).next().is_none()
            && self.level.last_clear == Some(track.was.centre())
        {
            self.level.last_clear = Some(body.centre);
            self.ticks_sunk = 0;
            return;
        }
        let depth = level.depth_inside(body.centre);
        if depth > allowed {
            self.level.last_clear = None;
            return self.check_inside(context, track, depth, allowed);
        }
        self.ticks_inside = 0;
        if !level.has_face_within(body.centre, allowed)
            && let Some(from) = self.level.last_clear.replace(body.centre).filter(|_| is_undisturbed)
        {
            check_crossing(context, track, level, from);
        }
        if let Some(core) = core {
            let gaps = level.solid_faces_in(&area).filter_map(|face| core.gap_to_triangle(&face.triangle, 0.0));
            let depth = gaps.reduce(f64::min).map_or(0.0, |gap| sink - gap);
            check_sunk(context, &[track], depth, &mut self.ticks_sunk);
        }
    }
}

impl History {
    /// A body may jump part of the way through such a solid and drop back, or enter it from the side as it falls.
    /// So its feet must have come down through it first.
    fn check_one_way(&mut self, context: &mut CheckContext, track: &Track, level: &Level) {
        let feet = track.feet(&context.config.world_index);
        if track.rise >= 0.0 {
            (self.peak, self.has_feet_through) = (feet.z, false);
            return;
        }
        let lift = Vec3::Z * (context.limits.tolerance + 1e-6 * track.now.radius);
        let last_feet = feet + track.was.centre() - track.now.centre();
        self.has_feet_through |= level.cast_one_way(last_feet + lift, feet).is_some();
        if self.has_feet_through
            && let Some(share) = level.cast_one_way(track.was.centre(), track.now.centre())
            && self.peak >= track.was.height + share * track.rise - context.limits.tolerance
        {
            context.results.record_margins(ClipThrough, 0, -1.0);
            let from = context.last_point(track);
            let detail = format_args!("has dropped through a one-way solid from {from}");
            context.report(ClipThrough, "through a one-way solid", &[track], -1.0, detail);
        }
    }
}

fn check_crossing(context: &mut CheckContext, track: &Track, level: &Level, from: Vec3) {
    let (to, limits) = (track.now.centre(), context.limits);
    let (length, step_length) = (from.distance(to), track.step_length.hypot(track.rise));
    if level.cast(from, to).is_none() {
        return;
    } else if length > step_length + 2.0 * (track.now.radius + limits.clip_depth) {
        // It has slid along a face for some way, and the line from where it began says nothing.
        return context.give_up(ClipThrough);
    }
    let limit = (track.top_speed() + track.now.radius).max(limits.clip_way_round * length);
    let (widest, (across, over)) =
        ((limit * limit - length * length).max(0.0).sqrt() / 2.0, ((to - from) / length).any_orthonormal_pair());
    let has_way_round = itertools::iproduct!(0..DETOURS, [0.25, 0.6, 1.0]).any(|(turn, share)| {
        let way = Vec2::heading(f64::from(turn) / f64::from(DETOURS)) * (share * widest);
        let corner = from.midpoint(to) + across * way.x + over * way.y;
        level.cast(from, corner).is_none() && level.cast(corner, to).is_none()
    });
    if context.results.record_margins(ClipThrough, 0, if has_way_round { 0.25 } else { -1.0 }) {
        report_crossing(context, track, limit);
    }
}
