//! Positions and displacements, at any scale.

use std::fmt;
use std::ops::{Add, Mul, Neg, Sub};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::number::Number;

/// A position or a displacement. In JSON it is `[x, y]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "[Number; 2]", into = "[Number; 2]")]
#[non_exhaustive]
pub struct Point {
    /// Along the first axis.
    pub x: f64,
    /// Along the second axis.
    pub y: f64,
}

impl Point {
    /// The origin, or no displacement.
    pub const ZERO: Self = Self::new(0.0, 0.0);

    /// The point at `x`, `y`.
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    /// The distance from the origin.
    #[inline]
    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// The straight distance to `other`.
    #[inline]
    pub fn distance(self, other: Self) -> f64 {
        (self - other).length()
    }

    /// The same direction at length 1, or zero.
    #[inline]
    pub fn unit(self) -> Self {
        let length = self.length();
        if length == 0.0 { Self::ZERO } else { self * length.recip() }
    }

    /// The unit vector that is `turns` of a circle from +x toward +y.
    pub(crate) fn heading(turns: f64) -> Self {
        let (y, x) = (turns * std::f64::consts::TAU).sin_cos();
        Self::new(x, y)
    }

    #[inline]
    pub(crate) fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    #[inline]
    pub(crate) fn cross(self, other: Self) -> f64 {
        self.x * other.y - self.y * other.x
    }

    /// A quarter turn from +x toward +y.
    pub(crate) fn left(self) -> Self {
        Self::new(-self.y, self.x)
    }

    pub(crate) fn midpoint(self, other: Self) -> Self {
        (self + other) * 0.5
    }

    #[inline]
    pub(crate) fn is_finite(self) -> bool {
        (self.x + self.y).is_finite()
    }

    /// The point of the segment from `a` to `b` that is nearest.
    #[inline]
    pub(crate) fn onto(self, a: Self, b: Self) -> Self {
        let line = b - a;
        if a == b { a } else { a + line * ((self - a).dot(line) / line.dot(line)).clamp(0.0, 1.0) }
    }

    /// The nearest multiple of `grain`. Dividing by its inverse gives 0.3, not 0.30000000000000004.
    pub(crate) fn snapped(self, grain: f64) -> Self {
        let parts = grain.recip().round();
        let snap =
            |value: f64| if grain < 1.0 { (value * parts).round() / parts } else { (value / grain).round() * grain };
        Self::new(snap(self.x) + 0.0, snap(self.y) + 0.0)
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({}, {})", Number(self.x), Number(self.y))
    }
}

impl<T: Into<f64>> From<[T; 2]> for Point {
    fn from([x, y]: [T; 2]) -> Self {
        Self::new(x.into(), y.into())
    }
}

impl<T: From<f64>> From<Point> for [T; 2] {
    fn from(point: Point) -> Self {
        [point.x.into(), point.y.into()]
    }
}

impl Add for Point {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f64) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

impl Neg for Point {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::ZERO - self
    }
}
