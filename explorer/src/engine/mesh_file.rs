//! The triangles of a level in OBJ or glTF.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use gltf::accessor::{DataType, Dimensions};
use gltf::mesh::Mode;
use gltf::{Accessor, Gltf, Primitive, Semantic};
use parry3d_f64::glamx::DMat4;

use super::shape::Mesh;
use crate::capacity::{MAX_LEVEL_BYTES, MAX_NESTING, MAX_TRIANGLES};
use crate::math::Vec3;
use crate::scenario::Point;
use crate::scenario::json::{read_at_most, without_bom};

impl Mesh {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let is_obj = extension == "obj";
        let is_known = is_obj || extension == "gltf" || extension == "glb";
        ensure!(is_known, "{}: a 3D world's level is .obj, .gltf or .glb", path.display());
        let (bytes, mut mesh) = (read_at_most(path, MAX_LEVEL_BYTES)?, Self::default());
        let read = if is_obj { mesh.add_obj(without_bom(&bytes)) } else { mesh.add_gltf(without_bom(&bytes), path) };
        read.and_then(|()| mesh.validate()).with_context(|| path.display().to_string())?;
        Ok(mesh)
    }

    fn check_room(&self, vertices: usize, triangles: usize) -> Result<()> {
        let fits = self.triangles.len().saturating_add(triangles) <= MAX_TRIANGLES
            && self.vertices.len().saturating_add(vertices) <= 3 * MAX_TRIANGLES;
        ensure!(fits, "it is over the limit of {MAX_TRIANGLES} triangles");
        Ok(())
    }

    fn add_obj(&mut self, bytes: &[u8]) -> Result<()> {
        // Names and comments may be in any encoding, and only the numbers matter.
        let text = String::from_utf8_lossy(bytes);
        let options =
            tobj::LoadOptions { triangulate: true, ignore_points: true, ignore_lines: true, ..Default::default() };
        let mut reader = Cursor::new(text.as_bytes());
        let (models, _) = tobj::load_obj_buf(&mut reader, &options, |_| Ok(Default::default())).map_err(|error| {
            let line = text[..reader.position() as usize].lines().count();
            match error {
                tobj::LoadError::FaceVertexOutOfBounds => {
                    anyhow!("a face up to line {line} has a vertex that is not there")
                }
                _ => anyhow!("line {line}: {}", error.to_string().to_lowercase()),
            }
        })?;
        for tobj::Mesh { positions, indices, .. } in models.into_iter().map(|model| model.mesh) {
            self.check_room(positions.len() / 3, indices.len() / 3)?;
            let first = self.vertices.len() as u32;
            self.vertices.extend(positions.as_chunks::<3>().0.iter().map(|&vertex| Point::from(vertex)));
            self.triangles.extend(indices.as_chunks().0.iter().map(|corners| corners.map(|corner| first + corner)));
        }
        Ok(())
    }

    fn add_gltf(&mut self, bytes: &[u8], path: &Path) -> Result<()> {
        let refuse = |error| anyhow!("it is not glTF: {error}");
        let Gltf { document, blob } = Gltf::from_slice_without_validation(bytes).map_err(refuse)?;
        // The library's validation panics on this one fault.
        let root = document.into_json();
        let mut attributes =
            root.meshes.iter().flat_map(|mesh| &mesh.primitives).flat_map(|own| own.attributes.values());
        ensure!(attributes.all(|&accessor| root.get(accessor).is_some()), "a mesh names an accessor that is not there");
        let document = gltf::Document::from_json(root).map_err(refuse)?;
        let declared: usize = document.buffers().map(|buffer| buffer.length().min(MAX_LEVEL_BYTES + 1)).sum();
        ensure!(declared <= MAX_LEVEL_BYTES, "its buffers are over the limit of {} MiB", MAX_LEVEL_BYTES >> 20);
        let buffers = gltf::import_buffers(&document, path.parent(), blob);
        let buffers = buffers.map_err(|error| anyhow!("cannot read one of its buffers: {error}"))?;
        let scene = document.default_scene().or(document.scenes().next()).context("it has no scene")?;
        let mut waiting: Vec<_> = scene.nodes().map(|node| (node, DMat4::IDENTITY, 0)).collect();
        let mut is_seen = vec![false; document.nodes().len()];
        while let Some((node, parent, depth)) = waiting.pop() {
            let number = node.index();
            ensure!(!std::mem::replace(&mut is_seen[number], true), "node {number} is in the scene twice");
            ensure!(depth <= MAX_NESTING, "node {number} is over the limit of {MAX_NESTING} levels of nesting");
            let own = node.transform().matrix().map(|column| column.map(f64::from));
            let transform = parent * DMat4::from_cols_array_2d(&own);
            for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
                self.add_primitive(&primitive, &buffers, transform).with_context(|| format!("node {number}"))?;
            }
            waiting.extend(node.children().map(|child| (child, transform, depth + 1)));
        }
        Ok(())
    }

    fn add_primitive(&mut self, primitive: &Primitive, buffers: &[gltf::buffer::Data], transform: DMat4) -> Result<()> {
        let has_faces = matches!(primitive.mode(), Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan);
        let Some(positions) = primitive.get(&Semantic::Positions).filter(|_| has_faces) else { return Ok(()) };
        check_accessor(&positions, Dimensions::Vec3, &[DataType::F32]).context("its positions")?;
        if let Some(indices) = primitive.indices() {
            check_accessor(&indices, Dimensions::Scalar, &[DataType::U8, DataType::U16, DataType::U32])
                .context("its indices")?;
        }
        let corners = primitive.indices().map_or(positions.count(), |indices| indices.count());
        self.check_room(positions.count(), if primitive.mode() == Mode::Triangles { corners / 3 } else { corners })?;
        let (reader, first) = (primitive.reader(|buffer| Some(&buffers[buffer.index()])), self.vertices.len() as u32);
        let vertices = reader.read_positions().context("its positions lie outside their buffer")?;
        let placed = vertices.map(|vertex| transform.transform_point3(Vec3::from(vertex.map(f64::from))));
        self.vertices.extend(placed.map(|vertex| Point::from(vertex.to_array())));
        let corners: Vec<_> = match reader.read_indices() {
            Some(indices) => indices.into_u32().collect(),
            None if primitive.indices().is_some() => bail!("its indices lie outside their buffer"),
            None => (0..corners as u32).collect(),
        };
        let count = self.vertices.len() as u32 - first;
        ensure!(corners.iter().all(|&corner| corner < count), "one of its indices has no vertex");
        let triangles = corners.windows(3).step_by(if primitive.mode() == Mode::Triangles { 3 } else { 1 });
        let start = |own: u32| if primitive.mode() == Mode::TriangleFan { corners[0] } else { own };
        self.triangles.extend(triangles.map(|own| [start(own[0]), own[1], own[2]].map(|corner| first + corner)));
        Ok(())
    }
}

/// The reader takes on trust what is checked here.
fn check_accessor(accessor: &Accessor, dimensions: Dimensions, types: &[DataType]) -> Result<()> {
    ensure!(accessor.dimensions() == dimensions && types.contains(&accessor.data_type()), "they have the wrong type");
    ensure!(accessor.sparse().is_none(), "they are sparse, which is not read");
    let view = accessor.view().context("they have no buffer view")?;
    let offsets = [view.offset(), view.length(), accessor.offset(), accessor.count()];
    let is_sound = accessor.count() > 0
        && offsets.iter().all(|&offset| offset <= MAX_LEVEL_BYTES)
        && view.stride().is_none_or(|stride| stride >= accessor.size());
    ensure!(is_sound, "they do not fit their buffer view");
    Ok(())
}
