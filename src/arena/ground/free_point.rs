//! The nearest place where a troop can stand.

use super::{Disc, Terrain};
use crate::geometry::{Direction, ONE, Point, Rect, Vector, squared};

/// Candidates lie this far outside a disc, so that rounding cannot put them back in.
pub(crate) const ROUNDING: i32 = 2;

impl Disc {
    /// The nearest point just outside it. From the very centre, the way is toward home.
    #[inline]
    pub fn rim_point(self, near: Point) -> Point {
        let away = if near == self.at { Direction { x: 0, y: -ONE } } else { (near - self.at).direction() };
        // Any further than it must be, and a slow troop that slides round would weave in and out.
        let out = |more| self.at + away.times(self.radius + more);
        (0..ROUNDING).map(out).find(|&point| !self.covers(point)).unwrap_or_else(|| out(ROUNDING))
    }

    fn crossings_with_disc(self, other: Self) -> Option<[Point; 2]> {
        let (toward, apart) = (other.at - self.at).polar();
        let (own, others) = (squared(self.radius + ROUNDING), squared(other.radius + ROUNDING));
        let along = (squared(apart) + own - others).checked_div(2 * i64::from(apart))?;
        let across = (own - along * along).checked_isqrt()? as i32 + 1;
        Some([across, -across].map(|across| self.at + toward.offset(along as i32, across)))
    }

    fn crossings_with_side(self, side: Rect) -> Option<[Point; 2]> {
        let is_level = side.low.y == side.high.y;
        let foot = if is_level { Point::new(self.at.x, side.low.y) } else { Point::new(side.low.x, self.at.y) };
        let half = (squared(self.radius + ROUNDING) - foot.distance_squared(self.at)).checked_isqrt()? as i32;
        Some([half, -half].map(|half| foot + if is_level { Vector::new(half, 0) } else { Vector::new(0, half) }))
    }
}

impl Terrain<'_> {
    /// `None` only if the troop fits nowhere.
    pub fn nearest_free(self, wanted: Point) -> Option<Point> {
        let inside = self.layout.bounds.nearest(wanted);
        if self.is_free(inside) {
            return Some(inside);
        }
        let farthest = (self.layout.bounds.high - self.layout.bounds.low).taxicab();
        let distances = std::iter::successors(Some(2 * self.radius), |&last| (last < farthest).then_some(2 * last));
        distances.into_iter().find_map(|distance| self.nearest_free_within(inside, distance))
    }

    /// The answer is the foot of the perpendicular on some outline, or where two outlines cross.
    fn nearest_free_within(self, wanted: Point, distance: i32) -> Option<Point> {
        let mut best = None;
        let mut consider = |point: Point| {
            let rank = (point.distance_squared(wanted), point.y, point.x);
            if rank.0 <= squared(distance) && best.is_none_or(|best| rank < best) && self.is_free(point) {
                best = Some(rank);
            }
        };
        let bounds = self.layout.bounds;
        let waters = self.layout.waters.iter().filter(|_| self.stopped_by_water);
        let sides = waters.chain([&bounds]).flat_map(|rect| rect.sides());
        let sides = sides.filter(|side| side.nearest(wanted).is_within(distance, wanted));
        let discs = self.discs_round(wanted, distance);
        for side in sides {
            consider(side.nearest(wanted));
            discs.clone().filter_map(|disc| disc.crossings_with_side(side)).flatten().for_each(&mut consider);
        }
        for (number, disc) in discs.clone().enumerate() {
            consider(disc.rim_point(wanted));
            let earlier = discs.clone().take(number);
            earlier.filter_map(|other| disc.crossings_with_disc(other)).flatten().for_each(&mut consider);
        }
        best.map(|(_, y, x)| Point::new(x, y))
    }
}
