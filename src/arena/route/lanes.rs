//! The lane graph: which bridge a troop takes, and its way over when no fixed body interferes.

use super::{Trip, Way};
use crate::arena::rules::Bridge;
use crate::fault::Fault;
use crate::geometry::{Point, Segment, Vector, squared};

/// The lanes may send a troop this many of its radii further than the shortest way, and no more.
/// It matters only on bridges much wider than the default.
const MAX_EXCESS_RADII: i32 = 3;

/// The taut line over one bridge: the start, up to two corners, and the end.
struct Crossing {
    points: [Point; 4],
    count: usize,
}

impl Trip<'_> {
    /// The way, if the river alone decides it.
    pub(super) fn by_lanes(&self) -> Option<Way> {
        let straight = Way { corner: None, bridge: self.bridge };
        let Some(leg) = self.leg(self.from, self.to) else { return Some(straight) };
        let layout = self.terrain.layout;
        if !self.terrain.stopped_by_water || !layout.waters.iter().any(|&water| leg.enters_rect(water)) {
            return self.fixed_blocker(leg).is_none().then_some(straight);
        }
        let number = match [self.from, self.to].map(|end| end.y.abs() < layout.bank) {
            [false, false] => self.best_bridge(),
            [true, false] => layout.bridge_near(self.from.x),
            [false, true] => layout.bridge_near(self.to.x),
            [true, true] => return None,
        };
        let Crossing { points, count } = self.crossing(layout.bridges[number]);
        let mut legs = points[..count].windows(2).filter_map(|ends| self.leg(ends[0], ends[1]));
        let way = Way { corner: (count > 2).then_some(points[1]), bridge: Some(number as u8) };
        legs.all(|leg| self.fixed_blocker(leg).is_none()).then_some(way)
    }

    /// Left wins a tie.
    fn best_bridge(&self) -> usize {
        let (layout, Trip { from, to, .. }) = (self.terrain.layout, *self);
        let priced = |number| {
            let length = self.crossing(layout.bridges[number]).length();
            (length + self.toll_for(number, length), number)
        };
        let first = layout.bridge_near(from.x.midpoint(to.x));
        let mut best = priced(first);
        for (number, bridge) in layout.bridges.iter().enumerate().filter(|&(number, _)| number != first) {
            // No way over it is shorter than this, but for the rounding of its three legs.
            let x = bridge.nearest(from.x);
            let unfolded = Vector::new((x - from.x).abs() + (to.x - x).abs(), to.y - from.y);
            if unfolded.length_squared() <= squared(best.0 + 3) {
                best = best.min(priced(number));
            }
        }
        best.1
    }

    /// What a bridge costs beyond the length of the taut line. With it, comparing taut lines is
    /// comparing the lane graph's three legs, and a search can add what fixed bodies cost.
    pub(super) fn toll(&self, number: usize) -> i32 {
        let layout = self.terrain.layout;
        if self.from.y.min(self.to.y) > -layout.bank || self.from.y.max(self.to.y) < layout.bank {
            return 0;
        }
        self.toll_for(number, self.crossing(layout.bridges[number]).length())
    }

    fn toll_for(&self, number: usize, taut_length: i32) -> i32 {
        let (layout, radius) = (self.terrain.layout, self.terrain.radius);
        let end = |side: Point| Point::new(layout.bridges[number].middle(), layout.bank * side.y.signum());
        let (to_entry, from_exit) = (self.from.distance(end(self.from)), end(self.to).distance(self.to));
        if self.faults.has(Fault::NearestBridge) {
            return 8 * to_entry;
        }
        if self.faults.has(Fault::BridgeDither) {
            return (2 * taut_length - 4 * to_entry).max(0);
        }
        let lane_excess = (to_entry + 2 * layout.bank + from_exit - taut_length).clamp(0, MAX_EXCESS_RADII * radius);
        // A goal that wanders along the line of a tie must not turn the troop to and fro.
        let change_of_mind = self.bridge.is_some_and(|last| usize::from(last) != number);
        lane_excess + if change_of_mind { radius } else { 0 }
    }

    /// Pulls the line from start to end tight through the bridge's two mouths.
    fn crossing(&self, bridge: Bridge) -> Crossing {
        let (from, to) = (self.from, self.to);
        let forward = (to.y - from.y).signum();
        let (near_y, far_y) = (-forward * self.terrain.layout.bank, forward * self.terrain.layout.bank);
        // The corner that a line catches on at a mouth, if it passes that y outside the bridge.
        let catch = |from: Point, to: Point, y: i32| {
            let side = |corner| Segment { from, to }.side(corner) * i64::from(forward);
            let (left, right) = (Point::new(bridge.left, y), Point::new(bridge.right, y));
            let passes = from.y.min(to.y) <= y && y <= from.y.max(to.y);
            if passes && side(left) < 0 { Some(left) } else { Some(right).filter(|&right| passes && side(right) > 0) }
        };
        let mut near = catch(from, to, near_y);
        let far = catch(near.unwrap_or(from), to, far_y);
        if let Some(far) = far {
            near = catch(from, far, near_y);
        }
        let mut crossing = Crossing { points: [from; 4], count: 1 };
        for point in [near, far, Some(to)].into_iter().flatten() {
            crossing.points[crossing.count] = point;
            crossing.count += 1;
        }
        crossing
    }
}

impl Crossing {
    fn length(&self) -> i32 {
        self.points[..self.count].windows(2).map(|ends| ends[0].distance(ends[1])).sum()
    }
}
