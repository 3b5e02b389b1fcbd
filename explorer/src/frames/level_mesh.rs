//! Turns the solids of a world with height into triangles.

use anyhow::{Context, Result};
use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::shape::TriMesh;

use super::terrain::Terrain;
use crate::engine::{Mesh, Shape, Solid, World};
use crate::math::{Vec2, Vec3};

/// The sides of the polygon that stands for a circle in a side view.
const CIRCLE_SIDES: u32 = 48;

/// Triangles in the rig's axes.
#[derive(Default)]
pub(super) struct LevelMesh {
    vertices: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    /// Those of its solids that are boxes, and so have an inside.
    pub boxes: Vec<Aabb>,
}

impl LevelMesh {
    /// Of solids in a 3D world, each with its place in the world's list.
    pub fn of_solids(world: &World, solids: &[(usize, &Solid)]) -> Result<Self> {
        let (axes, mut all) = (world.axes(), Self::default());
        for &(number, solid) in solids {
            let mut add_mesh =
                |mesh: &Mesh| all.add(mesh.vertices.iter().map(|&vertex| axes.to_rig(vertex)), &mesh.triangles);
            match &solid.shape {
                Shape::Mesh(mesh) => add_mesh(mesh),
                Shape::File(path) => add_mesh(&Mesh::read(path).with_context(|| format!("world.solids[{number}]"))?),
                Shape::Box(rect) if solid.one_way => {
                    all.add_quad(
                        axes.plan_of(*rect).corners().map(|corner| corner.at_height(axes.heights_of(*rect)[1])),
                    );
                }
                Shape::Box(rect) => {
                    let aabb = Aabb::new(axes.to_rig(rect.low), axes.to_rig(rect.high));
                    let (vertices, triangles) = aabb.to_trimesh();
                    all.add(vertices, &triangles);
                    all.boxes.push(aabb);
                }
                _ => {}
            }
        }
        Ok(all)
    }

    /// Draws the outlines of a side view out across its plan. Of one-way solids only the tops are kept.
    pub fn of_section(world: &World, section: &Terrain, is_one_way: bool) -> Self {
        let (axes, depth, mut all) = (world.axes(), Vec3::Y * world.plan_bounds().size().y, Self::default());
        let mut add_side = |ends: [Vec2; 2], has_outside: bool| {
            let faces_up = axes.to_rig((ends[0] - ends[1]).left().to_point()).z > 0.0;
            let [a, b] = ends.map(|end| axes.to_rig(end.to_point()));
            if !is_one_way || faces_up || !has_outside {
                all.add_quad([a - depth, b - depth, b + depth, a + depth]);
            }
        };
        for obstacle in section.obstacles() {
            if obstacle.radius == 0.0 {
                add_side(obstacle.ends, obstacle.is_edge());
                continue;
            }
            let corner = |number| {
                obstacle.ends[0] + Vec2::heading(f64::from(number) / f64::from(CIRCLE_SIDES)) * obstacle.radius
            };
            for number in 0..CIRCLE_SIDES {
                add_side([corner(number), corner(number + 1)], true);
            }
        }
        all
    }

    fn add_quad(&mut self, corners: [Vec3; 4]) {
        self.add(corners, &[[0, 1, 2], [0, 2, 3]]);
    }

    fn add(&mut self, vertices: impl IntoIterator<Item = Vec3>, triangles: &[[u32; 3]]) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(vertices);
        let has_area = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|corner| self.vertices[corner as usize]);
            (b - a).cross(c - a).try_normalize().is_some()
        };
        self.triangles.extend(triangles.iter().map(|corners| corners.map(|corner| first + corner)).filter(has_area));
    }

    /// `None` if it has no triangles.
    pub fn indexed(self) -> Option<TriMesh> {
        TriMesh::new(self.vertices, self.triangles).ok()
    }
}
