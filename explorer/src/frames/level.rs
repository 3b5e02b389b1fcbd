//! The solids that stop one layer, in a world with height. Every query of the triangles is parry's.

use anyhow::Result;
use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy};
use parry3d_f64::query::{PointQuery, Ray, RayCast};
use parry3d_f64::shape::{TriMesh, Triangle};

use super::collider::Collider;
use super::level_mesh::LevelMesh;
use super::terrain::Terrain;
use crate::engine::{Axes, Solid, World};
use crate::math::{Vec2, Vec3};

pub(crate) struct Level {
    solid: Option<TriMesh>,
    one_way: Option<TriMesh>,
    inside: Inside,
}

/// What has an inside. A mesh has none, since it need not be closed.
enum Inside {
    Boxes(Vec<Aabb>, Bvh),
    /// The solids of a side view, in its own axes.
    Section(Box<Terrain>, Axes),
}

/// One triangle.
#[derive(Clone, Copy)]
pub(crate) struct Face {
    pub id: u32,
    pub triangle: Triangle,
    /// It never points down, since the winding is not trusted.
    pub normal: Vec3,
    pub is_one_way: bool,
}

impl Face {
    /// Where it is straight above or below `at`, if it is.
    pub fn height_at(&self, at: Vec2) -> Option<f64> {
        let Aabb { mins, maxs } = self.triangle.local_aabb();
        let is_over = self.normal.z > 1e-6 && (mins.x..=maxs.x).contains(&at.x) && (mins.y..=maxs.y).contains(&at.y);
        let ray = Ray::new(at.at_height(maxs.z + (maxs.x - mins.x)), -Vec3::Z);
        is_over.then(|| self.triangle.cast_local_ray(&ray, f64::MAX, true))?.map(|_| self.plane_height_at(at))
    }

    /// The same for its whole plane, which must not be upright.
    pub fn plane_height_at(&self, at: Vec2) -> f64 {
        self.triangle.a.z - (at - Vec2::of(self.triangle.a)).dot(Vec2::of(self.normal)) / self.normal.z
    }

    pub fn meets(&self, collider: &Collider) -> bool {
        self.triangle.local_aabb().intersects(&collider.aabb()) && collider.intersects(&self.triangle)
    }
}

fn cast(mesh: Option<&TriMesh>, from: Vec3, to: Vec3) -> Option<f64> {
    mesh.filter(|_| from != to)?.cast_local_ray(&Ray::new(from, to - from), 1.0, true)
}

impl Level {
    /// Each solid comes with its place in the world's list.
    pub fn new(world: &World, solids: &[(usize, &Solid)]) -> Result<Self> {
        let (one_way, solid): (Vec<_>, Vec<_>) = solids.iter().partition(|(_, solid)| solid.one_way);
        if world.axes().is_side_view() {
            let [one_way, solid] = [one_way, solid].map(|solids: Vec<(usize, &Solid)>| {
                Terrain::new(world, &solids.into_iter().map(|(_, solid)| solid).collect::<Vec<_>>())
            });
            return Ok(Self {
                solid: LevelMesh::of_section(world, &solid, false).indexed(),
                one_way: LevelMesh::of_section(world, &one_way, true).indexed(),
                inside: Inside::Section(Box::new(solid), world.axes()),
            });
        }
        let mut solid = LevelMesh::of_solids(world, &solid)?;
        let boxes = std::mem::take(&mut solid.boxes);
        let tree = Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes);
        let one_way = LevelMesh::of_solids(world, &one_way)?.indexed();
        Ok(Self { solid: solid.indexed(), one_way, inside: Inside::Boxes(boxes, tree) })
    }

    fn face(&self, mesh: &TriMesh, number: u32, is_one_way: bool) -> Face {
        let triangle = mesh.triangle(number);
        let normal = triangle.scaled_normal().normalize_or_zero();
        let first = self.solid.as_ref().filter(|_| is_one_way).map_or(0, |solid| solid.num_triangles() as u32);
        Face { id: first + number, triangle, normal: if normal.z < 0.0 { -normal } else { normal }, is_one_way }
    }

    fn meshes(&self) -> impl Iterator<Item = (&TriMesh, bool)> {
        self.solid.iter().map(|mesh| (mesh, false)).chain(self.one_way.iter().map(|mesh| (mesh, true)))
    }

    /// The faces whose boxes meet `area`.
    pub fn faces_in<'a>(&'a self, area: &'a Aabb) -> impl Iterator<Item = Face> {
        self.meshes().flat_map(move |(mesh, is_one_way)| {
            mesh.bvh().intersect_aabb(area).map(move |number| self.face(mesh, number, is_one_way))
        })
    }

    /// The same, less the one-way ones.
    pub fn solid_faces_in<'a>(&'a self, area: &'a Aabb) -> impl Iterator<Item = Face> {
        self.faces_in(area).filter(|face| !face.is_one_way)
    }

    /// The share of the line at which it meets a face that is not one-way.
    pub fn cast(&self, from: Vec3, to: Vec3) -> Option<f64> {
        cast(self.solid.as_ref(), from, to)
    }

    /// The same for the one-way faces, whichever way the line goes.
    pub fn cast_one_way(&self, from: Vec3, to: Vec3) -> Option<f64> {
        cast(self.one_way.as_ref(), from, to)
    }

    /// The height of the first face within `depth` below `from`, and that face.
    pub fn face_below(&self, from: Vec3, depth: f64) -> Option<(f64, Face)> {
        let hits = self.meshes().filter_map(|(mesh, is_one_way)| {
            let hit = mesh.cast_local_ray_and_get_normal(&Ray::new(from, -Vec3::Z), depth, true)?;
            Some((from.z - hit.time_of_impact, self.face(mesh, hit.subshape, is_one_way)))
        });
        hits.max_by(|a, b| a.0.total_cmp(&b.0))
    }

    pub fn has_face_within(&self, point: Vec3, reach: f64) -> bool {
        let area = Aabb::from_half_extents(point, Vec3::splat(reach));
        self.solid_faces_in(&area).any(|face| face.triangle.distance_to_local_point(point, true) < reach)
    }

    /// How deep `point` is in a solid, or 0.
    pub fn depth_inside(&self, point: Vec3) -> f64 {
        match &self.inside {
            Inside::Section(section, axes) => -section.distance(axes.to_engine(point).xy(), 0.0),
            Inside::Boxes(boxes, tree) => {
                let depth = |aabb: &Aabb| (point - aabb.mins).min(aabb.maxs - point).min_element();
                let area = Aabb::new(point, point);
                tree.intersect_aabb(&area).map(|number| depth(&boxes[number as usize])).fold(0.0, f64::max)
            }
        }
    }

    pub fn is_clear_of(&self, collider: &Collider) -> bool {
        let area = collider.aabb();
        !self.solid_faces_in(&area).any(|face| collider.intersects(&face.triangle))
            && self.depth_inside(collider.centre) <= 0.0
    }
}
