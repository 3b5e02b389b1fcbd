//! The solids that stop one layer.

use std::ops::ControlFlow;

use itertools::iproduct;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::Obstacle;
use crate::engine::{Rect, World};
use crate::scenario::{Name, Point};

const PROBES: u32 = 16;

pub(crate) struct Terrain {
    pub solids: Vec<Obstacle>,
    index: RTree<GeomWithData<Rectangle<[f64; 2]>, usize>>,
}

impl Terrain {
    /// `None` is a layer that no solid names. A wrapping world gets its solids nine times over.
    pub fn new(world: &World, layer: Option<&Name>) -> Self {
        let stops = |blocks: &Vec<Name>| layer.is_some_and(|layer| blocks.contains(layer));
        let own = world.solids.iter().filter(|solid| solid.blocks.as_ref().is_none_or(stops));
        let (size, laps) = (world.bounds.size(), if world.wrap { &[0.0, -1.0, 1.0][..] } else { &[0.0] });
        let copies = iproduct!(laps, laps, own.map(|solid| Obstacle::new(&solid.shape)));
        let solids: Vec<_> = copies.map(|(x, y, solid)| solid.shifted(Point::new(size.x * x, size.y * y))).collect();
        let entry = |(number, solid): (usize, &Obstacle)| {
            GeomWithData::new(Rectangle::from_corners(solid.extent.low.into(), solid.extent.high.into()), number)
        };
        Self { index: RTree::bulk_load(solids.iter().enumerate().map(entry).collect()), solids }
    }

    /// The solids whose boxes meet `area`, with their numbers.
    #[inline]
    pub fn near(&self, area: Rect) -> impl Iterator<Item = (usize, &Obstacle)> {
        let envelope = AABB::from_corners(area.low.into(), area.high.into());
        self.index.locate_in_envelope_intersecting(&envelope).map(|entry| (entry.data, &self.solids[entry.data]))
    }

    /// The first of those that `suits`. This is much quicker than going through [`near`](Self::near).
    #[inline]
    pub fn find(&self, area: Rect, mut suits: impl FnMut(&Obstacle) -> bool) -> Option<(usize, &Obstacle)> {
        let envelope = AABB::from_corners(area.low.into(), area.high.into());
        let found = self.index.locate_in_envelope_intersecting_int(&envelope, |entry| {
            if suits(&self.solids[entry.data]) { ControlFlow::Break(entry.data) } else { ControlFlow::Continue(()) }
        });
        found.break_value().map(|number| (number, &self.solids[number]))
    }

    /// The distance from `point` to the nearest solid, up to `farthest`. It is negative in a solid.
    pub fn room(&self, point: Point, farthest: f64) -> f64 {
        let mut room = farthest;
        self.find(Rect::new(point, point).grown(farthest), |solid| {
            let is_out_of_the_question = room > 0.0 && solid.extent.nearest(point).distance(point) >= room;
            room = if is_out_of_the_question { room } else { room.min(solid.distance(point)) };
            false
        });
        room
    }

    /// Whether `point` is more than `depth` inside the solids, where those that touch count as one.
    pub fn is_deeper(&self, point: Point, depth: f64) -> bool {
        let area = Rect::new(point, point).grown(depth * 1.01);
        // The offset keeps a point that is exactly at the limit on the right side of it.
        let is_solid = |probe: Point| self.find(area, |solid| solid.distance(probe) < depth * 1e-6).is_some();
        let mut count = 0..;
        let are_several = self.find(area, |_| count.next() == Some(1)).is_some();
        self.room(point, 0.0) < -depth || are_several && is_solid(point) && ring(point, depth * 1.001).all(is_solid)
    }
}

/// Sixteen points at `distance` from `centre`.
pub(super) fn ring(centre: Point, distance: f64) -> impl Iterator<Item = Point> {
    (0..PROBES).map(move |probe| centre + Point::heading(f64::from(probe) / f64::from(PROBES)) * distance)
}
