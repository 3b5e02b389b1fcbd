//! A world, indexed for the checks and the search.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::collider::{Collider, Form};
use super::ground::Ground;
use super::level::Level;
use super::terrain::Terrain;
use super::track::{Pose, Track};
use super::walkable::{Profile, Walkable};
use crate::engine::{Axes, BodyShape, Expectation, Kind, Origin, Rect, Solid, World};
use crate::math::{Aabb2, Vec2, Vec3};
use crate::scenario::name::{folded, is_near_miss};
use crate::scenario::{Name, Point};

/// A kind that gives no `slope` climbs this many degrees.
const DEFAULT_SLOPE: f64 = 45.0;

/// The place of a layer among the world's, or a hash of a name that only a frame gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LayerId(u32);

impl LayerId {
    /// One that no solid names.
    pub const OTHER: Self = Self(u32::MAX);
}

/// A kind, by its place in the world's list.
pub(crate) struct KindInfo {
    pub name: Name,
    pub radius: f64,
    pub speed: f64,
    pub layer: LayerId,
    /// Solids stop its surface, and not only its centre.
    pub has_shape: bool,
    pub form: Form,
    /// Its half-extents.
    pub half: Vec3,
    /// How far below its centre its position is.
    pub origin_depth: f64,
    pub profile: Profile,
    ground: OnceLock<Ground>,
    /// Infinite if it stops at once.
    pub acceleration: f64,
    /// Its outer radius over its `radius`.
    pub outer_ratio: f64,
}

pub(crate) struct WorldIndex {
    pub world: Arc<World>,
    pub axes: Axes,
    /// The plan of the bounds, and their bottom and top.
    pub bounds: Aabb2,
    pub heights: [f64; 2],
    pub kinds: Vec<KindInfo>,
    /// Bodies are neighbours within this share of their contact distance, plus both speeds.
    pub neighbour_share: f64,
    pub avoidance: f64,
    pub has_boxes: bool,
    pub(super) fatal_regions: Vec<Rect>,
    /// Those of the kinds, then those that only solids name.
    layers: Vec<Name>,
    /// By layer, then one for every other layer.
    solids: Vec<Arc<Solids>>,
}

/// Those that stop one layer. In a world with height, its terrain is empty.
struct Solids {
    terrain: Terrain,
    level: Option<Level>,
}

impl KindInfo {
    fn new(name: &Name, kind: &Kind, layer: LayerId, axes: Axes) -> Self {
        let half = kind.shape.map_or(Vec3::splat(kind.radius), |shape| shape.half_extents(axes));
        let form = match kind.shape {
            Some(BodyShape::Box(_) | BodyShape::Cuboid(_)) => Form::Cuboid,
            Some(BodyShape::Cylinder(_)) if axes.has_height() => Form::Cylinder,
            _ => Form::Capsule,
        };
        let outer_radius = if form == Form::Cuboid && !axes.is_side_view() { Vec2::of(half).length() } else { half.x };
        let height = if axes.has_height() { 2.0 * half.z } else { 0.0 };
        // Ground of exactly that slope must count, whatever the rounding.
        let slope = (kind.slope.unwrap_or(DEFAULT_SLOPE) + 0.1).min(80.0).to_radians();
        let step = kind.step.filter(|_| axes.has_height()).unwrap_or(0.0);
        Self {
            name: name.clone(),
            radius: kind.radius,
            speed: kind.speed,
            layer,
            has_shape: kind.shape.is_some(),
            form,
            half,
            origin_depth: if kind.origin == Origin::Feet { height / 2.0 } else { 0.0 },
            profile: Profile {
                radius: half.x.min(half.y),
                outer_radius,
                height,
                step,
                slope_cosine: slope.cos(),
                slope_tangent: slope.tan(),
            },
            ground: OnceLock::new(),
            acceleration: kind.acceleration.unwrap_or(f64::INFINITY),
            outer_ratio: outer_radius / kind.radius,
        }
    }
}

