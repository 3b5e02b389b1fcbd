//! The rings of the solids as the world line gives them, for aiming at and for drawing.

use crate::engine::{Shape, Solid};
use crate::math::{Aabb2, Vec2};

/// A ring with its solid on the left, or a circle as one corner with a radius.
#[derive(Clone, Debug)]
pub(crate) struct Outline {
    pub corners: Vec<Vec2>,
    pub radius: f64,
    pub extent: Aabb2,
}

impl Outline {
    pub fn new(shape: &Shape) -> Self {
        let (corners, radius) = shape.outline();
        Self::of_corners(corners, radius)
    }

    pub fn of_corners(mut corners: Vec<Vec2>, radius: f64) -> Self {
        corners.dedup();
        if corners.len() > 1 && corners.first() == corners.last() {
            corners.pop();
        }
        let extent =
            corners.iter().fold(Aabb2::new(corners[0], corners[0]), |extent, &corner| extent.including(corner));
        let mut outline = Self { corners, radius, extent: extent.grown(radius) };
        if outline.sides().map(|[a, b]| (a - extent.low).cross(b - extent.low)).sum::<f64>() < 0.0 {
            outline.corners.reverse();
        }
        outline
    }

    /// Its outer ring, then its holes.
    pub fn all_of(solid: &Solid) -> impl Iterator<Item = Self> {
        let holes = solid.holes.iter().map(|ring| {
            let mut hole = Self::new(&Shape::Polygon(ring.clone()));
            hole.corners.reverse();
            hole
        });
        [Self::new(&solid.shape)].into_iter().chain(holes)
    }

    pub fn sides(&self) -> impl Iterator<Item = [Vec2; 2]> {
        let mut last = self.corners[self.corners.len() - 1];
        self.corners.iter().map(move |&corner| [std::mem::replace(&mut last, corner), corner])
    }
}
