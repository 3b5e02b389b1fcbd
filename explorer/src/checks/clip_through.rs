//! `clip-through`, of solids: a centre is inside one, a step crosses one, or a shape stays sunk in one.

use super::{CheckContext, Invariant::ClipThrough, Onset, count_margin, level_clip};
use crate::frames::{FreeSpace, Path, Projection, Terrain, Track};
use crate::scenario::number::Number;

#[derive(Clone, Default)]
pub(super) struct History {
    /// It is at least this far from being near any solid, so it need not be checked until it has walked that far.
    free_distance: f64,
    /// The nearest, when it was last checked.
    surface: Option<Projection>,
    pub(super) ticks_inside: u32,
    pub(super) ticks_sunk: u32,
    pub(super) level: level_clip::History,
    /// It has gone into or through a solid of a level.
    pub has_broken: bool,
}

impl History {
    #[inline]
    pub fn check(&mut self, context: &mut CheckContext, track: &Track) {
        if let Some(level) = context.config.world_index.level(track.now.layer) {
            return self.check_in_level(context, track, level);
        }
        self.free_distance -= track.step_length;
        let has_changed = track.was.layer != track.now.layer || track.was.radius != track.now.radius;
        // A fixed body that is part of a wall, as a door or a turret is, went through nothing.
        if (self.free_distance <= 0.0 || has_changed) && !track.is_fixed && context.limits.is_on(ClipThrough) {
            self.check_nearby(context, track);
        }
    }

    fn check_nearby(&mut self, context: &mut CheckContext, track: &Track) {
        let (world_index, radius) = (&context.config.world_index, track.now.radius);
        let (terrain, kind) = (world_index.terrain(track.now.layer), &world_index.kinds[track.kind]);
        let Some(surface) = self.surface.filter(|_| track.now == track.was).or_else(|| terrain.project(track.now.at))
        else {
            self.free_distance = f64::MAX;
            return;
        };
        let distance = surface.distance;
        self.surface = Some(surface);
        let reach = radius * kind.outer_ratio;
        self.free_distance = distance - if kind.has_shape { reach } else { 0.0 };
        if distance > reach.max(track.step_length) {
            self.ticks_inside = 0;
            self.ticks_sunk = 0;
            return;
        }
        let allowed = context.limits.clip_depth + context.limits.tolerance + 1e-9 * radius;
        if -distance > allowed {
            return self.check_inside(context, track, -distance, allowed);
        }
        self.ticks_inside = 0;
        let ratio = if distance < 0.0 { distance / allowed } else { distance / radius };
        context.record_margin(ClipThrough, 0.5 + 0.5 * ratio.clamp(-1.0, 1.0));
        if track.step_length > distance.max(0.0) && track.was.layer == track.now.layer {
            check_crossing(context, track, terrain, surface);
        }
        if kind.has_shape {
            let depth = track.collider(world_index, track.now.at).depth_in_terrain(terrain);
            check_sunk(context, &[track], depth, &mut self.ticks_sunk);
        }
    }

    #[cold]
    pub(super) fn check_inside(&mut self, context: &mut CheckContext, track: &Track, depth: f64, allowed: f64) {
        let (ticks, longest) = (f64::from(self.ticks_inside + 1), context.limits.clip_ticks);
        self.ticks_inside += 1;
        if ticks <= longest {
            context.record_margin(ClipThrough, 0.5 * (1.0 - ticks / longest));
            return;
        }
        let margin = -depth / track.now.radius;
        context.record_margin(ClipThrough, margin);
        let cause = if track.is_new || track.is_ghost() { "placed in a solid" } else { "inside a solid" };
        let duration = if longest > 0.0 { format!(" for more than {longest} ticks") } else { String::new() };
        let detail = format_args!("is {} deep in a solid; the limit is {}{duration}", Number(depth), Number(allowed));
        context.report(ClipThrough, cause, &[track], margin, detail);
    }
}

/// Physics engines let shapes sink a little, and for a moment. The first of `bodies` is `depth` deep in the second, or
/// else in a solid, and `ticks` counts how long that has been too deep.
pub(super) fn check_sunk(context: &mut CheckContext, bodies: &[&Track], depth: f64, ticks: &mut u32) {
    let limits = context.limits;
    let allowed = limits.clip_sink * bodies[0].now.radius + limits.clip_depth;
    *ticks = if depth > allowed { *ticks + 1 } else { 0 };
    let margin = if depth > allowed {
        0.5 * count_margin((*ticks).into(), limits.clip_sink_ticks.max(limits.clip_ticks))
    } else {
        1.0 - 0.5 * (depth / allowed).max(0.0)
    };
    if context.results.record_margins(ClipThrough, 0, margin) {
        let label = |other: &&Track| other.label(&context.config.world_index);
        let (cause, other) =
            bodies.get(1).map_or(("sunk in a solid", "a solid".into()), |other| ("sunk in a fixed body", label(other)));
        let (margin, [depth, allowed]) = (1.0 - depth / allowed.max(depth * 1e-3), [depth, allowed].map(Number));
        let onset = Onset { tick: context.scene.tick.saturating_sub(*ticks), at: bodies[0].was.at };
        let detail =
            format_args!("is sunk {depth} into {other}, and has been over the limit of {allowed} for {ticks} ticks");
        context.report_since(onset, (ClipThrough, cause), bodies, margin, detail);
    }
}

fn check_crossing(context: &mut CheckContext, track: &Track, terrain: &Terrain, surface: Projection) {
    let (from, to, limits) = (track.now.at - track.step, track.now.at, context.limits);
    let (gap, world) = (1e-6 * track.now.radius, context.config.world());
    let has_edges = limits.is_on(super::Invariant::Bounds) && !world.wrap;
    let area =
        has_edges.then(|| context.config.world_index.bounds.grown(limits.tolerance + limits.bounds_depth + 4.0 * gap));
    let space = FreeSpace { terrain, bodies: &[], gap, area };
    // Most such steps run along a wall or up to it, and are clear just off its surface.
    let off = surface.normal * (4.0 * gap - surface.distance.min(0.0));
    if area.is_none_or(|area| area.contains(to + off))
        && space.is_clear(to + off, from + off)
        && (surface.distance > 0.0 || space.is_free(to + off))
    {
        return;
    }
    // An end that is just inside a solid stands for the free ground on each side of it.
    let farthest = 1.5 * limits.tolerance + limits.clip_depth + 256.0 * gap;
    let [starts, ends] = [from, to].map(|end| space.free_points(end, farthest));
    if itertools::iproduct!(&starts, &ends).any(|(&from, &to)| space.is_clear(from, to)) {
        return;
    }
    let limit = (track.top_speed() + track.now.radius).max(limits.clip_way_round * track.step_length);
    let Some((&from, &to)) = starts.first().zip(ends.first()) else { return context.give_up(ClipThrough) };
    let margin = match space.shortest(from, to, limit + 3.0 * limits.tolerance + 512.0 * gap) {
        Path::Found { length, .. } => (0.5 * (limit - length) / (limit - track.step_length).max(gap)).clamp(0.0, 0.5),
        Path::None => -1.0,
        Path::GivenUp => return context.give_up(ClipThrough),
    };
    if context.record_margin(ClipThrough, margin) {
        report_crossing(context, track, limit);
    }
}

pub(super) fn report_crossing(context: &mut CheckContext, track: &Track, limit: f64) {
    let (from, limit) = (context.last_point(track), Number(limit));
    let detail = format_args!("has stepped across a solid from {from}; the way round is over the limit of {limit}");
    context.report(ClipThrough, "across a solid", &[track], -1.0, detail);
}
