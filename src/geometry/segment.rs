//! Exact tests of a straight line against shapes.

use super::{Point, Rect, squared};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment {
    pub from: Point,
    pub to: Point,
}

impl Segment {
    #[inline]
    pub fn bounds(self) -> Rect {
        let (a, b) = (self.from, self.to);
        Rect::new(a.x.min(b.x), a.y.min(b.y), a.x.max(b.x), a.y.max(b.y))
    }

    /// Positive to the left of the line, negative to the right.
    #[inline]
    pub fn side(self, point: Point) -> i64 {
        (self.to - self.from).cross(point - self.from)
    }

    /// Whether it comes closer than `radius` to `centre` while it approaches it.
    #[inline]
    pub fn enters_disc(self, centre: Point, radius: i32) -> bool {
        let line = self.to - self.from;
        let (along, length_squared) = (line.dot(centre - self.from), line.length_squared());
        if along <= 0 {
            return false;
        }
        if along >= length_squared {
            return self.to.distance_squared(centre) < squared(radius);
        }
        i128::from(self.side(centre)).pow(2) < i128::from(squared(radius)) * i128::from(length_squared)
    }

    /// Whether it passes through the inside of `rect`. Running along an edge does not count.
    #[inline]
    pub fn enters_rect(self, rect: Rect) -> bool {
        let Rect { low, high } = self.bounds();
        if high.y <= rect.low.y || low.y >= rect.high.y || high.x <= rect.low.x || low.x >= rect.high.x {
            return false;
        }
        let sides = rect.corners().map(|corner| self.side(corner));
        sides.iter().any(|&side| side > 0) && sides.iter().any(|&side| side < 0)
    }

    /// Whether it reaches or crosses `other`. Leaving from a point on `other` does not count.
    pub fn meets(self, other: Self) -> bool {
        let (before, after) = (other.side(self.from).signum(), other.side(self.to).signum());
        if (before, after) == (0, 0) {
            // Along one line, it could step on at an end and leave by the other side.
            let reaches =
                [other.from, other.to].into_iter().any(|end| self.side(end) == 0 && self.bounds().contains(end));
            return reaches && !other.bounds().contains(self.from);
        }
        before != 0 && before != after && self.side(other.from).signum() * self.side(other.to).signum() <= 0
    }
}
