//! Boxes, and the shapes of solids.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::scenario::number::Number;
use crate::scenario::{Name, Point};

/// Beyond this, products of lengths overflow.
const MAX_COORDINATE: f64 = 1e30;

/// A box with sides along the axes. In JSON it is `[x0, y0, x1, y1]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "[Number; 4]", into = "[Number; 4]")]
pub struct Rect {
    /// The corner with the least coordinates.
    pub low: Point,
    /// The corner with the greatest coordinates.
    pub high: Point,
}

/// The outline of a solid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Shape {
    /// A box.
    Rect(Rect),
    /// The corners of a simple polygon, either way round. Two corners make a wall with no thickness.
    Polygon(Vec<Point>),
    /// The centre's x and y, and the radius.
    Circle([f64; 3]),
    /// The solids of a Tiled map.
    File(PathBuf),
}

/// Something that stops bodies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Solid {
    /// Its outline.
    #[serde(flatten)]
    pub shape: Shape,
    /// Rings of open ground inside it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holes: Vec<Vec<Point>>,
    /// The layers that it stops. `None` is all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocks: Option<Vec<Name>>,
}

impl From<Shape> for Solid {
    /// A solid that stops every layer.
    fn from(shape: Shape) -> Self {
        Self { shape, holes: Vec::new(), blocks: None }
    }
}

impl Solid {
    pub(super) fn is_valid(&self) -> bool {
        let (corners, radius) = self.shape.outline();
        let has_extent = corners.len() > 1 || !corners.is_empty() && radius > 0.0;
        let is_finite =
            corners.iter().chain(self.holes.iter().flatten()).all(|corner| corner.length() < MAX_COORDINATE);
        let are_holes_rings = self.holes.iter().all(|hole| hole.len() > 2 && radius == 0.0);
        has_extent && is_finite && (0.0..MAX_COORDINATE).contains(&radius) && are_holes_rings
    }
}

impl Rect {
    /// The box between two opposite corners.
    pub fn new(a: Point, b: Point) -> Self {
        Self { low: Point::new(a.x.min(b.x), a.y.min(b.y)), high: Point::new(a.x.max(b.x), a.y.max(b.y)) }
    }

    pub(crate) fn size(self) -> Point {
        self.high - self.low
    }

    pub(crate) fn centre(self) -> Point {
        self.low.midpoint(self.high)
    }

    pub(crate) fn grown(self, by: f64) -> Self {
        Self { low: self.low - Point::new(by, by), high: self.high + Point::new(by, by) }
    }

    pub(crate) fn including(self, point: Point) -> Self {
        Self { low: Self::new(self.low, point).low, high: Self::new(self.high, point).high }
    }

    /// The point of the box that is nearest to `point`.
    pub(crate) fn nearest(self, point: Point) -> Point {
        Point::new(point.x.max(self.low.x).min(self.high.x), point.y.max(self.low.y).min(self.high.y))
    }

    pub(crate) fn contains(self, point: Point) -> bool {
        self.nearest(point) == point
    }

    /// How far `point` is inside the nearest side. It is negative outside.
    #[inline]
    pub(crate) fn depth(self, point: Point) -> f64 {
        let (past_low, past_high) = (point - self.low, self.high - point);
        // `f64::min` is slower, since it must look for NaN.
        let least = |a: f64, b: f64| if a < b { a } else { b };
        least(least(past_low.x, past_low.y), least(past_high.x, past_high.y))
    }

    /// The point that is `x` and `y` of the way across, each from 0 to 1.
    pub(crate) fn across(self, x: f64, y: f64) -> Point {
        self.low + Point::new(self.size().x * x, self.size().y * y)
    }

    pub(crate) fn corners(self) -> [Point; 4] {
        [self.low, Point::new(self.high.x, self.low.y), self.high, Point::new(self.low.x, self.high.y)]
    }
}

impl<T: Into<f64>> From<[T; 4]> for Rect {
    fn from([x0, y0, x1, y1]: [T; 4]) -> Self {
        Self::new([x0, y0].into(), [x1, y1].into())
    }
}

impl From<Rect> for [Number; 4] {
    fn from(Rect { low, high }: Rect) -> Self {
        [low.x, low.y, high.x, high.y].map(Number)
    }
}

impl Shape {
    /// Its corners and how far it reaches beyond them: a circle is one corner with a radius.
    pub(crate) fn outline(&self) -> (Vec<Point>, f64) {
        match self {
            Self::Rect(rect) => (rect.corners().into(), 0.0),
            Self::Polygon(corners) => (corners.clone(), 0.0),
            &Self::Circle([x, y, radius]) => (vec![Point::new(x, y)], radius),
            Self::File(_) => (Vec::new(), 0.0),
        }
    }
}
