//! A body's paths in a world with height. Each is one that it can surely walk, so no jump is ever asked of it.

use super::pathfinder::{Pathfinder, motions};
use crate::frames::{Collider, Footing, Path};
use crate::math::{Vec2, Vec3};

const OPEN_DIRECTIONS: u32 = 16;

impl Pathfinder<'_> {
    pub fn is_in_level(&self) -> bool {
        self.context.config.world_index.axes.has_height()
    }

    /// Whether a fixed body is within `reach` of the body, were its feet at `feet`.
    fn is_near_fixed_body(&self, feet: Vec3, reach: f64) -> bool {
        let profile = &self.context.config.world_index.kinds[self.track.kind].profile;
        self.colliders.iter().any(|other| {
            (other.centre.z - feet.z - profile.height / 2.0).abs() < other.half.z + profile.height / 2.0
                && Vec2::of(other.centre - feet).length() < other.outer_radius() + profile.outer_radius + reach
        })
    }

    /// The height of its feet after a straight walk from `centre`, if that is open.
    fn walk(&self, centre: Vec3, way: Vec2, distance: f64) -> Option<f64> {
        let (world_index, track) = (&self.context.config.world_index, self.track);
        let (body, end) =
            (Collider { centre, ..track.collider(world_index, track.now.at) }, Vec2::of(centre) + way * distance);
        let meets_body = self.colliders.iter().any(|other| {
            let nearest = Vec2::of(other.centre).onto(Vec2::of(centre), end);
            self.is_near_fixed_body(nearest.at_height(body.feet()), 0.0)
        });
        (track.now.footing == Footing::Ground && !meets_body && world_index.bounds.depth(end) >= track.now.radius)
            .then_some(())?;
        world_index.walkable(track.kind, track.now.layer).walk(
            world_index.level(track.now.layer)?,
            &body,
            way,
            distance,
        )
    }

    pub fn open_motion_in_level(&self, distance: f64) -> Option<Vec2> {
        let (world_index, track) = (&self.context.config.world_index, self.track);
        let body = track.collider(world_index, track.now.at);
        let walls = world_index.walkable(track.kind, track.now.layer).walls(&body, track.now.radius / 20.0);
        motions(track.steered, walls.iter().map(|wall| wall.normal))
            .find(|motion| self.walk(body.centre, motion.unit(), distance).is_some())
    }

    pub fn has_open_ground(&self, distance: f64) -> bool {
        let step = if self.context.config.world_index.axes.is_side_view() { OPEN_DIRECTIONS / 2 } else { 1 };
        let mut ways = (0..OPEN_DIRECTIONS)
            .step_by(step as usize)
            .map(|turn| Vec2::heading(f64::from(turn) / f64::from(OPEN_DIRECTIONS)));
        ways.any(|way| self.walk(self.track.now.centre(), way, distance).is_some())
    }

    /// The places for its centre between two others.
    pub fn route_in_level(&self, ends: [Vec3; 2]) -> Option<Vec<Vec3>> {
        let (world_index, kind) = (&self.context.config.world_index, self.track.kind);
        if !world_index.world.pathfinding {
            return Some(Vec::new());
        }
        let (ground, up) = (world_index.ground(kind), Vec3::Z * world_index.kinds[kind].half.z);
        let (walkable, feet) = (world_index.walkable(kind, self.track.now.layer), ends.map(|centre| centre - up));
        let steps = ground.sure_steps(&walkable, feet, |feet| self.is_near_fixed_body(feet, ground.side)).ok()?;
        Some(steps.into_iter().map(|feet| feet + up).collect())
    }

    /// From a place for its centre, to `goal` at the height of its own goal.
    pub fn path_in_level(&self, from: Vec3, goal: Vec2) -> Path {
        let (world_index, track) = (&self.context.config.world_index, self.track);
        let (kind, line) = (&world_index.kinds[track.kind], goal - Vec2::of(from));
        let feet = [from, goal.at_height(track.goal_height)].map(|centre| centre - Vec3::Z * kind.half.z);
        if !world_index.world.pathfinding {
            let arrives = self
                .walk(from, line.unit(), line.length())
                .is_some_and(|end| (end - feet[1].z).abs() <= kind.profile.climb(kind.radius));
            return if arrives { Path::straight(line.length(), line.unit()) } else { Path::None };
        }
        let (ground, walkable) = (world_index.ground(track.kind), world_index.walkable(track.kind, kind.layer));
        ground.sure_path(&walkable, feet, |feet| self.is_near_fixed_body(feet, ground.side))
    }
}
