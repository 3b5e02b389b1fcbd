//! The rings of the solids as the world line gives them, for aiming at and for drawing.

use crate::engine::{Rect, Shape, Solid};
use crate::scenario::Point;

/// A ring with its solid on the left, or a circle as one corner with a radius.
#[derive(Clone, Debug)]
pub(crate) struct Outline {
    pub corners: Vec<Point>,
    pub radius: f64,
    pub extent: Rect,
}

impl Outline {
    pub fn new(shape: &Shape) -> Self {
        let (mut corners, radius) = shape.outline();
        corners.dedup();
        if corners.len() > 1 && corners.first() == corners.last() {
            corners.pop();
        }
        let extent = corners.iter().fold(Rect::new(corners[0], corners[0]), |extent, &corner| extent.including(corner));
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

    pub fn sides(&self) -> impl Iterator<Item = [Point; 2]> {
        let mut last = self.corners[self.corners.len() - 1];
        self.corners.iter().map(move |&corner| [std::mem::replace(&mut last, corner), corner])
    }
}
