//! Positions, displacements and boxes.

use std::ops::{Add, AddAssign, Div, Neg, Sub};

use super::squared;

/// A position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    /// Rises to the right.
    pub x: i32,
    /// The other axis. Each world says which way it runs.
    pub y: i32,
}

/// A displacement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Vector {
    /// Along the x axis.
    pub x: i32,
    /// Along the y axis.
    pub y: i32,
}

/// A box with sides along the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    /// The corner with the least coordinates.
    pub low: Point,
    /// The corner with the greatest coordinates.
    pub high: Point,
}

impl Point {
    /// The point at `x`, `y`.
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }

    #[inline]
    pub(crate) fn distance_squared(self, other: Self) -> i64 {
        (self - other).length_squared()
    }

    #[inline]
    pub(crate) fn distance(self, other: Self) -> i32 {
        (self - other).length()
    }

    #[inline]
    pub(crate) fn is_within(self, distance: i32, other: Self) -> bool {
        self.distance_squared(other) <= squared(distance)
    }
}

impl Vector {
    /// No displacement.
    pub const ZERO: Self = Self::new(0, 0);

    /// The displacement by `x`, `y`.
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }

    #[inline]
    pub(crate) fn dot(self, other: Self) -> i64 {
        i64::from(self.x) * i64::from(other.x) + i64::from(self.y) * i64::from(other.y)
    }

    #[inline]
    pub(crate) fn cross(self, other: Self) -> i64 {
        i64::from(self.x) * i64::from(other.y) - i64::from(self.y) * i64::from(other.x)
    }

    #[inline]
    pub(crate) fn length_squared(self) -> i64 {
        self.dot(self)
    }

    /// A bound from above on the length, with no square root.
    #[inline]
    pub(crate) fn taxicab(self) -> i32 {
        self.x.abs() + self.y.abs()
    }

    #[inline]
    pub(crate) fn at_most(self, length: i32) -> Self {
        match self.length_squared() <= squared(length) {
            true => self,
            false if length == 0 => Self::ZERO,
            false => self.direction().times(length),
        }
    }
}

impl Rect {
    pub(crate) const fn new(x0: i32, y0: i32, x1: i32, y1: i32) -> Self {
        Self { low: Point::new(x0, y0), high: Point::new(x1, y1) }
    }

    /// The point of the box that is nearest to `point`.
    #[inline]
    pub fn nearest(self, point: Point) -> Point {
        Point::new(point.x.max(self.low.x).min(self.high.x), point.y.max(self.low.y).min(self.high.y))
    }

    /// Whether `point` is in the box or on its edge.
    #[inline]
    pub fn contains(self, point: Point) -> bool {
        self.nearest(point) == point
    }

    pub(crate) fn corners(self) -> [Point; 4] {
        [self.low, Point::new(self.high.x, self.low.y), self.high, Point::new(self.low.x, self.high.y)]
    }

    /// The four sides, each as a box with no thickness.
    pub(crate) fn sides(self) -> [Self; 4] {
        let [a, b, c, d] = self.corners();
        [(a, b), (b, c), (d, c), (a, d)].map(|(low, high)| Self { low, high })
    }
}

macro_rules! by_axis {
    ($($left:ident $operator:ident $method:ident $right:ident -> $output:ident,)*) => {$(
        impl $operator<$right> for $left {
            type Output = $output;

            #[inline]
            fn $method(self, other: $right) -> $output {
                $output::new(self.x.$method(other.x), self.y.$method(other.y))
            }
        }
    )*};
}

by_axis! {
    Point Add add Vector -> Point,
    Point Sub sub Point -> Vector,
    Vector Add add Vector -> Vector,
    Vector Sub sub Vector -> Vector,
}

impl AddAssign for Vector {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Neg for Vector {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y)
    }
}

impl Div<i32> for Vector {
    type Output = Self;

    /// Rounds toward zero.
    #[inline]
    fn div(self, divisor: i32) -> Self {
        Self::new(self.x / divisor, self.y / divisor)
    }
}
