//! `detour`: a body that walks alone goes much further than it needs to.
//!
//! Engines differ in how wide a berth they give obstacles, so a detour must show for every likely
//! berth, however a gap that only just fits is read, and from whichever side the body means to reach a
//! goal that it cannot stand on. It must also stray from the straight line, since a body that jumps or
//! swims may rightly ignore a solid. That test is cheap, and comes first.

use itertools::{Itertools, iproduct};

use super::course::{Berth, Course, DOUBT};
use super::{Hearing, Invariant::Detour};
use crate::engine::State;
use crate::frames::{LayerId, Track};
use crate::scenario::Point;
use crate::scenario::number::Number;

#[derive(Clone, Default)]
pub(super) struct Memory(Option<Stretch>);

/// An undisturbed walk toward one goal.
#[derive(Clone, Copy)]
struct Stretch {
    goal: Point,
    from: Point,
    /// The shortest distance from `from`, once it has been needed.
    shortest: Option<f64>,
    walked: f64,
    /// No detour can show until it has walked this far.
    next_look: f64,
}

/// Beyond the tightest: its centre or its disc stops at solids, or it keeps well clear.
const BERTHS: [Berth; 3] = [
    Berth { radii: 0.0, share: 1.0, leaps: false },
    Berth { radii: 1.0, share: 1.0, leaps: false },
    Berth { radii: 1.1, share: 1.05, leaps: false },
];

impl Memory {
    #[inline]
    pub fn check(&mut self, hearing: &mut Hearing, track: &Track) {
        let walks_alone = track.now.state == State::Moving && track.now.mobile_neighbours == 0;
        let Some(goal) = track.now.goal.filter(|_| walks_alone && hearing.limits.is_on(Detour)) else {
            self.0 = None;
            return;
        };
        let is_undisturbed =
            !hearing.scene.had_event && !hearing.scene.fixed_changed && track.was.layer == track.now.layer;
        match &mut self.0 {
            Some(stretch) if is_undisturbed && hearing.is_steady(track, Some(stretch.goal)) => {
                stretch.walked += track.stride;
                if stretch.walked > stretch.next_look && stretch.look(hearing, track).is_none() {
                    self.0 = None;
                }
            }
            _ => {
                self.0 =
                    Some(Stretch { goal, from: track.now.at, shortest: None, walked: 0.0, next_look: track.now.radius })
            }
        }
    }
}

impl Stretch {
    /// `None` if the stretch has nothing more to tell.
    fn look(&mut self, hearing: &mut Hearing, track: &Track) -> Option<()> {
        let (at, radius, limits) = (track.now.at, track.now.radius, hearing.limits);
        let (world, base) = (hearing.rules.world(), limits.detour_radii * radius + limits.tolerance);
        let (walked, forgiven) = (self.walked, limits.detour_share * self.walked);
        let straight = |from: Point| world.between(from, self.goal).length();
        let strayed = walked - (straight(self.from) - straight(at));
        // A step adds at most twice its length to the excess.
        let wait = |slack: f64| walked + (slack / 2.0).max(radius / 4.0);
        if strayed < base / 2.0 {
            self.next_look = wait(base - strayed).min(walked + base / 4.0);
            // Straying may be right, so it must not pass for a nearer miss than a real excess does.
            hearing.read(Detour, 1.0 - 0.4 * (strayed - forgiven).max(0.0) / base);
            return Some(());
        }
        let tightest = Berth { radii: 0.0, share: limits.clip_share, leaps: false };
        let tight = Course::new(hearing, track, track.now.layer, tightest, Some(self.goal));
        let before = self.shortest.or_else(|| tight.distance(self.from, self.goal))?;
        let now = tight.distance(at, self.goal)?;
        let mut excess = walked - (before - now);
        // In the middle of a jump, it may be going round what stands where it will land.
        for layer in [track.now.layer, hearing.rules.stage.kinds[track.kind].layer].into_iter().dedup() {
            if excess - forgiven > base {
                excess = self.second_opinion(hearing, track, layer, base + forgiven)?.min(excess);
            }
        }
        if excess - forgiven > base {
            let berth = Berth { leaps: true, ..BERTHS[0] };
            let leap = Course::new(hearing, track, track.now.layer, berth, Some(self.goal));
            let leaping = |end| Some(walked - (leap.longest_way(self.from, end)? - leap.shortest_way(at, end)?));
            let mut leaps = leap.ends(self.goal).into_iter().filter_map(leaping);
            excess = leaps.find(|&leaping| leaping < base / 2.0).unwrap_or(excess);
        }
        let margin = 1.0 - (excess - forgiven).max(0.0) / base;
        if hearing.read(Detour, margin) {
            let (from, goal, [walked, excess, limit]) =
                (self.from, self.goal, [walked, excess, base + forgiven].map(Number));
            let deed = format_args!(
                "has walked {walked} from {from} toward {goal}, and wasted {excess}; the limit is {limit}"
            );
            hearing.blame(Detour, "", &[track], margin, deed);
            return None;
        }
        (self.shortest, self.next_look) = (Some(before), wait(margin * base));
        if excess < forgiven {
            *self = Self { from: at, shortest: Some(now), walked: 0.0, next_look: radius, ..*self };
        }
        Some(())
    }

    /// The least excess over the likely berths and the places that the body may be bound for, among the fixed bodies
    /// of `layer`, or the first that is within `limit`. `None` if none of them has a way, or a way is in doubt.
    fn second_opinion(&self, hearing: &Hearing, track: &Track, layer: LayerId, limit: f64) -> Option<f64> {
        let (at, world, slack) = (track.now.at, hearing.rules.world(), hearing.limits.tolerance);
        // A fixed body under the goal may be the target itself, or an obstacle. With the goal at its centre, it is the target.
        let offset = |other: &Track| world.between(other.now.at, self.goal).length();
        let under = hearing.scene.fixed_on(layer).find(|other| offset(other) < other.now.radius);
        let targets = match under.map(offset) {
            None => &[None][..],
            Some(offset) if offset <= slack => &[Some(self.goal)],
            Some(_) => &[Some(self.goal), None],
        };
        // The goal may have drifted, however little, to the other side of something.
        let drifted = track.now.goal.filter(|&goal| goal != self.goal);
        let mut least: Option<f64> = None;
        for (&target, goal, berth) in iproduct!(targets, [self.goal].into_iter().chain(drifted), BERTHS) {
            let [narrow, wide] = [1.0 - DOUBT, 1.0 + DOUBT]
                .map(|factor| Course::new(hearing, track, layer, berth.times(factor), target));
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