impl WorldIndex {
    pub fn new(world: Arc<World>, neighbour_share: f64, avoidance: f64) -> Result<Self> {
        let axes = world.axes();
        let mut index = Self {
            world: world.clone(),
            axes,
            bounds: world.plan_bounds(),
            heights: axes.heights_of(world.bounds),
            fatal_regions: world.regions_that(Expectation::Fatal).map(|(_, rect)| rect).collect(),
            kinds: Vec::new(),
            neighbour_share,
            avoidance,
            has_boxes: false,
            layers: world.kinds.values().map(|kind| kind.layer.clone()).unique_by(|layer| folded(layer)).collect(),
            solids: Vec::new(),
        };
        let mut unknown = Vec::new();
        for (number, solid) in world.solids.iter().enumerate() {
            for layer in solid.blocks.iter().flatten() {
                index.check_layer(layer).with_context(|| format!("world.solids[{number}].blocks"))?;
                unknown.extend(index.place_of(layer).is_none().then(|| layer.clone()));
            }
        }
        index.layers.extend(unknown.into_iter().unique_by(|layer| folded(layer)));
        index.solids = index.solids_by_layer()?;
        index.kinds =
            world.kinds.iter().map(|(name, kind)| KindInfo::new(name, kind, index.layer(&kind.layer), axes)).collect();
        index.has_boxes = index.kinds.iter().any(|kind| kind.form == Form::Cuboid);
        Ok(index)
    }

    /// A layer that no solid names shares the solids of every other such layer.
    fn solids_by_layer(&self) -> Result<Vec<Arc<Solids>>> {
        let names = |solid: &Solid, place| solid.blocks.iter().flatten().any(|layer| self.place_of(layer) == place);
        let build = |place: Option<usize>| -> Result<_> {
            let solids =
                self.world.solids.iter().enumerate().filter(|(_, solid)| solid.blocks.is_none() || names(solid, place));
            let level =
                self.axes.has_height().then(|| Level::new(&self.world, &solids.clone().collect_vec())).transpose()?;
            let flat = solids.map(|(_, solid)| solid).filter(|_| level.is_none()).collect_vec();
            Ok(Arc::new(Solids { terrain: Terrain::new(&self.world, &flat), level }))
        };
        let common = build(None)?;
        let own = |place| match self.world.solids.iter().any(|solid| names(solid, Some(place))) {
            true => build(Some(place)),
            false => Ok(common.clone()),
        };
        (0..self.layers.len()).map(own).chain([Ok(common.clone())]).collect()
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        let letters = |name| str::chars(name).filter(|letter| !" -_".contains(*letter)).flat_map(char::to_lowercase);
        let exact = self.layers.iter().position(|layer| layer == name);
        exact.or_else(|| self.layers.iter().position(|layer| letters(layer).eq(letters(name))))
    }

    /// Any name may be a layer, unless it looks like a slip for one that is declared. Layers are often numbered.
    pub(super) fn check_layer(&self, name: &str) -> Result<()> {
        let letters = |name: &str| name.replace(|letter: char| letter.is_ascii_digit(), "");
        let is_slip = |layer: &&Name| is_near_miss(name, layer) && letters(name) != letters(layer);
        match self.place_of(name).map_or_else(|| self.layers.iter().find(is_slip), |_| None) {
            Some(layer) => bail!("unknown layer `{name}`; the nearest is `{layer}`"),
            None => Ok(()),
        }
    }

    pub fn layer(&self, name: &Name) -> LayerId {
        LayerId(
            self.place_of(name)
                .map_or_else(|| FxBuildHasher.hash_one(folded(name)) as u32 | 1 << 31, |place| place as u32),
        )
    }

    /// The solids that stop `layer`, in a flat world.
    #[inline]
    pub fn terrain(&self, layer: LayerId) -> &Terrain {
        &self.solids[(layer.0 as usize).min(self.layers.len())].terrain
    }

    /// The same in a world with height.
    #[inline]
    pub fn level(&self, layer: LayerId) -> Option<&Level> {
        self.solids[(layer.0 as usize).min(self.layers.len())].level.as_ref()
    }

