//! Unit vectors and lengths in fixed point, without a division.

use std::ops::Neg;

use super::Vector;

const FRACTION_BITS: u32 = 14;

/// The number 1 as a fraction.
pub(crate) const ONE: i32 = 1 << FRACTION_BITS;

/// A vector of length [`ONE`], or zero where there is no direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Direction {
    pub x: i32,
    pub y: i32,
}

/// Sixteen directions, anticlockwise from +x.
pub(crate) const COMPASS: [Direction; 16] = {
    let cosines = [ONE, 15137, 11585, 6270, 0];
    let mut all = [Direction::NONE; 16];
    let mut index = 0;
    while index < 16 {
        all[index] = match index {
            0..4 => Direction { x: cosines[index], y: cosines[4 - index] },
            _ => all[index - 4].left(),
        };
        index += 1;
    }
    all
};

/// 2³⁵ / √i. Only entries from 256 up are read.
static INVERSE_ROOTS: [u32; 1025] = {
    let mut table = [0; 1025];
    let mut index = 256;
    while index <= 1024 {
        table[index] = ((1_u128 << 70) / index as u128).isqrt() as u32;
        index += 1;
    }
    table
};

/// `value / 2^bits`, to the nearest, halves away from zero.
#[inline]
pub(crate) fn shift_rounded(value: i64, bits: u32) -> i32 {
    ((value + (1 << (bits - 1)) + (value >> 63)) >> bits) as i32
}

/// `value` times a fraction of [`ONE`].
#[inline]
pub(crate) fn scale(value: i32, fraction: i32) -> i32 {
    shift_rounded(i64::from(value) * i64::from(fraction), FRACTION_BITS)
}

/// `part / whole` as a fraction of [`ONE`], toward zero. `part` is below 2¹⁷.
#[inline]
pub(crate) fn fraction(part: i32, whole: i32) -> i32 {
    part * ONE / whole
}

impl Vector {
    /// Direction and length, good to 2 parts in a million. A table stands in for the square root
    /// and the two divisions, which were most of the cost of a tick.
    #[inline]
    pub(crate) fn polar(self) -> (Direction, i32) {
        let square = self.length_squared().max(1) as u64;
        let half_zeros = square.leading_zeros() / 2;
        let mantissa = (square << (2 * half_zeros)) >> 32;
        let index = (mantissa >> 22) as usize;
        let (above, below) = (u64::from(INVERSE_ROOTS[index]), u64::from(INVERSE_ROOTS[index + 1]));
        let inverse = (above - (((above - below) * (mantissa & 0x3f_ffff)) >> 22)) as i64;
        let unit = |axis: i32| shift_rounded(i64::from(axis) * inverse, 62 - FRACTION_BITS - half_zeros);
        let length = shift_rounded(mantissa as i64 * inverse, 30 + half_zeros);
        (Direction { x: unit(self.x), y: unit(self.y) }, if self == Self::ZERO { 0 } else { length })
    }

    #[inline]
    pub(crate) fn direction(self) -> Direction {
        self.polar().0
    }

    #[inline]
    pub(crate) fn length(self) -> i32 {
        self.polar().1
    }
}

impl Direction {
    pub const NONE: Self = Self { x: 0, y: 0 };

    #[inline]
    pub fn times(self, length: i32) -> Vector {
        Vector::new(scale(length, self.x), scale(length, self.y))
    }

    /// A quarter turn anticlockwise.
    #[inline]
    pub const fn left(self) -> Self {
        Self { x: -self.y, y: self.x }
    }

    /// Mirrored in the x axis when `sign` is −1.
    #[inline]
    pub fn flip_y(self, sign: i32) -> Self {
        Self { x: self.x, y: self.y * sign }
    }

    /// The cosine of the angle to `other`, as a fraction.
    #[inline]
    pub fn cosine(self, other: Self) -> i32 {
        let product = self.x * other.x + self.y * other.y;
        (product + ONE / 2 + (product >> 31)) >> FRACTION_BITS
    }

    /// Turned by the angle that `turn` has from +x.
    #[inline]
    pub fn turned(self, turn: Self) -> Self {
        Self { x: self.cosine(turn.flip_y(-1)), y: self.cosine(Self { x: turn.y, y: turn.x }) }
    }

    /// How far `vector` goes in this direction.
    #[inline]
    pub fn extent(self, vector: Vector) -> i32 {
        shift_rounded(Vector::new(self.x, self.y).dot(vector), FRACTION_BITS)
    }

    /// The vector that goes `forward` in this direction and `leftward` across it.
    #[inline]
    pub fn offset(self, forward: i32, leftward: i32) -> Vector {
        self.times(forward) + self.left().times(leftward)
    }
}

impl Neg for Direction {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { x: -self.x, y: -self.y }
    }
}
