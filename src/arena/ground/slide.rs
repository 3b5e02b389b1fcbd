//! The last word on a troop's move: edges, water and fixed bodies win over any crowd.

use super::Terrain;
use crate::geometry::{COMPASS, Direction, Point, Vector, squared};

impl Terrain<'_> {
    /// Gives each obstacle within a push of `at` as its normal and the room that is left before it.
    #[inline]
    pub fn walls(self, at: Point, with_discs: bool, mut add: impl FnMut(Direction, i32)) {
        if !with_discs && self.layout.is_open(at, self.radius) {
            return;
        }
        let mut offer = |normal, room| {
            if room < self.radius {
                add(normal, room);
            }
        };
        if with_discs {
            for disc in self.discs_round(at, self.radius).filter(|disc| !disc.covers(at)) {
                let (normal, distance) = (at - disc.at).polar();
                offer(normal, (distance - disc.radius).max(0));
            }
        }
        let (mut area, bank) = (self.layout.bounds, self.layout.bank);
        if self.stopped_by_water && at.y.abs() < bank + self.radius {
            let bridge = self.layout.bridges[self.layout.bridge_near(at.x)];
            match (at.y.abs() < bank, bridge.nearest(at.x) == at.x) {
                (true, true) => (area.low.x, area.high.x) = (bridge.left, bridge.right),
                (false, false) if at.y < 0 => area.high.y = -bank,
                (false, false) => area.low.y = bank,
                _ => {}
            }
        }
        offer(COMPASS[0], at.x - area.low.x);
        offer(COMPASS[4], at.y - area.low.y);
        offer(COMPASS[8], area.high.x - at.x);
        offer(COMPASS[12], area.high.y - at.y);
    }

    /// Where `step` takes a troop that slides along the edges and the water, ignoring discs.
    #[inline(always)]
    pub fn slide_on_open_ground(self, from: Point, step: Vector) -> Point {
        let (to, bank) = (self.layout.bounds.nearest(from + step), self.layout.bank);
        if !self.stopped_by_water || from.y.max(to.y) <= -bank || from.y.min(to.y) >= bank {
            return to;
        }
        if from.y.abs() < bank {
            let bridge = self.layout.bridges[self.layout.bridge_near(from.x)];
            return if to.y.abs() < bank { Point::new(bridge.nearest(to.x), to.y) } else { to };
        }
        let bridge = self.layout.bridges[self.layout.bridge_near(to.x)];
        let onto_bridge = Point::new(bridge.nearest(to.x), to.y);
        let along_bank = Point::new(to.x, bank * from.y.signum());
        let is_shorter = onto_bridge.distance_squared(from) <= step.length_squared();
        if is_shorter && onto_bridge.distance_squared(to) < along_bank.distance_squared(to) {
            onto_bridge
        } else {
            along_bank
        }
    }

    /// Where `step` takes a troop that slides along everything. A disc that already covers it does
    /// not stop it, since it is on its way out.
    pub fn slide(self, from: Point, mut step: Vector) -> Point {
        let discs = self.discs_round(from, step.taxicab()).filter(|disc| !disc.covers(from));
        let blocker = |at: Point| discs.clone().find(|disc| disc.covers(at));
        // In a wedge, leaving one obstacle enters the next. Shorter steps get as far in as fits.
        while step != Vector::ZERO {
            let mut to = self.slide_on_open_ground(from, step);
            let Some(disc) = blocker(to) else { return to };
            to = self.slide_on_open_ground(from, disc.rim_point(to) - from);
            if blocker(to).is_none() && to.distance_squared(from) <= squared(step.length() + 2) {
                return to;
            }
            if let Some(to) = self.out_of_sliver(from, step) {
                return to;
            }
            step = step / 2;
        }
        from
    }

    /// Where a gap only just fits, no short step has whole coordinates that do. It hops to the end of the gap.
    #[cold]
    fn out_of_sliver(self, from: Point, step: Vector) -> Option<Point> {
        let to = self.nearest_free(from + step).filter(|&to| to.is_within(self.radius / 4, from))?;
        ((to - from).dot(step) > 0 && self.slide_on_open_ground(from, to - from) == to).then_some(to)
    }
}
