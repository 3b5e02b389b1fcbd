//! `clip-through`, of solids: a centre is inside one, or a step crosses one.

use super::{CheckContext, Invariant::ClipThrough};
use crate::frames::{FreeSpace, PathLength, Terrain, Track};
use crate::scenario::Point;
use crate::scenario::number::Number;

/// How far a body looks for solids, in radii. It need not look again until it has walked that far.
const LOOK_RADII: f64 = 8.0;

#[derive(Clone, Default)]
pub(super) struct History {
    /// It is at least this far from every solid.
    room: f64,
    ticks_inside: u32,
}

impl History {
    #[inline]
    pub fn check(&mut self, context: &mut CheckContext, track: &Track) {
        self.room -= track.step_length;
        if (self.room <= 0.0 || track.was.layer != track.now.layer) && context.limits.is_on(ClipThrough) {
            self.look(context, track);
        }
    }

    fn look(&mut self, context: &mut CheckContext, track: &Track) {
        let (terrain, radius) = (context.config.world_index.terrain(track.now.layer), track.now.radius);
        self.room = terrain.room(track.now.at, LOOK_RADII * radius);
        // A fixed body that is part of a wall, as a door or a turret is, went through nothing.
        if self.room > radius.max(track.step_length) || track.is_fixed {
            self.ticks_inside = 0;
            return;
        }
        let allowed = context.limits.clip_depth + context.limits.tolerance;
        if self.room <= allowed * 1e-6 && terrain.is_deeper(track.now.at, allowed) {
            return self.check_inside(context, track, terrain, allowed);
        }
        self.ticks_inside = 0;
        let share = if self.room < 0.0 { self.room / allowed } else { self.room / radius };
        context.read(ClipThrough, 0.5 + 0.5 * share.clamp(-1.0, 1.0));
        if track.step_length > self.room.max(0.0) && track.was.layer == track.now.layer {
            check_crossing(context, track, terrain);
        }
    }

    #[cold]
    fn check_inside(&mut self, context: &mut CheckContext, track: &Track, terrain: &Terrain, allowed: f64) {
        let (ticks, longest) = (f64::from(self.ticks_inside + 1), context.limits.clip_ticks);
        self.ticks_inside += 1;
        if ticks <= longest {
            context.read(ClipThrough, 0.5 * (1.0 - ticks / longest));
            return;
        }
        let deeper = std::iter::successors(Some((-self.room).max(allowed).max(1e-6 * track.now.radius)), |depth| {
            Some(depth * 1.1)
        });
        let known = deeper.clone().take(200).take_while(|&depth| terrain.is_deeper(track.now.at, depth)).last();
        let depth = known.unwrap_or((-self.room).max(allowed));
        let margin = -depth / track.now.radius - f64::MIN_POSITIVE;
        context.read(ClipThrough, margin);
        let cause = if track.is_new || track.is_ghost() { "placed in a solid" } else { "inside a solid" };
        let duration = if longest > 0.0 { format!(" for more than {longest} ticks") } else { String::new() };
        let detail = format_args!("is {} deep in a solid; the limit is {}{duration}", Number(depth), Number(allowed));
        context.report(ClipThrough, cause, &[track], margin, detail);
    }
}

fn check_crossing(context: &mut CheckContext, track: &Track, terrain: &Terrain) {
    let (from, to, slack) = (track.now.at - track.step, track.now.at, context.limits.tolerance);
    let gap = 1e-6 * track.now.radius;
    let area = context.walkable_area(-slack - 4.0 * gap - context.limits.bounds_depth);
    let walk = FreeSpace { terrain, discs: &[], gap, area };
    let farthest = 1.5 * slack + 256.0 * gap;
    // An end that is just inside a solid stands for the free ground on each side of it.
    let ends = |end: Point| walk.free_points(end, farthest).take(24);
    // Most such steps slide along a wall, and are clear just to one side.
    let aside = track.step.left() * (farthest / 64.0 / track.step_length);
    let slides = [aside, -aside].into_iter().any(|by| walk.stands(from + by) && walk.is_clear(from + by, to + by));
    if slides || ends(from).any(|from| ends(to).any(|to| walk.is_clear(from, to))) {
        return;
    }
    let limit = (track.top_speed() + track.now.radius).max(context.limits.clip_way_round * track.step_length);
    let Some((from, to)) = ends(from).next().zip(ends(to).next()) else { return context.give_up(ClipThrough) };
    let margin = match walk.shortest(from, to, limit + 2.0 * farthest) {
        PathLength::Length(length) => (0.5 * (limit - length) / (limit - track.step_length).max(gap)).clamp(0.0, 0.5),
        PathLength::None => -1.0,
        PathLength::Unknown => return context.give_up(ClipThrough),
    };
    if context.read(ClipThrough, margin) {
        let (from, limit) = (track.was.at, Number(limit));
        let detail = format_args!("has stepped across a solid from {from}; the way round is over the limit of {limit}");
        context.report(ClipThrough, "across a solid", &[track], margin, detail);
    }
}
