//! Integer plane geometry. All rounding is symmetric about zero, so mirrored inputs give mirrored
//! results.

mod direction;
mod point;
mod segment;

pub(crate) use direction::{COMPASS, Direction, ONE, fraction, scale, shift_rounded};
pub use point::{Point, Rect, Vector};
pub(crate) use segment::Segment;

/// The square of a length, which overflows 32 bits.
#[inline]
pub(crate) fn squared(length: i32) -> i64 {
    i64::from(length) * i64::from(length)
}
