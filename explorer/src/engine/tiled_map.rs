//! The solids of a Tiled map, in its pixels, with y down.

use std::io::{self, Cursor};
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use itertools::iproduct;
use tiled::{
    ChunkData, Layer, LayerTile, LayerType, Loader, Map, ObjectData, ObjectShape, Orientation, Properties,
    PropertyValue, TileLayer,
};

use super::rect::Rect;
use super::shape::Shape;
use super::tiled_json;
use crate::math::Vec2;
use crate::scenario::json;

/// Tiled has no notion of a solid, so these words in a name, a class or a true property mark one.
const SOLID_WORDS: [&str; 5] = ["colli", "solid", "wall", "obstacle", "block"];
const ELLIPSE_CORNERS: u32 = 32;
const MAX_TILES: u64 = 1 << 24;

fn has_solid_word(text: &str) -> bool {
    SOLID_WORDS.iter().any(|word| text.to_lowercase().contains(word))
}

/// A property has the last word, so `solid = false` takes a mark away.
fn is_marked(names: [&str; 2], properties: &Properties, otherwise: bool) -> bool {
    let said = properties.iter().filter(|(key, _)| has_solid_word(key)).filter_map(|(_, value)| match value {
        PropertyValue::BoolValue(is_solid) => Some(*is_solid),
        _ => None,
    });
    said.max().unwrap_or(otherwise || names.into_iter().any(has_solid_word))
}

fn read(path: &Path) -> io::Result<Cursor<Vec<u8>>> {
    let bytes = json::read_bytes(path).and_then(|bytes| match json::without_bom(&bytes).trim_ascii_start() {
        text @ [b'{', ..] => Ok(tiled_json::to_xml(&json::parse(text)?).into_bytes()),
        text => Ok(text.into()),
    });
    bytes.map(Cursor::new).map_err(|error| io::Error::other(format!("{error:#}")))
}

pub(super) fn solids(path: &Path) -> Result<Vec<Shape>> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    ensure!(
        ["tmx", "tmj", "json"].iter().any(|own| extension == *own),
        "a flat world's level is a Tiled map, .tmx or .tmj"
    );
    let map = Loader::with_reader(read).load_tmx_map(path).map_err(|error| anyhow!("{error}"))?;
    ensure!(
        map.orientation == Orientation::Orthogonal,
        "it is {}, and only orthogonal maps can be read",
        map.orientation
    );
    ensure!(u64::from(map.width) * u64::from(map.height) <= MAX_TILES, "it is over the limit of {MAX_TILES} tiles");
    let mut level = Level { map: &map, shapes: Vec::new() };
    for layer in map.layers() {
        level.add_layer(layer, Vec2::ZERO, false);
    }
    if level.shapes.is_empty() && map.layers().len() == 1 {
        level.add_layer(map.layers().next().ok_or_else(|| anyhow!("it has no layer"))?, Vec2::ZERO, true);
    }
    ensure!(
        !level.shapes.is_empty(),
        "nothing in it is solid; name a layer `collision`, or give tiles collision shapes"
    );
    Ok(level.shapes)
}

struct Level<'a> {
    map: &'a Map,
    shapes: Vec<Shape>,
}

