//! The ground as one body meets it, and its paths over that ground. Every check that asks for a path asks here.

use super::context::CheckContext;
use super::invariant::Invariant;
use crate::frames::{Collider, Form, FreeSpace, LayerId, Obstacle, Path, Terrain, Track};
use crate::math::Vec2;
use crate::math::Vec3;

/// A steered body need slide along a solid only if this much of its input runs along it. With less, input of four ways
/// would point straight at the solid.
const MIN_SLIDE: f64 = 0.72;

/// A vehicle faces a way that is within the angle of this cosine.
const FACING_COSINE: f64 = 0.95;

/// How far a body keeps from solids, in radii, and from fixed bodies, in contact distances.
#[derive(Clone, Copy)]
pub(super) struct Clearance {
    radii: f64,
    contacts: f64,
    /// It keeps as far from the edges of the world as from solids.
    minds_edges: bool,
}

impl Clearance {
    /// From the widest that an engine is likely to keep. Each takes a gap that only just fits for shut.
    pub const GENEROUS: [Self; 4] = [
        Self { radii: 1.1, contacts: 1.05, minds_edges: true },
        Self { radii: 1.1, contacts: 1.05, minds_edges: false },
        Self { radii: 1.01, contacts: 1.005, minds_edges: false },
        Self { radii: 1e-6, contacts: 1.005, minds_edges: false },
    ];
    /// The whole body just fits.
    pub const EXACT: Self = Self { radii: 0.99, contacts: 0.995, minds_edges: true };
    /// Solids and edges stop only its centre.
    pub const CENTRE: Self = Self { radii: 1e-6, minds_edges: false, ..Self::EXACT };
    /// The least that is no `clip-through`.
    pub const TIGHT: Self = Self { radii: 1e-6, contacts: 0.75, minds_edges: false };
}

pub(super) struct Pathfinder<'a> {
    pub(super) context: &'a CheckContext<'a>,
    pub(super) track: &'a Track,
    /// The fixed bodies, in a world with height.
    pub(super) colliders: Vec<Collider>,
    terrain: &'a Terrain,
    gap: f64,
    /// How far its centre keeps from the edges of the world.
    inset: f64,
    bodies: Vec<Obstacle>,
}

impl<'a> Pathfinder<'a> {
    /// The solids of `layer` are obstacles, and so are the fixed bodies that `is_obstacle`.
    pub fn new(
        context: &'a CheckContext,
        track: &'a Track,
        (layer, clearance): (LayerId, Clearance),
        is_obstacle: impl Fn(&Track) -> bool,
    ) -> Self {
        let (world_index, mut bodies, mut colliders) = (&context.config.world_index, Vec::new(), Vec::new());
        // A box may have to turn anywhere on its way.
        let radius = track.now.radius * world_index.kinds[track.kind].outer_ratio;
        let gap = clearance.radii * radius;
        for other in context.scene.tracks.iter().filter(|other| other.is_fixed && is_obstacle(other)) {
            let mut collider = other.collider(world_index, context.nearest_image(track, other.now.at));
            if world_index.axes.has_height() {
                colliders.push(collider);
                continue;
            } else if collider.form != Form::Cuboid {
                collider.half = Vec3::splat((clearance.contacts * (collider.radius() + radius) - gap).max(gap / 2.0));
            }
            bodies.extend(collider.obstacles());
        }
        Self {
            context,
            track,
            colliders,
            terrain: world_index.terrain(layer),
            gap,
            inset: if clearance.minds_edges { gap } else { 0.0 },
            bodies,
        }
    }

    /// On its own layer, among all the fixed bodies but one that stands on its goal.
    pub fn for_body(context: &'a CheckContext, track: &'a Track, layer: LayerId, clearance: Clearance) -> Self {
        let stands_on = |other: &Track, goal| {
            let centre = context.nearest_image(track, other.now.at);
            other
                .collider(&context.config.world_index, centre)
                .contains(context.nearest_image(track, goal).at_height(track.goal_height))
        };
        Self::new(context, track, (layer, clearance), |other| {
            other.now.layer == track.now.layer && track.now.goal.is_none_or(|goal| !stands_on(other, goal))
        })
    }

