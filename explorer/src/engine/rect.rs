//! Boxes in the engine's own axes.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::math::Aabb2;
use crate::scenario::Point;
use crate::scenario::number::Number;

/// A box with sides along the axes. In JSON it is `[x0, y0, x1, y1]`, or in a 3D world `[x0, y0, z0, x1, y1, z1]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<Number>", into = "Vec<Number>")]
pub struct Rect {
    /// The corner with the least coordinates.
    pub low: Point,
    /// The corner with the greatest coordinates.
    pub high: Point,
}

impl Rect {
    /// The box between two opposite corners.
    pub fn new(a: Point, b: Point) -> Self {
        Self { low: a.zip(b, f64::min), high: a.zip(b, f64::max) }
    }

    pub(crate) fn is_3d(self) -> bool {
        self.low.is_3d() || self.high.is_3d()
    }

    /// Its first two axes.
    pub(crate) fn xy(self) -> Aabb2 {
        Aabb2 { low: self.low.xy(), high: self.high.xy() }
    }

    pub(crate) fn size(self) -> Point {
        self.high - self.low
    }

    pub(crate) fn centre(self) -> Point {
        (self.low + self.high) * 0.5
    }

    pub(crate) fn grown(self, by: f64) -> Self {
        Self { low: self.low.map(|low| low - by), high: self.high.map(|high| high + by) }
    }

    pub(crate) fn including(self, point: Point) -> Self {
        Self { low: self.low.zip(point, f64::min), high: self.high.zip(point, f64::max) }
    }

    pub(crate) fn union(self, other: Self) -> Self {
        self.including(other.low).including(other.high)
    }

    /// The point of the box that is nearest to `point`.
    pub(crate) fn nearest(self, point: Point) -> Point {
        point.zip(self.low, f64::max).zip(self.high, f64::min)
    }

    pub(crate) fn contains(self, point: Point) -> bool {
        self.nearest(point) == point
    }

    /// How far `point` is inside the nearest side. It is negative outside.
    pub(crate) fn depth(self, point: Point) -> f64 {
        (point - self.low).zip(self.high - point, f64::min).coordinates().fold(f64::INFINITY, f64::min)
    }
}

impl<T: Into<f64>> From<[T; 4]> for Rect {
    fn from([x0, y0, x1, y1]: [T; 4]) -> Self {
        Self::new([x0, y0].into(), [x1, y1].into())
    }
}

impl<T: Into<f64>> From<[T; 6]> for Rect {
    fn from([x0, y0, z0, x1, y1, z1]: [T; 6]) -> Self {
        Self::new([x0, y0, z0].into(), [x1, y1, z1].into())
    }
}

impl TryFrom<Vec<Number>> for Rect {
    type Error = String;

    fn try_from(numbers: Vec<Number>) -> Result<Self, String> {
        let flat = numbers.iter().copied().collect_array::<4>().map(Self::from);
        let rect = flat.or_else(|| numbers.iter().copied().collect_array::<6>().map(Self::from));
        rect.ok_or_else(|| format!("invalid length {}, expected four or six numbers", numbers.len()))
    }
}

impl From<Rect> for Vec<Number> {
    fn from(rect: Rect) -> Self {
        let Rect { low, high } = Rect::new(rect.low, rect.high);
        low.coordinates().chain(high.coordinates()).map(Number).collect()
    }
}
