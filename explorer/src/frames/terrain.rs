//! The solids that stop one layer. Polygons that touch are joined, so a seam between two is no surface.

use std::ops::ControlFlow;

use i_overlay::core::fill_rule::FillRule;
use i_overlay::float::simplify::SimplifyShape;
use itertools::iproduct;
use rstar::{AABB, Envelope, PointDistance, RTree, RTreeObject, SelectionFunction};

use super::obstacle::{Obstacle, Projection};
use super::outline::Outline;
use crate::engine::{Shape, Solid, World};
use crate::math::{Aabb2, Vec2};

/// A terrain with no more obstacles than this is scanned whole.
const MAX_SCANNED: usize = 24;

type Ring = Vec<[f64; 2]>;

pub(crate) struct Terrain {
    /// Of the joined polygons.
    edges: RTree<Obstacle>,
    /// Circles and thin walls, which stay exact.
    others: RTree<Obstacle>,
    /// The edges again, if they are few enough to scan.
    few_edges: Vec<Obstacle>,
    pub(super) widest_radius: f64,
    /// Most points that are asked about are within this of a surface.
    pub(super) usual_reach: f64,
}

impl RTreeObject for Obstacle {
    type Envelope = AABB<[f64; 2]>;

    fn envelope(&self) -> Self::Envelope {
        envelope(self.extent())
    }
}

impl PointDistance for Obstacle {
    fn distance_2(&self, point: &[f64; 2]) -> f64 {
        self.distance((*point).into()).max(0.0).powi(2)
    }
}

fn envelope(area: Aabb2) -> AABB<[f64; 2]> {
    AABB::from_corners(area.low.into(), area.high.into())
}

/// Selects what may be within a gap of a line. A long slanting line has a large box, and passes through little of it.
struct Corridor {
    area: AABB<[f64; 2]>,
    from: Vec2,
    across: Vec2,
    gap: f64,
}

impl SelectionFunction<Obstacle> for Corridor {
    fn should_unpack_parent(&self, node: &AABB<[f64; 2]>) -> bool {
        let rect = Aabb2::new(node.lower().into(), node.upper().into());
        let half_width = (self.across.x.abs() * rect.size().x + self.across.y.abs() * rect.size().y) / 2.0;
        self.area.intersects(node)
            && (rect.centre() - self.from).dot(self.across).abs() <= half_width + 1.001 * self.gap
    }
}

impl Terrain {
    /// A wrapping world gets its solids nine times over.
    pub fn new(world: &World, solids: &[&Solid]) -> Self {
        let (size, laps) = (world.bounds.xy().size(), if world.wrap { &[0.0, -1.0, 1.0][..] } else { &[0.0] });
        let (mut polygons, mut others) = (Vec::<Vec<Ring>>::new(), Vec::new());
        for (x, y, solid) in iproduct!(laps, laps, solids) {
            let shift = Vec2::new(size.x * x, size.y * y);
            let ring = |outline: Outline| outline.corners.iter().map(|&corner| (corner + shift).into()).collect();
            let (outer, rings) = (Outline::new(&solid.shape), Outline::all_of(solid).map(ring).collect::<Vec<Ring>>());
            let parts = match solid.shape {
                Shape::Circle(_) => Vec::new(),
                Shape::Rect(rect) if rect.size().x * rect.size().y > 0.0 && solid.holes.is_empty() => vec![rings],
                _ => rings.simplify_shape_as::<i64>(FillRule::EvenOdd),
            };
            if outer.radius > 0.0 {
                others.push(Obstacle::disc(outer.corners[0] + shift, outer.radius));
            } else if parts.is_empty() {
                let count = if outer.corners.len() == 2 { 1 } else { outer.corners.len() };
                others.extend(outer.sides().take(count).map(|ends| Obstacle::wall(ends.map(|end| end + shift))));
            }
            polygons.extend(parts);
        }
        let mut edges = Vec::new();
        for ring in polygons.simplify_shape_as::<i64>(FillRule::NonZero).into_iter().flatten() {
            edges.extend(Obstacle::ring(&ring.into_iter().map(Vec2::from).collect::<Vec<_>>()));
        }
        let few_edges = if edges.len() <= MAX_SCANNED { edges.clone() } else { Vec::new() };
        let widest_radius = others.iter().map(|other| other.radius).fold(0.0, f64::max);
        Self {
            edges: RTree::bulk_load(edges),
            others: RTree::bulk_load(others),
            widest_radius,
            few_edges,
            usual_reach: 1.5 * world.least_radius(),
        }
    }

