//! The ground that one kind can stand on, as a grid whose cells have a node on each storey.
//!
//! A navigation mesh would give shorter paths, but it leaves out what a search for a player needs: where there is no
//! floor at all, and which face lies under each place. This only suggests where to go, and the engine is the proof.

use std::sync::atomic::AtomicU16;

use itertools::{Itertools, iproduct};
use rayon::prelude::*;

use super::walkable::{SURE_RADII, Stand, Walkable};
use crate::engine::{Expectation, World};
use crate::math::{Aabb2, Vec2, Vec3};

/// In a larger world, cells are wider than a body.
const MAX_CELLS: f64 = 4e6;
const MAX_STOREYS: usize = 250;
/// The grid reaches this many cells past the bounds, since a body may fall there.
const MARGIN_CELLS: f64 = 2.0;
/// Where a cell is tried if its middle is not free, in thirds of a cell.
const SAMPLES: [[f64; 2]; 8] =
    [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0], [1.0, 1.0], [-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0]];

/// Each is four places from its opposite, and the even ones are along the axes.
pub(crate) const DIRECTIONS: [[i32; 2]; 8] = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];

pub(crate) type NodeId = u32;

pub(super) struct Node {
    /// Of its feet, from the grid's origin.
    offset: [f32; 3],
    cell: u32,
    face: u32,
    /// By direction: 0, or one more than the place of its neighbour among the nodes of that cell.
    links: [u8; 8],
    /// No obstacle is within a walk to the next cell.
    pub is_roomy: bool,
    /// For each direction, whether it is known if that walk is surely open, and then whether it is.
    pub sure_links: AtomicU16,
}

pub(crate) struct Ground {
    pub side: f64,
    origin: Vec3,
    columns: usize,
    rows: usize,
    /// Where each cell's nodes start.
    first: Vec<NodeId>,
    /// The lowest face at the middle of each cell, above the origin. Infinite if there is none.
    floors: Vec<f32>,
    pub(super) nodes: Vec<Node>,
    /// By node. A body can walk from any node of a component to any other.
    components: Vec<u32>,
    /// The nodes of each component.
    members: Vec<Vec<NodeId>>,
}

impl Ground {
    /// The side of a cell, and the area that the grid covers.
    pub fn layout(world: &World, radius: f64) -> (f64, Aabb2) {
        let bounds = world.plan_bounds();
        if world.axes().is_side_view() {
            let side = (2.0 * radius).max(bounds.size().x / MAX_CELLS);
            let [left, right] = [bounds.low.x - MARGIN_CELLS * side, bounds.high.x + MARGIN_CELLS * side];
            return (side, Aabb2::new(Vec2::new(left, -0.5 * side), Vec2::new(right, 0.4 * side)));
        }
        let size = bounds.size();
        let side = (2.0 * radius).max((size.x * size.y / MAX_CELLS).sqrt()).max(size.x.max(size.y) * 8.0 / MAX_CELLS);
        let area = bounds.grown(MARGIN_CELLS * side);
        // A ray may slip between two triangles on the very edge that they share, and levels have round numbers.
        (side, Aabb2 { low: area.low - Vec2::new(0.013, 0.029) * side, ..area })
    }

    pub fn new(world: &World, walkable: &Walkable) -> Self {
        let (side, area) = Self::layout(world, walkable.profile.radius);
        let [columns, rows] = [area.size().x, area.size().y].map(|length| (length / side).ceil() as usize);
        let origin = area.low.at_height(world.axes().heights_of(world.bounds)[0]);
        let (first, floors, nodes, components, members) = Default::default();
        let mut ground = Self { side, origin, columns, rows, first, floors, nodes, components, members };
        let sample_row = |row: usize| -> Vec<_> {
            (row * columns..(row + 1) * columns).map(|cell| ground.sample(world, walkable, cell)).collect()
        };
        let (mut first, mut floors, mut nodes) = (vec![0], Vec::new(), Vec::new());
        // A few rows at a time, since the lists of a whole level would take several times its memory.
        for rows in &(0..rows).chunks(64) {
            for (floor, own) in
                rows.collect_vec().into_par_iter().map(sample_row).collect::<Vec<_>>().into_iter().flatten()
            {
                floors.push(floor);
                nodes.extend(own);
                first.push(nodes.len() as NodeId);
            }
        }
        ground = Self { first, floors, nodes, ..ground };
        ground.link(walkable);
        ground.find_components();
        ground
    }

