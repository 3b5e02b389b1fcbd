//! `detour`: a body that walks alone goes much further than it needs to.
//!
//! What it has walked, plus the least that it still must, is held to an upper bound on the shortest path from where it
//! set off. The bound keeps well clear of everything, so it holds whatever clearance the engine gives obstacles.

use super::pathfinder::{Clearance, Pathfinder};
use super::results::SAFE_MARGIN;
use super::{CheckContext, Invariant::Detour, Onset};
use crate::engine::State;
use crate::frames::{LayerId, Path, Track};
use crate::math::Vec2;
use crate::math::Vec3;
use crate::scenario::number::Number;

/// The upper bound keeps its clearance on the rest of the path too, which is no waste of the body's. That is taken off
/// the bound, up to this share of the limit.
const CLEARANCE_SHARE: f64 = 0.5;

#[derive(Clone, Default)]
pub(super) struct History(Option<Segment>);

/// An undisturbed walk toward one goal.
#[derive(Clone, Copy)]
struct Segment {
    goal: Vec2,
    from: Vec2,
    from_height: f64,
    since: u32,
    /// The upper bound on its own layer, once that has been needed.
    bound: Option<f64>,
    walked: f64,
    /// No detour can show until it has walked this far.
    next_check: f64,
    /// At the last two checks, the latest last.
    margins: [f64; 2],
}

impl History {
    #[inline]
    pub fn check(&mut self, context: &mut CheckContext, track: &Track) {
        let walks_alone = track.now.state == State::Moving && track.now.mobile_neighbours == 0;
        let Some(goal) = track.now.goal.filter(|_| walks_alone && context.limits.is_on(Detour)) else {
            self.0 = None;
            return;
        };
        let is_undisturbed =
            !context.scene.had_event && !context.scene.fixed_changed && track.was.layer == track.now.layer;
        match &mut self.0 {
            Some(segment) if is_undisturbed && context.is_steady(track, Some(segment.goal)) => {
                segment.walked += track.step_length;
                context.results.note_falling(segment.margins[1] < segment.margins[0].min(SAFE_MARGIN));
                if segment.walked > segment.next_check && !segment.check(context, track) {
                    self.0 = None;
                }
            }
            _ => {
                let (from, since, next_check) = (track.now.at, context.scene.tick, track.now.radius);
                self.0 = Some(Segment {
                    goal,
                    from,
                    from_height: track.now.height,
                    since,
                    bound: None,
                    walked: 0.0,
                    next_check,
                    margins: [1.0; 2],
                });
            }
        }
    }
}

impl Segment {
    /// Says whether the margin is broken.
    fn record(&mut self, context: &mut CheckContext, margin: f64) -> bool {
        self.margins = [self.margins[1], margin];
        context.record_margin(Detour, margin)
    }

    /// Says whether the segment goes on.
    fn check(&mut self, context: &mut CheckContext, track: &Track) -> bool {
        let (radius, limits, world) = (track.now.radius, context.limits, context.config.world());
        let base = limits.detour_radii * radius + limits.tolerance + world.kinds[track.kind].turning_distance();
        let (walked, forgiven) = (self.walked, limits.detour_share * self.walked);
        let straight = |from: Vec2| world.between(from, self.goal).length();
        let off_line = walked + straight(track.now.at) - straight(self.from);
        // A step adds at most twice its length to the excess.
        let after = |slack: f64| walked + (slack / 2.0).max(radius / 4.0);
        if off_line < base / 2.0 {
            self.next_check = after(base - off_line).min(walked + base / 4.0);
            // Leaving the straight line may be right, so it lowers the margin less than a measured excess does.
            self.record(context, 1.0 - 0.4 * (off_line - forgiven).max(0.0) / base);
            return true;
        }
        let excess = match self.excess(context, track, [base, base + forgiven]) {
            Ok(excess) => excess,
            Err(Path::GivenUp) => {
                context.give_up(Detour);
                return false;
            }
            Err(_) => {
                context.excuse(Detour, 1);
                return false;
            }
        };
        let margin = 1.0 - (excess - forgiven).max(0.0) / base;
        self.next_check = after(base + forgiven - excess);
        if self.record(context, margin) {
            let (from, goal, [walked, excess, limit]) = (
                track.point_at(&context.config.world_index, self.from.at_height(self.from_height)),
                context.goal_point(track, self.goal),
                [walked, excess, base + forgiven].map(Number),
            );
            let detail = format_args!(
                "has walked {walked} from {from} toward {goal}, and wasted {excess}; the limit is {limit}"
            );
            context.report_since(Onset { tick: self.since, at: self.from }, (Detour, ""), &[track], margin, detail);
            context.annotate_goal(Detour, track, (self.from.at_height(self.from_height), self.goal), "a shorter way");
        }
        margin >= 0.0
    }