    /// How many obstacles it is made of.
    pub fn size(&self) -> usize {
        self.edges.size() + self.others.size()
    }

    pub fn obstacles(&self) -> impl Iterator<Item = &Obstacle> {
        self.edges.iter().chain(&self.others)
    }

    /// Shows `visit` the obstacles whose boxes are within `reach` of `point`.
    #[inline]
    pub fn visit<'a>(&'a self, point: Vec2, reach: f64, mut visit: impl FnMut(&'a Obstacle)) {
        let area = envelope(Aabb2::new(point, point).grown(reach));
        for tree in [&self.edges, &self.others].into_iter().filter(|tree| tree.size() > 0) {
            let _ = tree.locate_in_envelope_intersecting_int(&area, |obstacle| {
                visit(obstacle);
                ControlFlow::<()>::Continue(())
            });
        }
    }

    /// The obstacles that the line from `from` to `to` crosses or comes within `gap` of.
    pub(super) fn blockers(&self, from: Vec2, to: Vec2, gap: f64) -> impl Iterator<Item = &Obstacle> {
        let (area, across) = (envelope(Aabb2::new(from, to).grown(gap)), (to - from).unit().left());
        let trees = [&self.edges, &self.others].into_iter().filter(|tree| tree.size() > 0);
        let near =
            trees.flat_map(move |tree| tree.locate_with_selection_function(Corridor { area, from, across, gap }));
        near.filter(move |obstacle| obstacle.blocks(from, to, gap))
    }

    /// The nearest surface. Inside solids it is the one that `point` is deepest behind.
    pub fn project(&self, point: Vec2) -> Option<Projection> {
        let squared = |edge: &Obstacle| {
            let offset = point - point.onto(edge.ends[0], edge.ends[1]);
            offset.dot(offset)
        };
        let scanned =
            self.few_edges.iter().map(|edge| (squared(edge), edge)).reduce(|a, b| if b.0 < a.0 { b } else { a });
        let edge = scanned.map(|(_, edge)| edge).or_else(|| self.nearest_in(&self.edges, point));
        let nearest = [edge, self.nearest_in(&self.others, point)];
        nearest
            .into_iter()
            .flatten()
            .map(|obstacle| obstacle.project(point))
            .min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// The tree's own search for a nearest neighbour is several times slower than a scan of a small box.
    #[inline]
    fn nearest_in<'a>(&self, tree: &'a RTree<Obstacle>, point: Vec2) -> Option<&'a Obstacle> {
        let reach = (tree.size() > 0).then_some(self.usual_reach)?;
        let (mut least, mut nearest) = (reach, None);
        let _ =
            tree.locate_in_envelope_intersecting_int(&envelope(Aabb2::new(point, point).grown(reach)), |obstacle| {
                if let distance = obstacle.distance(point)
                    && distance < least
                {
                    least = distance;
                    nearest = Some(obstacle);
                }
                ControlFlow::<()>::Continue(())
            });
        nearest.or_else(|| tree.nearest_neighbor(&point.into()))
    }

    /// The distance from `point` to the nearest solid, up to `farthest`. It is negative in a solid.
    pub fn distance(&self, point: Vec2, farthest: f64) -> f64 {
        self.project(point).map_or(farthest, |nearest| nearest.distance.min(farthest))
    }
}
