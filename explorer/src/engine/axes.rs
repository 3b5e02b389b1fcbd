//! Turns points from the engine's own axes into the rig's, and back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rect::Rect;
use crate::math::{Aabb2, Vec2, Vec3};
use crate::scenario::Point;

/// The way that height rises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum Up {
    /// With y.
    #[serde(rename = "y", alias = "Y", alias = "+y", alias = "+Y")]
    Y,
    /// Against y, as on a screen.
    #[serde(rename = "-y", alias = "-Y")]
    NegativeY,
    /// With z.
    #[serde(rename = "z", alias = "Z", alias = "+z", alias = "+Z")]
    Z,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Axes {
    /// Seen from above, with every height 0.
    Flat,
    /// Seen from the side, so that the plan is a line. Height is y times this sign.
    Side(f64),
    YUp,
    ZUp,
}

impl Axes {
    #[inline]
    pub fn has_height(self) -> bool {
        self != Self::Flat
    }

    #[inline]
    pub fn is_3d(self) -> bool {
        matches!(self, Self::YUp | Self::ZUp)
    }

    pub fn is_side_view(self) -> bool {
        matches!(self, Self::Side(_))
    }

    #[inline]
    pub fn to_rig(self, Point { x, y, z, .. }: Point) -> Vec3 {
        match self {
            Self::Flat | Self::ZUp => Vec3::new(x, y, z),
            Self::Side(sign) => Vec3::new(x, 0.0, sign * y),
            Self::YUp => Vec3::new(x, z, y),
        }
    }

    #[inline]
    pub fn plan(self, point: Point) -> Vec2 {
        Vec2::of(self.to_rig(point))
    }

    #[inline]
    pub fn to_engine(self, Vec3 { x, y, z }: Vec3) -> Point {
        match self {
            Self::Flat => Point::new(x, y),
            Self::Side(sign) => Point::new(x, sign * z + 0.0),
            Self::YUp => Point::xyz(x, z, y),
            Self::ZUp => Point::xyz(x, y, z),
        }
    }

    /// A displacement that neither rises nor falls.
    pub fn level_vector(self, vector: Vec2) -> Point {
        self.to_engine(vector.at_height(0.0))
    }

    pub fn plan_of(self, rect: Rect) -> Aabb2 {
        Aabb2::new(self.plan(rect.low), self.plan(rect.high))
    }

    /// A point in the rig's axes, in those of a page: x to the right, y down, and z toward the reader.
    pub fn to_page(self, point: Vec3) -> Vec3 {
        match self {
            Self::Side(_) => Vec3::new(point.x, -point.z, 0.0),
            // Otherwise the level would be seen in a mirror.
            Self::ZUp => point.with_y(-point.y),
            Self::Flat | Self::YUp => point,
        }
    }

    /// The same, from the engine's axes.
    pub fn page_point(self, point: Point) -> Vec3 {
        self.to_page(self.to_rig(point))
    }

    /// Its low corner and its high one, on a page.
    pub fn page_box(self, rect: Rect) -> [Vec3; 2] {
        let [a, b] = [rect.low, rect.high].map(|corner| self.page_point(corner));
        [a.min(b), a.max(b)]
    }

    /// Its bottom and its top.
    pub fn heights_of(self, rect: Rect) -> [f64; 2] {
        let [a, b] = [rect.low, rect.high].map(|corner| self.to_rig(corner).z);
        [a.min(b), a.max(b)]
    }

    pub fn rect(self, plan: Aabb2, [bottom, top]: [f64; 2]) -> Rect {
        Rect::new(self.to_engine(plan.low.at_height(bottom)), self.to_engine(plan.high.at_height(top)))
    }

    /// The rotation that a body's `angle` stands for, as an axis of that length.
    #[inline]
    pub fn rotation(self, angle: f64) -> Vec3 {
        match self {
            Self::Flat | Self::ZUp => Vec3::Z * angle,
            Self::Side(sign) => Vec3::Y * (-sign * angle),
            // Swapping two axes changes the hand.
            Self::YUp => Vec3::Z * -angle,
        }
    }

    /// Why `point` is not one of this world's, if it is not.
    #[inline]
    pub fn misfit(self, point: Point) -> Option<String> {
        (point.is_3d() != self.is_3d()).then(|| {
            let (count, bounds) = if self.is_3d() { ("three", "six") } else { ("two", "four") };
            format!("{point} must have {count} numbers, since the bounds have {bounds}")
        })
    }
}
