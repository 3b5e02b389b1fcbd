//! Boxes in the plan.

use super::Vec2;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Aabb2 {
    pub low: Vec2,
    pub high: Vec2,
}

impl Aabb2 {
    /// The box between two opposite corners.
    pub fn new(a: Vec2, b: Vec2) -> Self {
        Self { low: Vec2::new(a.x.min(b.x), a.y.min(b.y)), high: Vec2::new(a.x.max(b.x), a.y.max(b.y)) }
    }

    pub fn size(self) -> Vec2 {
        self.high - self.low
    }

    pub fn centre(self) -> Vec2 {
        self.low.midpoint(self.high)
    }

    pub fn grown(self, by: f64) -> Self {
        Self { low: self.low - Vec2::new(by, by), high: self.high + Vec2::new(by, by) }
    }

    pub fn including(self, point: Vec2) -> Self {
        Self { low: Self::new(self.low, point).low, high: Self::new(self.high, point).high }
    }

    /// The least that holds all of `points`.
    pub fn around(points: impl IntoIterator<Item = Vec2>) -> Option<Self> {
        let mut points = points.into_iter();
        let first = points.next()?;
        Some(points.fold(Self::new(first, first), Self::including))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.low.x <= other.high.x
            && other.low.x <= self.high.x
            && self.low.y <= other.high.y
            && other.low.y <= self.high.y
    }

    /// The point of the box that is nearest to `point`.
    pub fn nearest(self, point: Vec2) -> Vec2 {
        Vec2::new(point.x.max(self.low.x).min(self.high.x), point.y.max(self.low.y).min(self.high.y))
    }

    pub fn contains(self, point: Vec2) -> bool {
        self.nearest(point) == point
    }

    /// How far `point` is inside the nearest side. It is negative outside.
    #[inline]
    pub fn depth(self, point: Vec2) -> f64 {
        let (past_low, past_high) = (point - self.low, self.high - point);
        // `f64::min` is slower, since it must look for NaN.
        let least = |a: f64, b: f64| if a < b { a } else { b };
        least(least(past_low.x, past_low.y), least(past_high.x, past_high.y))
    }

    /// The point that is `x` and `y` of the way across, each from 0 to 1.
    pub fn across(self, x: f64, y: f64) -> Vec2 {
        self.low + Vec2::new(self.size().x * x, self.size().y * y)
    }

    pub fn corners(self) -> [Vec2; 4] {
        [self.low, Vec2::new(self.high.x, self.low.y), self.high, Vec2::new(self.low.x, self.high.y)]
    }
}