    pub fn walkable(&self, kind: usize, layer: LayerId) -> Walkable<'_> {
        Walkable { profile: self.kinds[kind].profile, terrain: self.terrain(layer), level: self.level(layer) }
    }

    /// It is sampled when it is first asked for, which takes seconds on a large level.
    pub fn ground(&self, kind: usize) -> &Ground {
        self.kinds[kind].ground.get_or_init(|| Ground::new(&self.world, &self.walkable(kind, self.kinds[kind].layer)))
    }

    /// From the centre of `track` in `pose` to the nearest wall, in the plan and up to `farthest`. Negative in a solid.
    pub fn distance_to_wall(&self, track: &Track, pose: &Pose, farthest: f64) -> f64 {
        let Some(level) = self.level(pose.layer) else { return self.terrain(pose.layer).distance(pose.at, farthest) };
        let (body, walkable) = (
            Collider { centre: pose.centre(), ..track.collider(self, pose.at) },
            self.walkable(track.kind, pose.layer),
        );
        match level.depth_inside(body.centre) {
            depth if depth > 0.0 => -depth,
            _ => {
                let walls = walkable.walls(&body, (farthest - walkable.profile.radius).max(0.0));
                walls.iter().map(|wall| (wall.distance + walkable.profile.radius).max(0.0)).fold(farthest, f64::min)
            }
        }
    }

    /// The position of a body of this kind that stands at `at`, on the storey that is nearest to the height `near`. Where
    /// there is no ground, its feet are at that height.
    pub fn place(&self, kind: usize, at: Vec2, near: f64) -> Point {
        let info = &self.kinds[kind];
        let walks = self.axes.has_height()
            && (self.world.kinds[kind].walks() || info.speed == 0.0 || self.world.kinds[kind].fall_speed.is_some());
        let stand = walks.then(|| self.walkable(kind, info.layer).stand_nearest(at, near)).flatten();
        // On a slope, the shape touches the ground to one side.
        let feet = stand.map_or(near, |(height, face)| {
            let lift = if info.form == Form::Capsule { 1.0 - face.normal.z } else { Vec2::of(face.normal).length() };
            height + info.profile.outer_radius * lift / face.normal.z
        });
        self.axes.to_engine(at.at_height(feet + info.profile.height / 2.0 - info.origin_depth))
    }

    /// Where the feet of a body of this kind are, if its position is `point`.
    pub fn feet_at(&self, kind: usize, point: Point) -> Vec3 {
        self.axes.to_rig(point) + Vec3::Z * (self.kinds[kind].origin_depth - self.kinds[kind].profile.height / 2.0)
    }

    /// Whether the world line lets a body of this kind and team be spawned at `point`, other bodies apart.
    pub fn allows_spawn(&self, kind: usize, team: u32, point: Point) -> bool {
        let (world, info, feet) = (&self.world, &self.kinds[kind], self.feet_at(kind, point));
        // A shape may be spawned at any angle.
        let own = if info.has_shape { info.profile.outer_radius } else { 0.0 };
        let least = own.max(world.spawn_clearance) + 1e-6 * info.radius;
        let is_in_area = world.spawn_areas.is_empty() || world.spawn_areas_of(team).any(|area| area.contains(point));
        let is_free = || match self.level(info.layer) {
            None => self.terrain(info.layer).distance(Vec2::of(feet), least) >= least,
            Some(level) => {
                let (centre, half) = (
                    feet + Vec3::Z * info.half.z,
                    Vec3::new(least, least, info.half.z).max(Vec3::splat(info.radius / 10.0)),
                );
                let body = Collider { centre, rotation: Vec3::ZERO, half, form: Form::Cylinder };
                let needs_ground = world.kinds[kind].walks() && world.spawn_areas.is_empty();
                level.is_clear_of(&body.with_raised_bottom(info.profile.climb(least)))
                    && (!needs_ground
                        || level
                            .face_below(centre, info.half.z + info.profile.climb(least))
                            .is_some_and(|(z, _)| z <= feet.z + info.radius / 50.0))
            }
        };
        world.bounds.contains(point) && is_in_area && (world.relocates && world.spawn_clearance == 0.0 || is_free())
    }
}
