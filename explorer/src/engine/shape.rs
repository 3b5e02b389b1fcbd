//! The shapes of solids.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::axes::Axes;
use super::rect::Rect;
use crate::math::Vec2;
use crate::scenario::number::Whole;
use crate::scenario::{Name, Point};

/// Beyond this, products of lengths overflow.
const MAX_COORDINATE: f64 = 1e30;

/// The outline of a solid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Shape {
    /// A box of four numbers.
    Rect(Rect),
    /// The corners of a simple polygon, either way round. Two corners make a wall with no thickness.
    Polygon(Vec<Point>),
    /// The centre's x and y, and the radius.
    Circle([f64; 3]),
    /// A box of six numbers.
    Box(Rect),
    /// Triangles, in a 3D world.
    Mesh(Mesh),
    /// A level: OBJ or glTF in a 3D world, and otherwise a Tiled map.
    File(PathBuf),
}

/// It need not be closed, and its triangles may be wound either way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mesh {
    /// The corners.
    pub vertices: Vec<Point>,
    /// Three places in that list each, counted from 0.
    #[serde(deserialize_with = "read_triangles")]
    pub triangles: Vec<[u32; 3]>,
}

/// Something that stops bodies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Solid {
    /// Its outline.
    #[serde(flatten)]
    pub shape: Shape,
    /// Rings of open ground inside it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holes: Vec<Vec<Point>>,
    /// The layers that it stops. `None` is all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocks: Option<Vec<Name>>,
    /// It stops a body only from above.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub one_way: bool,
}

fn read_triangles<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<[u32; 3]>, D::Error> {
    let triangles = Vec::<[Whole<u32>; 3]>::deserialize(deserializer)?;
    Ok(triangles.into_iter().map(|corners| corners.map(|corner| corner.0)).collect())
}

impl From<Shape> for Solid {
    /// A solid that stops every layer.
    fn from(shape: Shape) -> Self {
        Self { shape, holes: Vec::new(), blocks: None, one_way: false }
    }
}

impl Mesh {
    pub(crate) fn validate(&self) -> Result<()> {
        ensure!(!self.triangles.is_empty(), "it has no triangles");
        for (number, &vertex) in self.vertices.iter().enumerate() {
            let is_sound = vertex.is_3d() && vertex.length() < MAX_COORDINATE;
            ensure!(is_sound, "vertex {number}, {vertex}, is not three finite numbers");
        }
        let count = self.vertices.len();
        match self.triangles.iter().flatten().enumerate().find(|&(_, &vertex)| vertex as usize >= count) {
            Some((place, vertex)) => bail!("triangle {} has vertex {vertex}, and there are only {count}", place / 3),
            None => Ok(()),
        }
    }
}

impl Solid {
    /// Whether it is a shape in two axes, with some extent.
    pub(super) fn has_outline(&self) -> bool {
        let (corners, radius) = self.shape.outline();
        let has_extent = corners.len() > 1 || !corners.is_empty() && radius > 0.0;
        let mut all = corners.iter().copied().chain(self.holes.iter().flatten().map(|corner| corner.xy()));
        let is_finite = all.all(|corner| corner.length() < MAX_COORDINATE);
        let are_holes_rings = self.holes.iter().all(|hole| hole.len() > 2 && radius == 0.0);
        has_extent && is_finite && (0.0..MAX_COORDINATE).contains(&radius) && are_holes_rings
    }

    /// Calls a box by the name that suits its numbers, and refuses what does not belong in a world with these axes.
    pub(super) fn complete(&mut self, axes: Axes) -> Result<()> {
        if let Shape::Rect(rect) | Shape::Box(rect) = self.shape {
            self.shape = if rect.is_3d() { Shape::Box(rect) } else { Shape::Rect(rect) };
        }
        ensure!(!self.one_way || axes.has_height(), "`one_way` needs a world with `up`");
        match &self.shape {
            Shape::File(_) => {}
            Shape::Box(_) | Shape::Mesh(_) if !axes.is_3d() => bail!("it is 3D, and the bounds have only four numbers"),
            Shape::Box(rect) => ensure!(rect.low.length() + rect.high.length() < MAX_COORDINATE, "it has no shape"),
            Shape::Mesh(mesh) => mesh.validate()?,
            _ if axes.is_3d() => bail!("a 3D world takes a `box` of six numbers, a `mesh` or a `file`"),
            _ => ensure!(self.has_outline(), "it has no shape"),
        }
        Ok(())
    }
}

impl Shape {
    /// Of a shape in two axes, its corners and how far it reaches beyond them: a circle is one corner with a radius.
    pub(crate) fn outline(&self) -> (Vec<Vec2>, f64) {
        match self {
            Self::Rect(rect) => (rect.xy().corners().into(), 0.0),
            Self::Polygon(corners) => (corners.iter().map(|corner| corner.xy()).collect(), 0.0),
            &Self::Circle([x, y, radius]) => (vec![Vec2::new(x, y)], radius),
            Self::Box(_) | Self::Mesh(_) | Self::File(_) => (Vec::new(), 0.0),
        }
    }

    pub(crate) fn polygon(corners: impl IntoIterator<Item = Vec2>) -> Self {
        Self::Polygon(corners.into_iter().map(Vec2::to_point).collect())
    }
}