impl Level<'_> {
    fn add_layer(&mut self, layer: Layer, offset: Vec2, is_solid: bool) {
        let offset = offset + [layer.offset_x, layer.offset_y].into();
        let is_solid = is_marked([&layer.name, &layer.user_type], &layer.properties, is_solid);
        match layer.layer_type() {
            LayerType::Group(group) => {
                for layer in group.layers() {
                    self.add_layer(layer, offset, is_solid);
                }
            }
            LayerType::Objects(objects) => {
                for object in objects.object_data() {
                    if is_marked([&object.name, &object.user_type], &object.properties, is_solid) {
                        self.add_object(object, |at| at + offset);
                    }
                }
            }
            LayerType::Tiles(tiles) => {
                for (x, y) in cells(&tiles, self.map) {
                    if let Some(tile) = tiles.get_tile(x, y) {
                        let corner = Vec2::new(
                            f64::from(x) * f64::from(self.map.tile_width),
                            f64::from(y) * f64::from(self.map.tile_height),
                        );
                        self.add_tile(tile, corner + offset, is_solid);
                    }
                }
            }
            LayerType::Image(_) => {}
        }
    }

    fn add_tile(&mut self, placed: LayerTile, corner: Vec2, is_solid: bool) {
        let (cell, tile) = (Vec2::from([self.map.tile_width, self.map.tile_height]), placed.get_tile());
        let objects =
            tile.as_ref().and_then(|tile| tile.collision.as_ref()).map_or(&[][..], |layer| layer.object_data());
        let own = Vec2::from([placed.get_tileset().tile_width, placed.get_tileset().tile_height]);
        let size = if placed.flip_d { Vec2::new(own.y, own.x) } else { own };
        for object in objects {
            // The diagonal flip comes first, and a tile that is larger than its cell stands on the cell's bottom edge.
            self.add_object(object, |at| {
                let Vec2 { x, y } = if placed.flip_d { Vec2::new(at.y, at.x) } else { at };
                let at =
                    Vec2::new(if placed.flip_h { size.x - x } else { x }, if placed.flip_v { size.y - y } else { y });
                corner + at + Vec2::new(0.0, cell.y - size.y)
            });
        }
        if objects.is_empty()
            && tile.as_ref().map_or(is_solid, |tile| is_marked([&tile.user_type, ""], &tile.properties, is_solid))
        {
            match self.shapes.last_mut() {
                Some(Shape::Rect(run)) if (run.high.x, run.low.y, run.size().y) == (corner.x, corner.y, cell.y) => {
                    run.high.x += cell.x
                }
                _ => self.shapes.push(Shape::Rect(Rect::new(corner.to_point(), (corner + cell).to_point()))),
            }
        }
    }

    fn add_object(&mut self, object: &ObjectData, to_world: impl Fn(Vec2) -> Vec2) {
        let turn = Vec2::heading(f64::from(object.rotation) / 360.0).snapped(1e-12);
        let place = |at: Vec2| to_world(Vec2::from([object.x, object.y]) + turn * at.x + turn.left() * at.y);
        let listed = |points: &[(f32, f32)]| points.iter().map(|&(x, y)| place([x, y].into())).collect::<Vec<_>>();
        match object.shape {
            ObjectShape::Ellipse { width, height } if width == height => {
                let centre = place([width / 2.0; 2].into());
                self.shapes.push(Shape::Circle([centre.x, centre.y, f64::from(width) / 2.0]));
            }
            ObjectShape::Ellipse { width, height } | ObjectShape::Capsule { width, height } => {
                let half = Vec2::from([width, height]) * 0.5;
                let is_capsule = matches!(object.shape, ObjectShape::Capsule { .. });
                let radii = if is_capsule { Vec2::from([half.x.min(half.y); 2]) } else { half };
                let corner = |number| {
                    let way = Vec2::heading((f64::from(number) + 0.5) / f64::from(ELLIPSE_CORNERS));
                    let axis = |way: f64, half: f64, radius: f64| half + way * radius + (half - radius).copysign(way);
                    place(Vec2::new(axis(way.x, half.x, radii.x), axis(way.y, half.y, radii.y)))
                };
                self.shapes.push(Shape::polygon((0..ELLIPSE_CORNERS).map(corner)));
            }
            ObjectShape::Rect { width, height } if width + height > 0.0 => {
                // A tile that is placed as an object hangs from its bottom left corner.
                let height = if object.tile_data().is_some() { -height } else { height };
                self.shapes.push(Shape::polygon(Rect::from([0.0, 0.0, width, height]).xy().corners().map(place)));
            }
            ObjectShape::Polygon { ref points } => self.shapes.push(Shape::polygon(listed(points))),
            ObjectShape::Polyline { ref points } => {
                self.shapes.extend(listed(points).windows(2).map(|ends| Shape::polygon(ends.iter().copied())))
            }
            _ => {}
        }
    }
}

/// Row by row.
fn cells(layer: &TileLayer, map: &Map) -> Vec<(i32, i32)> {
    let mut blocks = match layer {
        TileLayer::Finite(layer) => {
            vec![(0, 0, layer.width().min(map.width) as i32, layer.height().min(map.height) as i32)]
        }
        TileLayer::Infinite(layer) => {
            let [width, height] = [ChunkData::WIDTH, ChunkData::HEIGHT].map(|tiles| tiles as i32);
            layer.chunk_data().map(|((x, y), _)| (x * width, y * height, width, height)).collect()
        }
    };
    blocks.sort_unstable();
    let cells = blocks
        .into_iter()
        .flat_map(|(x, y, width, height)| iproduct!(y..y.saturating_add(height), x..x.saturating_add(width)));
    cells.map(|(y, x)| (x, y)).collect()
}