    /// `inset` is how far its centre keeps from the edges of the world.
    pub fn free_space(&self, inset: f64) -> FreeSpace<'_> {
        let (world, limits) = (self.context.config.world(), self.context.limits);
        let area = (limits.is_on(Invariant::Bounds) && !world.wrap)
            .then(|| self.context.config.world_index.bounds.grown(limits.tolerance - inset));
        FreeSpace { terrain: self.terrain, bodies: &self.bodies, gap: self.gap, area }
    }

    /// The nearest point to `at` where the whole clearance is free, if no solid lies between.
    pub fn start_near(&self, at: Vec2) -> Option<Vec2> {
        let (space, slack) = (self.free_space(0.0), 2.0 * self.context.limits.tolerance);
        let centres = FreeSpace { gap: 1e-6 * self.gap, bodies: &[], ..space };
        let (points, own) =
            (space.free_points(at, 1.5 * self.gap + slack), centres.free_points(at, slack + centres.gap * 2.0));
        points.into_iter().find(|&start| own.iter().any(|&own| centres.is_clear(own, start)))
    }

    /// From `from` to within `reach` of `goal`.
    pub fn path(&self, from: Vec2, goal: Vec2, reach: f64) -> Path {
        if self.is_in_level() {
            return self.path_in_level(from.at_height(self.track.now.height), goal);
        }
        let [from, goal] = [from, goal].map(|point| self.context.nearest_image(self.track, point));
        let space = self.free_space(0.0);
        let is_inside = space.area.is_none_or(|area| area.nearest(goal).distance(goal) <= reach);
        let end = space.free_points(goal, reach).first().copied().filter(|_| is_inside);
        let Some((start, end)) = self.start_near(from).zip(end) else { return Path::None };
        let has_pathfinder = self.context.config.world().pathfinding;
        if !has_pathfinder && !space.is_clear(start, end) {
            return Path::None;
        }
        self.free_space(self.inset).shortest(start, end, f64::INFINITY)
    }

    /// The length of the shortest path between each side of `from` and each side of `goal`, with the steps to those sides.
    /// A point that is not free may lie between two obstacles, and a body may leave or near it by either side.
    pub fn lengths(&self, from: Vec3, goal: Vec2) -> Vec<Path> {
        if self.is_in_level() {
            return vec![self.path_in_level(from, goal)];
        }
        let (space, radius) = (self.free_space(self.inset), self.track.now.radius);
        let [(from, starts), (goal, ends)] = [Vec2::of(from), goal].map(|point| {
            let point = self.context.nearest_image(self.track, point);
            let depth = self.bodies.iter().map(|body| -body.distance(point)).fold(0.0, f64::max);
            (point, self.free_space(0.0).sides(point, 2.0 * (depth + self.gap) + radius))
        });
        let between = |(&start, &end): (&Vec2, &Vec2)| match space.shortest(start, end, f64::INFINITY) {
            Path::Found { length, least, heading } => {
                let steps = from.distance(start) + end.distance(goal);
                Path::Found { length: length + steps, least: least + steps, heading }
            }
            path => path,
        };
        itertools::iproduct!(&starts, &ends).map(between).collect()
    }

    /// The corners of a short path between two places for its centre, to draw.
    pub fn route(&self, from: Vec3, goal: Vec3) -> Option<Vec<Vec3>> {
        let between = if self.is_in_level() {
            self.route_in_level([from, goal])?
        } else {
            let (space, reach) = (self.free_space(0.0), 8.0 * self.track.now.radius);
            let [start, end] = [from, goal].map(|point| space.free_points(Vec2::of(point), reach).first().copied());
            let (corners, _) = self.free_space(self.inset).corners(start?, end?, f64::INFINITY).ok()?;
            corners.into_iter().map(|corner| corner.at_height(from.z)).collect()
        };
        Some([vec![from], between, vec![goal]].concat())
    }

    /// All of its input if that is open for `distance`, or else its slide along a solid.
    fn open_motion(&self, distance: f64) -> Option<Vec2> {
        let (space, input) = (self.free_space(self.inset), self.track.steered);
        let start = self.start_near(self.track.now.at)?;
        let touched = space.near(start, 1.05 * self.gap + self.track.now.speed);
        motions(input, touched.iter().map(|obstacle| obstacle.project(start).normal)).find(|motion| {
            let far = start + motion.unit() * distance;
            space.area.is_none_or(|area| area.contains(far)) && space.is_clear(start, far)
        })
    }
}

/// `input`, then its slides along the walls with these normals.
pub(super) fn motions(input: Vec2, normals: impl Iterator<Item = Vec2>) -> impl Iterator<Item = Vec2> {
    let slides =
        normals.filter(move |normal| normal.dot(input) < 0.0).map(move |normal| input - normal * normal.dot(input));
    [input].into_iter().chain(slides.filter(|slide| slide.length() >= MIN_SLIDE))
}

/// The part of its input that a steered body could follow for `distance`, wherever within its radius solids stop it.
pub(super) fn steered_motion(context: &CheckContext, track: &Track, distance: f64) -> Option<Vec2> {
    let pathfinder = || Pathfinder::for_body(context, track, track.now.layer, Clearance::EXACT);
    let is_in_level = context.config.world_index.axes.has_height();
    let (world_index, angle) = (&context.config.world_index, context.config.world_index.axes.rotation(track.angle).z);
    let (kind, facing) = (&world_index.kinds[track.kind], Vec2::new(angle.cos(), angle.sin()));
    // A long vehicle that is up against a solid may have no room to turn.
    let is_vehicle = kind.form == Form::Cuboid && world_index.world.kinds[track.kind].turn_radius.is_some();
    let reach = kind.outer_ratio * track.now.radius;
    let can_face = |motion: &Vec2| {
        let is_hemmed_in =
            || track.now.has_fixed_neighbour || world_index.distance_to_wall(track, &track.now, reach) < reach;
        !is_vehicle || facing.dot(motion.unit()) > FACING_COSINE || !is_hemmed_in()
    };
    if is_in_level {
        return pathfinder().open_motion_in_level(distance).filter(can_face);
    }
    // A centre that is where two solids meet at a point may be on either side of them.
    let centre = Pathfinder::for_body(context, track, track.now.layer, Clearance::TIGHT);
    let is_on_one_side =
        || centre.free_space(0.0).sides(track.now.at, 2.0 * (context.limits.tolerance + centre.gap)).len() == 1;
    (kind.has_shape || centre.open_motion(distance).is_some() && is_on_one_side())
        .then(|| pathfinder().open_motion(distance))?
        .filter(can_face)
}
