//! What the pages draw under the bodies. All of it is in a page's axes.

use base64::Engine;
use itertools::Itertools;
use parry3d_f64::bounding_volume::Aabb;
use serde::{Serialize, Serializer};

use super::outline::Outline;
use super::world_index::WorldIndex;
use crate::engine::{Axes, Expectation, Solid};
use crate::math::{Aabb2, Vec2, Vec3};
use crate::scenario::{Name, Point};

/// Of a larger level, the largest faces are drawn.
const MAX_FACES: usize = 250_000;
/// A face is ground if its normal rises at least this much.
pub(crate) const MIN_FLOOR_NORMAL: f64 = 0.5;
const MAX_STOREYS: usize = 12;
/// A storey has at least this share of the ground of the largest.
const MIN_STOREY_SHARE: f64 = 0.02;

#[derive(Default, Serialize)]
pub(crate) struct Backdrop {
    #[serde(serialize_with = "as_corners")]
    pub bounds: [Vec3; 2],
    pub wraps: bool,
    pub solids: Vec<FlatSolid>,
    pub regions: Vec<Region>,
    pub level: Option<LevelView>,
}

#[derive(Serialize)]
pub(crate) struct Region {
    pub name: Name,
    pub expect: Expectation,
    #[serde(serialize_with = "as_corners")]
    pub corners: [Vec3; 2],
}

#[derive(Serialize)]
pub(crate) struct FlatSolid {
    /// The outer ring, then the holes. A circle is one corner with a radius.
    pub rings: Vec<Vec<Vec2>>,
    pub radius: f64,
    #[serde(skip)]
    pub extent: Aabb2,
}

/// The solids of a 3D world.
#[derive(Serialize)]
pub(crate) struct LevelView {
    /// They are written as offsets from `origin`, since a 32-bit float is coarse far from zero.
    #[serde(serialize_with = "as_floats")]
    pub triangles: (Vec3, Vec<[Vec3; 3]>),
    /// The heights at which there is much ground, from the lowest.
    storeys: Vec<f64>,
    /// Of the tallest mobile body.
    pub tallness: f64,
}

/// Turns points in the rig's axes into 16-bit coordinates on a page: two, or in a 3D world three.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Quantiser {
    #[serde(skip)]
    axes: Axes,
    low: [f64; 3],
    step: f64,
}

/// Binary data for a page's script.
pub(crate) fn packed(bytes: impl Iterator<Item = u8>) -> String {
    base64::prelude::BASE64_STANDARD.encode(bytes.collect_vec())
}

fn as_corners<S: Serializer>(corners: &[Vec3; 2], serializer: S) -> Result<S::Ok, S::Error> {
    corners.map(|corner| corner.to_array()).serialize(serializer)
}

fn as_floats<S: Serializer>((origin, triangles): &(Vec3, Vec<[Vec3; 3]>), serializer: S) -> Result<S::Ok, S::Error> {
    let numbers = triangles.iter().flatten().flat_map(|corner| (corner - origin).to_array());
    (origin.to_array(), packed(numbers.flat_map(|number| (number as f32).to_le_bytes()))).serialize(serializer)
}

impl Quantiser {
    /// The numbers above this are left for marks in a stream.
    const STEPS: f64 = 65_000.0;

    /// It leaves room round the bounds, for the bodies that break out of them.
    pub fn new(world_index: &WorldIndex) -> Self {
        let [low, high] = world_index.axes.page_box(world_index.world.bounds);
        let room = 0.05 * (high - low).max_element();
        Self { axes: world_index.axes, low: (low - room).to_array(), step: 22.0 * room / Self::STEPS }
    }

    pub fn of(self, point: Vec3) -> impl Iterator<Item = u16> {
        let steps = ((self.axes.to_page(point) - Vec3::from(self.low)) / self.step).round().to_array();
        steps.into_iter().take(if self.axes.is_3d() { 3 } else { 2 }).map(|steps| steps.clamp(0.0, Self::STEPS) as u16)
    }
}