    /// The least that it has wasted. Past `limit`, it allows for what the frames do not say: the goal may have drifted
    /// round a corner, and the body may be able to jump or swim over the solids that stop only some layers.
    fn excess(&mut self, context: &CheckContext, track: &Track, [base, limit]: [f64; 2]) -> Result<f64, Path> {
        let (own, walked, from) = (track.now.layer, self.walked, self.from.at_height(self.from_height));
        let bound = self.bound.map_or_else(|| upper_bound(context, track, own, (from, self.goal)), Ok)?;
        self.bound = Some(bound);
        let with = |layer, goal, bound: Option<f64>| -> Result<f64, Path> {
            let bound = bound.map_or_else(|| upper_bound(context, track, layer, (from, goal)), Ok)?;
            let (least, allowance) = (lower_bound(context, track, layer, goal)?, CLEARANCE_SHARE * base);
            if walked + least + allowance - bound < base / 2.0 {
                return Ok(walked + least - bound);
            }
            let wide = upper_bound(context, track, layer, (track.now.centre(), goal)).unwrap_or(least);
            Ok(walked + wide.clamp(least, least + allowance) - bound)
        };
        let mut excess = with(own, self.goal, Some(bound))?;
        if let Some(goal) = track.now.goal.filter(|&goal| goal != self.goal && excess > limit) {
            excess = excess.min(with(own, goal, None)?);
        }
        let jumping = if excess > limit { with(LayerId::OTHER, self.goal, None)? } else { excess };
        Ok(if jumping < base / 2.0 { jumping } else { excess })
    }
}

/// Those that were found. An error if there are none, or one is in doubt.
fn found(paths: Vec<Path>) -> Result<impl Iterator<Item = Path>, Path> {
    match paths.iter().all(|path| *path == Path::None) {
        true => Err(Path::None),
        false if paths.contains(&Path::GivenUp) => Err(Path::GivenUp),
        false => Ok(paths.into_iter()),
    }
}

fn lower_bound(context: &CheckContext, track: &Track, layer: LayerId, goal: Vec2) -> Result<f64, Path> {
    if context.config.world_index.axes.has_height() {
        // A jump or a narrow way may be shorter than any path that is sure.
        return Ok(track.now.at.distance(goal));
    }
    let paths = Pathfinder::for_body(context, track, layer, Clearance::TIGHT).lengths(track.now.centre(), goal);
    Ok(found(paths)?.filter_map(Path::least).fold(f64::INFINITY, f64::min))
}

/// With the widest clearance that leaves a path at all.
fn upper_bound(context: &CheckContext, track: &Track, layer: LayerId, (from, goal): (Vec3, Vec2)) -> Result<f64, Path> {
    let (world_index, slack) = (&context.config.world_index, context.limits.tolerance);
    // In a jump, it may go round what stands where it will land. Only a body whose centre is the goal is surely its target.
    let is_obstacle = |other: &Track| {
        [track.now.layer, world_index.kinds[track.kind].layer].contains(&other.now.layer)
            && world_index.world.between(other.now.at, goal).length() > slack
    };
    let with = |clearance| {
        let paths = Pathfinder::new(context, track, (layer, clearance), is_obstacle).lengths(from, goal);
        // The first is between the nearest sides, which a bound must not leave out.
        let paths = if paths.first() == Some(&Path::None) { Err(Path::None) } else { found(paths) };
        paths.map(|paths| paths.filter_map(Path::length).fold(0.0, f64::max))
    };
    let mut results = Clearance::GENEROUS.into_iter().map(with);
    let widest = results.find(|result| *result != Err(Path::None)).unwrap_or(Err(Path::None))?;
    // Deep in a wedge, the nearest place with much clearance may lie beyond the gap that is shut.
    Ok(results.next_back().and_then(Result::ok).map_or(widest, |narrowest| widest.max(narrowest)))
}