    fn sample(&self, world: &World, walkable: &Walkable, cell: usize) -> (f32, Vec<Node>) {
        let (profile, axes, middle) = (walkable.profile, world.axes(), self.middle(cell));
        let ([bottom, top], room) =
            (axes.heights_of(world.bounds), SURE_RADII * profile.outer_radius + 0.75 * self.side);
        let faces =
            walkable.faces_near(middle, room + self.side / 3.0, [bottom - profile.height, top + profile.height]);
        let is_valid = |stand: &Stand| {
            let centre = axes.to_engine(stand.feet + Vec3::Z * (profile.height / 2.0));
            world.bounds.contains(centre)
                && !world.regions_that(Expectation::Fatal).any(|(_, rect)| rect.contains(centre))
        };
        let mut stands = walkable.stands(&faces, middle);
        let has_walls = walkable.level.map_or(stands.is_empty(), |_| faces.iter().any(|face| !profile.can_climb(face)));
        for offset in SAMPLES.into_iter().take_while(|_| has_walls) {
            for stand in walkable.stands(&faces, middle + Vec2::from(offset) * (self.side / 3.0)) {
                let is_new =
                    stands.iter().all(|old| (old.feet.z - stand.feet.z).abs() > profile.climb(self.side / 2.0));
                stands.extend(is_new.then_some(stand));
            }
        }
        let node = |stand: Stand| Node {
            offset: (stand.feet - self.origin).as_vec3().to_array(),
            cell: cell as u32,
            face: stand.face,
            links: [0; 8],
            is_roomy: walkable.has_room(&faces, stand.feet, room, profile.step),
            sure_links: AtomicU16::new(0),
        };
        let floor = faces.iter().filter_map(|face| face.height_at(middle)).fold(f64::INFINITY, f64::min);
        ((floor - self.origin.z) as f32, stands.into_iter().filter(is_valid).take(MAX_STOREYS).map(node).collect())
    }

    fn link(&mut self, walkable: &Walkable) {
        let link = |own: NodeId, direction: usize| {
            let (from, profile) = (self.feet(own), walkable.profile);
            self.nodes_in(self.cell_beside(self.cell_of(own), DIRECTIONS[direction])?).find(|&other| {
                let (to, is_roomy) = (self.feet(other), self.is_roomy(own) && self.is_roomy(other));
                let rise = (to.z - from.z).abs();
                rise <= profile.climb(Vec2::of(to - from).length())
                    && (is_roomy && rise <= profile.step || walkable.can_walk([from, to], false))
            })
        };
        let links: Vec<_> = (0..self.node_count() as NodeId)
            .into_par_iter()
            .map(|own| [0, 1, 2, 3].map(|way| link(own, way)))
            .collect();
        for (own, links) in (0..).zip(links) {
            for (direction, other) in
                links.into_iter().enumerate().filter_map(|(direction, other)| Some((direction, other?)))
            {
                if self.nodes[other as usize].links[direction + 4] == 0 {
                    for (from, to, direction) in [(own, other, direction), (other, own, direction + 4)] {
                        self.nodes[from as usize].links[direction] = (to - self.first[self.cell_of(to)] + 1) as u8;
                    }
                }
            }
        }
    }

