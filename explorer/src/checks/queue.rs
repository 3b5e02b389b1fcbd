//! Tells a queue from a deadlock. A body waits its turn if what is in its way is waiting too, or is moving on.

use super::context::CheckContext;
use crate::frames::Pair;
use crate::math::Vec2;

/// A body is in another's way if it is nearer than this many contact distances to the line that the other would walk.
const LANE_WIDTH: f64 = 1.0;

/// What a queue needs to know of each track.
pub(super) struct Member {
    /// It is trying to move, and has long made no progress.
    pub is_stalled: bool,
    /// The unit vector that it would set off in. Zero if that is not known.
    pub heading: Vec2,
    /// Another that it may as rightly set off in, or zero.
    pub narrow_heading: Vec2,
}

/// Each body of `pair` that the other is in the way of, with that other.
fn blocked(context: &CheckContext, members: &[Member], pair: &Pair) -> impl Iterator<Item = [usize; 2]> {
    let ([a, b], limits) = (pair.bodies.map(|index| index as usize), context.limits);
    [[a, b], [b, a]].into_iter().filter(move |&[own, other]| {
        let (&Member { heading, narrow_heading, .. }, [own, other]) =
            (&members[own], [own, other].map(|index| &context.scene.tracks[index]));
        let (line, ratio) = (context.config.world().between(own.now.at, other.now.at), pair.ratio_squared.sqrt());
        let is_near = ratio < limits.stuck_chain || line.length() < limits.avoidance;
        let is_in_lane = |way: Vec2| line.dot(way) > 0.0 && line.unit().cross(way).abs() * ratio < LANE_WIDTH;
        let is_ahead = [heading, narrow_heading, own.steered].into_iter().any(is_in_lane);
        // The path already goes round the fixed bodies, but a door may open.
        let may_move = other.now.speed > 0.0 || !other.is_fixed;
        is_near && may_move && (is_ahead || heading == Vec2::ZERO || other.is_fixed)
    })
}

/// By track, whether it has a good reason not to be moving on.
pub(super) fn waiting(context: &CheckContext, members: &[Member]) -> Vec<bool> {
    let pairs = context.scene.pairs.iter().flat_map(|pair| blocked(context, members, pair));
    let mut by_blocker: Vec<_> = pairs.map(|[own, blocker]| (blocker, own)).collect();
    by_blocker.sort_unstable();
    // A steered body goes only where it is told, so it is right to stay behind any other.
    let is_steered =
        |own: usize| context.scene.tracks[own].now.goal.is_none() && context.scene.tracks[own].steered != Vec2::ZERO;
    let heads = by_blocker.iter().filter(|&&(blocker, own)| !members[blocker].is_stalled || is_steered(own));
    let (mut found, mut waits): (Vec<_>, _) = (heads.map(|&(_, own)| own).collect(), vec![false; members.len()]);
    while let Some(index) = found.pop() {
        if !std::mem::replace(&mut waits[index], true) {
            let behind = &by_blocker[by_blocker.partition_point(|&(blocker, _)| blocker < index)..];
            found.extend(behind.iter().take_while(|&&(blocker, _)| blocker == index).map(|&(_, own)| own));
        }
    }
    waits
}

pub(super) fn nearest_blocker(context: &CheckContext, members: &[Member], index: usize) -> Option<usize> {
    let pairs = context.scene.pairs.iter().filter(|pair| pair.bodies.contains(&(index as u32)));
    let blockers = pairs.flat_map(|pair| blocked(context, members, pair).map(|bodies| (bodies, pair.ratio_squared)));
    blockers.filter(|([own, _], _)| *own == index).min_by(|a, b| a.1.total_cmp(&b.1)).map(|([_, blocker], _)| blocker)
}
