//! `detour`: a body that walks alone goes much further than it needs to.
//!
//! Engines differ in how wide a clearance they give obstacles, so a detour must show for every likely
//! clearance, however a gap that only just fits is read, and from whichever side the body means to reach a
//! goal that it cannot stand on. It must also stray from the straight line, since a body that jumps or
//! swims may rightly ignore a solid. That test is cheap, and comes first.

use std::ops::ControlFlow;

use itertools::{Itertools, iproduct};

use super::pathfinder::{Clearance, GAP_TOLERANCE, Pathfinder};
use super::{CheckContext, Invariant::Detour, Onset};
use crate::engine::State;
use crate::frames::{LayerId, Track};
use crate::scenario::Point;
use crate::scenario::number::Number;

#[derive(Clone, Default)]
pub(super) struct History(Option<Segment>);

/// An undisturbed walk toward one goal.
#[derive(Clone, Copy)]
struct Segment {
    goal: Point,
    from: Point,
    since: u32,
    /// The shortest distance from `from`, once it has been needed.
    shortest: Option<f64>,
    walked: f64,
    /// No detour can show until it has walked this far.
    next_look: f64,
}

/// Beyond the tightest: its centre or its disc stops at solids, or it keeps well clear.
const CLEARANCES: [Clearance; 3] = [
    Clearance { radii: 0.0, share: 1.0, leaps: false },
    Clearance { radii: 1.0, share: 1.0, leaps: false },
    Clearance { radii: 1.1, share: 1.05, leaps: false },
];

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
                if segment.walked > segment.next_look {
                    match segment.look(context, track) {
                        Some(ControlFlow::Continue(())) => return,
                        Some(ControlFlow::Break(())) => {}
                        None => context.give_up(Detour),
                    }
                    self.0 = None;
                }
            }
            _ => {
                self.0 = Some(Segment {
                    goal,
                    from: track.now.at,
                    since: context.scene.tick,
                    shortest: None,
                    walked: 0.0,
                    next_look: track.now.radius,
                })
            }
        }
    }
}

impl Segment {
    /// Breaks at a detour. `None` if the shortest way could not be worked out.
    fn look(&mut self, context: &mut CheckContext, track: &Track) -> Option<ControlFlow<()>> {
        let (at, radius, limits) = (track.now.at, track.now.radius, context.limits);
        let (world, base) = (context.config.world(), limits.detour_radii * radius + limits.tolerance);
        let (walked, forgiven) = (self.walked, limits.detour_share * self.walked);
        let straight = |from: Point| world.between(from, self.goal).length();
        let strayed = walked - (straight(self.from) - straight(at));
        // A step adds at most twice its length to the excess.
        let wait = |slack: f64| walked + (slack / 2.0).max(radius / 4.0);
        if strayed < base / 2.0 {
            self.next_look = wait(base - strayed).min(walked + base / 4.0);
            // Straying may be right, so it must not pass for a nearer miss than a real excess does.
            context.read(Detour, 1.0 - 0.4 * (strayed - forgiven).max(0.0) / base);
            return Some(ControlFlow::Continue(()));
        }
        let tightest = Clearance { radii: 0.0, share: limits.clip_share, leaps: false };
        let tight = Pathfinder::new(context, track, track.now.layer, tightest, Some(self.goal));
        let before = self.shortest.or_else(|| tight.distance(self.from, self.goal))?;
        let now = tight.distance(at, self.goal)?;
        let mut excess = walked - (before - now);
        // In the middle of a jump, it may be going round what stands where it will land.
        for layer in [track.now.layer, context.config.world_index.kinds[track.kind].layer].into_iter().dedup() {
            if excess - forgiven > base {
                excess = self.least_excess(context, track, layer, base + forgiven)?.min(excess);
            }
        }
        if excess - forgiven > base {
            let clearance = Clearance { leaps: true, ..CLEARANCES[0] };
            let leap = Pathfinder::new(context, track, track.now.layer, clearance, Some(self.goal));
            let leaping = |end| Some(walked - (leap.longest_way(self.from, end)? - leap.shortest_way(at, end)?));
            let mut leaps = leap.ends(self.goal).into_iter().filter_map(leaping);
            excess = leaps.find(|&leaping| leaping < base / 2.0).unwrap_or(excess);
        }
        let margin = 1.0 - (excess - forgiven).max(0.0) / base;
        if context.read(Detour, margin) {
            let (from, goal, [walked, excess, limit]) =
                (self.from, self.goal, [walked, excess, base + forgiven].map(Number));
            let detail = format_args!(
                "has walked {walked} from {from} toward {goal}, and wasted {excess}; the limit is {limit}"
            );
            context.report_since(Onset { tick: self.since, at: from }, (Detour, ""), &[track], margin, detail);
            return Some(ControlFlow::Break(()));
        }
        self.shortest = Some(before);
        self.next_look = wait(margin * base);
        if excess < forgiven {
            *self = Self {
                from: at,
                since: context.scene.tick,
                shortest: Some(now),
                walked: 0.0,
                next_look: radius,
                ..*self
            };
        }
        Some(ControlFlow::Continue(()))
    }

    /// The least excess over the likely clearances and the places that the body may be bound for, among the fixed bodies
    /// of `layer`, or the first that is within `limit`. `None` if none of them has a way, or a way is in doubt.
    fn least_excess(&self, context: &CheckContext, track: &Track, layer: LayerId, limit: f64) -> Option<f64> {
        let (at, world, slack) = (track.now.at, context.config.world(), context.limits.tolerance);
        // A fixed body under the goal may be the target itself, or an obstacle. With the goal at its centre, it is the target.
        let offset = |other: &Track| world.between(other.now.at, self.goal).length();
        let under = context.scene.fixed_on(layer).find(|other| offset(other) < other.now.radius);
        let targets = match under.map(offset) {
            None => &[None][..],
            Some(offset) if offset <= slack => &[Some(self.goal)],
            Some(_) => &[Some(self.goal), None],
        };
        // The goal may have drifted, however little, to the other side of something.
        let drifted = track.now.goal.filter(|&goal| goal != self.goal);
        let mut least: Option<f64> = None;
        for (&target, goal, clearance) in iproduct!(targets, [self.goal].into_iter().chain(drifted), CLEARANCES) {
            let [narrow, wide] = [1.0 - GAP_TOLERANCE, 1.0 + GAP_TOLERANCE]
                .map(|factor| Pathfinder::new(context, track, layer, clearance.times(factor), target));
            // The side to reach it from may have changed at any point of the walk.
            if drifted.is_some() && wide.depth_in_fixed_bodies(goal) > 0.0 {
                return None;
            }
            for end in wide.ends(goal) {
                let Some(now) = narrow.shortest_way(at, end) else { continue };
                let excess = self.walked - (wide.longest_way(self.from, end)? - now);
                if excess <= limit {
                    return Some(excess);
                }
                least = Some(least.map_or(excess, |least| least.min(excess)));
            }
        }
        least
    }
}