impl Backdrop {
    /// Of a 3D level it has what is within `seen`, which is in the rig's axes.
    pub fn new(world_index: &WorldIndex, seen: Option<Aabb>) -> Self {
        let (world, axes) = (&world_index.world, world_index.axes);
        let regions = world.regions.iter();
        let regions = regions.map(|(name, own)| Region {
            name: name.clone(),
            expect: own.expect,
            corners: axes.page_box(own.rect),
        });
        let flatten = |solid: &Solid| {
            let view = |&corner: &Vec2| Vec2::of(axes.page_point(Point::new(corner.x, corner.y)));
            let outer = Outline::new(&solid.shape);
            FlatSolid {
                rings: Outline::all_of(solid).map(|ring| ring.corners.iter().map(view).collect()).collect(),
                radius: outer.radius,
                extent: Aabb2::new(view(&outer.extent.low), view(&outer.extent.high)),
            }
        };
        Self {
            bounds: axes.page_box(world.bounds),
            wraps: world.wrap,
            solids: world.solids.iter().filter(|_| !axes.is_3d()).map(flatten).collect(),
            regions: regions.collect(),
            level: axes.is_3d().then(|| LevelView::new(world_index, seen)),
        }
    }
}

impl LevelView {
    fn new(world_index: &WorldIndex, seen: Option<Aabb>) -> Self {
        let seen = seen.unwrap_or(Aabb::new(Vec3::splat(-f64::MAX), Vec3::splat(f64::MAX)));
        let mobile = world_index.kinds.iter().filter(|kind| kind.speed > 0.0);
        let level = mobile.clone().chain(&world_index.kinds).next().and_then(|kind| world_index.level(kind.layer));
        let faces = level.into_iter().flat_map(|level| level.faces_in(&seen)).map(|face| (face.triangle.area(), face));
        let faces: Vec<_> = faces.k_largest_relaxed_by(MAX_FACES, |a, b| a.0.total_cmp(&b.0)).collect();
        let tallness = mobile.map(|kind| kind.profile.height).fold(2.0 * world_index.world.least_radius(), f64::max);
        let floors = faces.iter().filter(|(_, face)| face.normal.z >= MIN_FLOOR_NORMAL);
        let axes = world_index.axes;
        let triangles = faces.iter().map(|(_, face)| face.triangle.vertices().map(|corner| axes.to_page(corner)));
        Self {
            triangles: (axes.page_box(world_index.world.bounds)[0], triangles.collect()),
            storeys: storeys(floors.map(|(area, face)| (face.triangle.center().z, *area)), tallness),
            tallness,
        }
    }
}

/// Each of the `floors` is a height and an area. Storeys are at least `tallness` apart.
fn storeys(floors: impl Iterator<Item = (f64, f64)>, tallness: f64) -> Vec<f64> {
    let bands = floors.map(|(height, area)| ((8.0 * height / tallness).round() as i64, (height * area, area)));
    let bands = bands.into_grouping_map().reduce(|all, _, one| (all.0 + one.0, all.1 + one.1));
    let bands = bands.into_values().map(|(moment, area)| (moment / area, area)).filter(|band| band.1 > 0.0);
    let bands: Vec<_> = bands.sorted_by(|a, b| b.1.total_cmp(&a.1).then(b.0.total_cmp(&a.0))).collect();
    let mut storeys: Vec<(f64, f64)> = Vec::new();
    for &(height, area) in bands.iter().take_while(|band| band.1 >= MIN_STOREY_SHARE * bands[0].1) {
        match storeys.iter_mut().find(|storey| (storey.0 - height).abs() < tallness) {
            // A slab has as much area underneath as on top.
            Some(storey) if area > storey.1 / 2.0 => storey.0 = storey.0.max(height),
            Some(_) => {}
            None => storeys.push((height, area)),
        }
    }
    storeys.into_iter().take(MAX_STOREYS).map(|storey| storey.0).sorted_by(f64::total_cmp).collect()
}
