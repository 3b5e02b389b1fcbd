//! Positions and displacements in the plan.

use serde::Serialize;
use std::ops::{Add, Mul, Neg, Sub};

use super::{Vec3, snap};

/// It cannot be printed, since a message must give a point in the engine's own axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(into = "[f64; 2]")]
pub(crate) struct Vec2 {
    pub x: f64,
    pub y: f64,
}

impl Vec2 {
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
    pub fn heading(turns: f64) -> Self {
        let (y, x) = (turns * std::f64::consts::TAU).sin_cos();
        Self::new(x, y)
    }

    #[inline]
    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    #[inline]
    pub fn cross(self, other: Self) -> f64 {
        self.x * other.y - self.y * other.x
    }

    /// A quarter turn from +x toward +y.
    pub fn left(self) -> Self {
        Self::new(-self.y, self.x)
    }

    pub fn midpoint(self, other: Self) -> Self {
        (self + other) * 0.5
    }

    #[inline]
    pub fn is_finite(self) -> bool {
        (self.x + self.y).is_finite()
    }

    /// The point of the segment from `a` to `b` that is nearest.
    #[inline]
    pub fn onto(self, a: Self, b: Self) -> Self {
        let line = b - a;
        if a == b { a } else { a + line * ((self - a).dot(line) / line.dot(line)).clamp(0.0, 1.0) }
    }

    pub fn snapped(self, grain: f64) -> Self {
        Self::new(snap(self.x, grain), snap(self.y, grain))
    }

    /// `vector`, seen from above.
    #[inline]
    pub fn of(vector: Vec3) -> Self {
        Self::new(vector.x, vector.y)
    }

    #[inline]
    pub fn at_height(self, height: f64) -> Vec3 {
        Vec3::new(self.x, self.y, height)
    }
}

impl<T: Into<f64>> From<[T; 2]> for Vec2 {
    fn from([x, y]: [T; 2]) -> Self {
        Self::new(x.into(), y.into())
    }
}

impl<T: From<f64>> From<Vec2> for [T; 2] {
    fn from(point: Vec2) -> Self {
        [point.x.into(), point.y.into()]
    }
}

impl Add for Vec2 {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Vec2 {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f64> for Vec2 {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f64) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

impl Neg for Vec2 {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::ZERO - self
    }
}
