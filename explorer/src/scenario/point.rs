//! Positions and displacements in the engine's own axes, at any scale.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, Mul, Neg, Sub};

use itertools::Itertools;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Error, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::number::Number;
use crate::math::{Vec2, snap};

/// A position or a displacement. In JSON it is `[x, y]`, or in a 3D world `[x, y, z]`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    /// Along the first axis.
    pub x: f64,
    /// Along the second axis.
    pub y: f64,
    /// Along the third axis, or 0 where there is none.
    pub z: f64,
    has_z: bool,
}

impl Point {
    /// The origin, or no displacement.
    pub const ZERO: Self = Self::new(0.0, 0.0);

    /// The point at `x`, `y`.
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y, z: 0.0, has_z: false }
    }

    /// The point at `x`, `y`, `z`.
    pub const fn xyz(x: f64, y: f64, z: f64) -> Self {
        Self { x, y, z, has_z: true }
    }

    /// The distance from the origin.
    #[inline]
    pub fn length(self) -> f64 {
        (self.x * self.x + self.y * self.y + self.z * self.z).sqrt()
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
        if length == 0.0 { self.map(|_| 0.0) } else { self * length.recip() }
    }

    #[inline]
    pub(crate) fn is_3d(self) -> bool {
        self.has_z || self.z != 0.0
    }

    /// Its two or three numbers.
    pub(crate) fn coordinates(self) -> impl Iterator<Item = f64> + Clone {
        [self.x, self.y, self.z].into_iter().take(2 + usize::from(self.is_3d()))
    }

    /// Its first two axes.
    #[inline]
    pub(crate) fn xy(self) -> Vec2 {
        Vec2::new(self.x, self.y)
    }

    #[inline]
    pub(crate) fn zip(self, other: Self, join: impl Fn(f64, f64) -> f64) -> Self {
        let has_z = self.is_3d() | other.is_3d();
        let z = if has_z { join(self.z, other.z) } else { 0.0 };
        Self { x: join(self.x, other.x), y: join(self.y, other.y), z, has_z }
    }

    #[inline]
    pub(crate) fn map(self, change: impl Fn(f64) -> f64) -> Self {
        self.zip(self, |value, _| change(value))
    }

    #[inline]
    pub(crate) fn is_finite(self) -> bool {
        (self.x + self.y + self.z).is_finite()
    }

    pub(crate) fn snapped(self, grain: f64) -> Self {
        self.map(|value| snap(value, grain))
    }
}

impl PartialEq for Point {
    /// A point with two numbers equals one whose third is 0.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.x, self.y, self.z) == (other.x, other.y, other.z)
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({})", self.coordinates().map(Number).join(", "))
    }
}

impl Serialize for Point {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.coordinates().map(Number))
    }
}

struct PointVisitor;

impl<'de> Visitor<'de> for PointVisitor {
    type Value = Point;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a point of two or three numbers")
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, mut numbers: A) -> Result<Point, A::Error> {
        let mut next = |count| numbers.next_element::<Number>()?.ok_or_else(|| A::Error::invalid_length(count, &self));
        let (x, y) = (next(0)?.0, next(1)?.0);
        match numbers.next_element::<Number>()? {
            None => Ok(Point::new(x, y)),
            Some(_) if numbers.next_element::<IgnoredAny>()?.is_some() => Err(A::Error::invalid_length(4, &self)),
            Some(z) => Ok(Point::xyz(x, y, z.0)),
        }
    }
}

impl<'de> Deserialize<'de> for Point {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(PointVisitor)
    }
}

impl JsonSchema for Point {
    fn schema_name() -> Cow<'static, str> {
        "Point".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let description = "A position or a displacement: `[x, y]`, or in a 3D world `[x, y, z]`.";
        json_schema!({"description": description, "type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 3})
    }
}

impl<T: Into<f64>> From<[T; 2]> for Point {
    fn from([x, y]: [T; 2]) -> Self {
        Self::new(x.into(), y.into())
    }
}

impl<T: Into<f64>> From<[T; 3]> for Point {
    fn from([x, y, z]: [T; 3]) -> Self {
        Self::xyz(x.into(), y.into(), z.into())
    }
}

impl<T: From<f64>> From<Point> for [T; 2] {
    fn from(point: Point) -> Self {
        [point.x, point.y].map(T::from)
    }
}

impl<T: From<f64>> From<Point> for [T; 3] {
    fn from(point: Point) -> Self {
        [point.x, point.y, point.z].map(T::from)
    }
}

impl Vec2 {
    /// In a world whose axes are the plan's.
    #[inline]
    pub fn to_point(self) -> Point {
        Point::new(self.x, self.y)
    }
}

impl Add for Point {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        self.zip(other, |a, b| a + b)
    }
}

impl Sub for Point {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.zip(other, |a, b| a - b)
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f64) -> Self {
        self.map(|value| value * factor)
    }
}

impl Neg for Point {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::ZERO - self
    }
}
