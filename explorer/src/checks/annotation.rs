//! What a check hands over so that a picture can show its failure.

use super::invariant::Invariant;
use crate::engine::Rect;
use crate::math::Vec3;

#[derive(Clone, Debug)]
pub(crate) struct Annotation {
    pub invariant: Invariant,
    /// The id of the first body at fault.
    pub body: i64,
    pub figure: Figure,
    pub label: String,
}

/// Points are in the rig's axes.
#[derive(Clone, Debug)]
pub(crate) enum Figure {
    /// The way that the body has gone since this frame.
    Walk(u32),
    /// The frames in which it set off in a new direction.
    Turns(Vec<u32>),
    /// A way that it could have gone, or a limit that it should have kept to.
    Route(Vec<Vec3>),
    /// Where it went wrong.
    Fault(Vec3),
    Goal(Vec3),
    Point(Vec3),
    /// With its radius.
    Circle(Vec3, f64),
    Area(Rect),
}
