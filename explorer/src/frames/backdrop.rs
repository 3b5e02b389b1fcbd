//! What the pages draw under the bodies: a world as flat shapes, from above or from the side.

use itertools::Itertools;
use parry3d_f64::bounding_volume::Aabb;
use serde::Serialize;

use super::level::Face;
use super::outline::Outline;
use super::world_index::WorldIndex;
use crate::engine::{Expectation, Solid};
use crate::math::{Aabb2, Vec2, Vec3};
use crate::scenario::{Name, Point};

/// Of a larger level, the largest faces are drawn.
const MAX_FACES: usize = 100_000;
/// A face is drawn as a wall if its normal rises less than this.
const MAX_WALL_NORMAL: f64 = 0.5;

#[derive(Default, Serialize)]
pub(crate) struct Backdrop {
    pub bounds: [f64; 4],
    wraps: bool,
    /// The triangles of a level that are not steep. Without them, all within the bounds is ground.
    pub floors: Option<Vec<[Vec2; 3]>>,
    pub walls: Vec<[Vec2; 3]>,
    pub solids: Vec<FlatSolid>,
    pub regions: Vec<(Name, Expectation, [f64; 4])>,
}

#[derive(Serialize)]
pub(crate) struct FlatSolid {
    /// The outer ring, then the holes. A circle is one corner with a radius.
    pub rings: Vec<Vec<Vec2>>,
    pub radius: f64,
    #[serde(skip)]
    pub extent: Aabb2,
}

impl Backdrop {
    /// Of a 3D level it has what is within `seen`, so that a roof hides nothing.
    pub fn new(world_index: &WorldIndex, seen: Option<Aabb>) -> Self {
        let (world, axes) = (&world_index.world, world_index.axes);
        let numbers = |rect| {
            let Aabb2 { low, high } = axes.view_of(rect);
            [low.x, low.y, high.x, high.y]
        };
        let mut backdrop = Self {
            bounds: numbers(world.bounds),
            wraps: world.wrap,
            regions: world.regions.iter().map(|(name, own)| (name.clone(), own.expect, numbers(own.rect))).collect(),
            ..Self::default()
        };
        if !axes.is_3d() {
            let flatten = |solid: &Solid| {
                let view = |&corner: &Vec2| axes.view(axes.to_rig(Point::new(corner.x, corner.y)));
                let outer = Outline::new(&solid.shape);
                FlatSolid {
                    rings: Outline::all_of(solid).map(|ring| ring.corners.iter().map(view).collect()).collect(),
                    radius: outer.radius,
                    extent: Aabb2::new(view(&outer.extent.low), view(&outer.extent.high)),
                }
            };
            backdrop.solids = world.solids.iter().map(flatten).collect();
            return backdrop;
        }
        let seen = seen.unwrap_or(Aabb::new(Vec3::splat(-f64::MAX), Vec3::splat(f64::MAX)));
        let layer = world_index.kinds.iter().find(|kind| kind.speed > 0.0).map(|kind| kind.layer);
        let faces =
            layer.and_then(|layer| world_index.level(layer)).into_iter().flat_map(|level| level.faces_in(&seen));
        let largest = faces.k_largest_relaxed_by(MAX_FACES, |a, b| a.triangle.area().total_cmp(&b.triangle.area()));
        let (walls, floors): (Vec<_>, _) = largest.partition(|face| face.normal.z < MAX_WALL_NORMAL);
        let plan = |faces: Vec<Face>| faces.iter().map(|face| face.triangle.vertices().map(Vec2::of)).collect();
        Self { floors: Some(plan(floors)), walls: plan(walls), ..backdrop }
    }
}