    fn find_components(&mut self) {
        let mut components = vec![u32::MAX; self.nodes.len()];
        for start in 0..self.nodes.len() {
            if components[start] != u32::MAX {
                continue;
            }
            let (mut members, mut next) = (vec![start as NodeId], 0);
            components[start] = self.members.len() as u32;
            while let Some(&node) = members.get(next) {
                next += 1;
                for other in self.neighbours(node) {
                    if std::mem::replace(&mut components[other as usize], self.members.len() as u32) == u32::MAX {
                        members.push(other);
                    }
                }
            }
            self.members.push(members);
        }
        self.components = components;
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn component_count(&self) -> usize {
        self.members.len()
    }

    #[inline]
    pub fn component(&self, node: NodeId) -> usize {
        self.components[node as usize] as usize
    }

    pub fn members(&self, component: usize) -> &[NodeId] {
        &self.members[component]
    }

    #[inline]
    pub fn feet(&self, node: NodeId) -> Vec3 {
        self.origin + Vec3::from(self.nodes[node as usize].offset.map(f64::from))
    }

    /// The id of the face under it.
    #[inline]
    pub fn face(&self, node: NodeId) -> u32 {
        self.nodes[node as usize].face
    }

    #[inline]
    pub fn is_roomy(&self, node: NodeId) -> bool {
        self.nodes[node as usize].is_roomy
    }

    /// Whether the ground ends beside it, along an axis of the plan.
    pub fn is_border(&self, node: NodeId) -> bool {
        self.nodes[node as usize].links.iter().step_by(if self.rows == 1 { 4 } else { 2 }).any(|&link| link == 0)
    }

    #[inline]
    pub fn neighbour(&self, node: NodeId, direction: usize) -> Option<NodeId> {
        let (Node { cell, links, .. }, [x, y]) = (&self.nodes[node as usize], DIRECTIONS[direction]);
        let place = links[direction].checked_sub(1)?;
        Some(self.first[cell.wrapping_add_signed(y * self.columns as i32 + x) as usize] + NodeId::from(place))
    }

    #[inline]
    pub fn neighbours(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        (0..DIRECTIONS.len()).filter_map(move |direction| self.neighbour(node, direction))
    }

    #[inline]
    pub fn cell_of(&self, node: NodeId) -> usize {
        self.nodes[node as usize].cell as usize
    }

    /// The column and row of `at`, which may be outside the grid.
    #[inline]
    pub fn coordinates(&self, at: Vec2) -> [i32; 2] {
        <[f64; 2]>::from((at - Vec2::of(self.origin)) * self.side.recip()).map(|place| place.floor() as i32)
    }

    #[inline]
    fn cell(&self, [column, row]: [i32; 2]) -> Option<usize> {
        let (column, row) = (column as usize, row as usize);
        (column < self.columns && row < self.rows).then(|| row * self.columns + column)
    }

    pub fn cell_beside(&self, cell: usize, [x, y]: [i32; 2]) -> Option<usize> {
        self.cell([(cell % self.columns) as i32 + x, (cell / self.columns) as i32 + y])
    }

    pub fn middle(&self, cell: usize) -> Vec2 {
        Vec2::of(self.origin)
            + Vec2::new((cell % self.columns) as f64 + 0.5, (cell / self.columns) as f64 + 0.5) * self.side
    }

    #[inline]
    pub fn nodes_in(&self, cell: usize) -> std::ops::Range<NodeId> {
        self.first[cell]..self.first[cell + 1]
    }

    /// Of every storey, in the cells that are within `reach` of `at` along both axes.
    pub fn nodes_within(&self, at: Vec2, reach: f64) -> impl Iterator<Item = NodeId> + use<'_> {
        let [[left, low], [right, high]] = [-reach, reach].map(|shift| self.coordinates(at + Vec2::new(shift, shift)));
        let places = iproduct!(low.max(0)..=high.min(self.rows as i32), left.max(0)..=right.min(self.columns as i32));
        places.filter_map(|(row, column)| self.cell([column, row])).flat_map(|cell| self.nodes_in(cell))
    }

    /// Whether the middle of `cell` has no face at or below `height`.
    pub fn is_void(&self, cell: usize, height: f64) -> bool {
        f64::from(self.floors[cell]) > height - self.origin.z
    }

    /// The node that a body with these feet is at: that of its own cell, or else the nearest of those round it.
    pub fn locate(&self, walkable: &Walkable, feet: Vec3) -> Option<NodeId> {
        let (cell, profile) = (self.cell(self.coordinates(Vec2::of(feet)))?, &walkable.profile);
        let nearest = |offsets: &[[i32; 2]]| {
            let nodes = offsets
                .iter()
                .filter_map(|&offset| self.cell_beside(cell, offset))
                .flat_map(|cell| self.nodes_in(cell));
            let near = nodes.filter(|&node| {
                let own = self.feet(node);
                let is_level =
                    (own.z - feet.z).abs() <= profile.climb(Vec2::of(own - feet).length() / 2.0) + profile.radius / 2.0;
                is_level && (self.is_roomy(node) || walkable.is_in_sight([feet, own], profile.step))
            });
            near.min_by(|&a, &b| self.feet(a).distance_squared(feet).total_cmp(&self.feet(b).distance_squared(feet)))
        };
        nearest(&[[0, 0]]).or_else(|| nearest(&DIRECTIONS))
    }
}
