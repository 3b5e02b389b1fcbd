//! The pieces that a level is made of.

use serde::Deserialize;

use super::{X, Y, Z};

/// A box with sides along the axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "[i32; 6]")]
pub struct Cuboid {
    /// The corner with the least coordinates.
    pub low: [i32; 3],
    /// The corner with the greatest coordinates.
    pub high: [i32; 3],
}

/// The way that a ramp goes up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Rise {
    /// Toward greater x.
    #[serde(rename = "+x", alias = "+X", alias = "x", alias = "X")]
    East,
    /// Toward less x.
    #[serde(rename = "-x", alias = "-X")]
    West,
    /// Toward greater z.
    #[serde(rename = "+z", alias = "+Z", alias = "z", alias = "Z")]
    South,
    /// Toward less z.
    #[serde(rename = "-z", alias = "-Z")]
    North,
}

/// A box, or the half of one that is a ramp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Brush {
    /// The box that it fills, or half fills.
    pub extent: Cuboid,
    /// Of a ramp.
    pub rise: Option<Rise>,
}

impl From<[i32; 6]> for Cuboid {
    fn from([x0, y0, z0, x1, y1, z1]: [i32; 6]) -> Self {
        Self { low: [x0.min(x1), y0.min(y1), z0.min(z1)], high: [x0.max(x1), y0.max(y1), z0.max(z1)] }
    }
}

impl Cuboid {
    /// Boxes that only touch do not overlap.
    #[inline]
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        (0..3).all(|axis| self.low[axis] < other.high[axis] && other.low[axis] < self.high[axis])
    }

    pub(super) fn grown(&self, by: i32) -> Self {
        Self { low: self.low.map(|low| low - by), high: self.high.map(|high| high + by) }
    }

    /// All that it passes through as it moves `distance` along `axis`.
    #[inline]
    pub(super) fn swept(mut self, axis: usize, distance: i32) -> Self {
        self.low[axis] += distance.min(0);
        self.high[axis] += distance.max(0);
        self
    }

    pub(super) fn length(&self, axis: usize) -> i32 {
        self.high[axis] - self.low[axis]
    }
}

impl Rise {
    /// The axis that it goes up along, and 1 or −1.
    pub fn axis_and_sign(self) -> (usize, i32) {
        [(X, 1), (X, -1), (Z, 1), (Z, -1)][self as usize]
    }
}

impl From<Cuboid> for Brush {
    fn from(extent: Cuboid) -> Self {
        Self { extent, rise: None }
    }
}

impl Brush {
    #[inline]
    pub(super) fn overlaps(&self, shape: &Cuboid) -> bool {
        let Cuboid { low, high } = self.extent;
        self.extent.overlaps(shape)
            && self.rise.map(Rise::axis_and_sign).is_none_or(|(axis, sign)| {
                // The shape's lower edge on the uphill side is the first to go under the slope.
                let along = if sign > 0 { shape.high[axis] - low[axis] } else { high[axis] - shape.low[axis] };
                let above = i64::from(shape.low[Y] - low[Y]) * i64::from(self.extent.length(axis));
                above < i64::from(along) * i64::from(self.extent.length(Y))
            })
    }
}
