//! The walkable ground as WKT.

use std::str::FromStr;

use anyhow::{Result, anyhow, bail, ensure};
use wkt::Wkt;

use super::rect::Rect;
use super::shape::{Shape, Solid};
use crate::capacity::MAX_NESTING;
use crate::scenario::Point;

/// All that is not floor, out to well past `bounds`.
pub(super) fn solid_around(text: &str, bounds: Rect) -> Result<Solid> {
    // The parser calls itself for each collection.
    let collections = text.to_ascii_uppercase().matches("GEOMETRYCOLLECTION").count();
    ensure!(collections <= MAX_NESTING, "it is over the limit of {MAX_NESTING} collections");
    let mut holes = Vec::new();
    add_rings(&Wkt::from_str(text).map_err(|error| anyhow!("it is not WKT: {error}"))?, &mut holes)?;
    ensure!(!holes.is_empty(), "it has no polygon");
    let extent = holes.iter().flatten().fold(bounds, |extent, &corner| extent.including(corner));
    // Rings nest by the even-odd rule, so the floor's own holes are solid again.
    Ok(Solid { holes, ..Shape::polygon(extent.grown(extent.size().length() / 8.0).xy().corners()).into() })
}

fn add_rings(geometry: &Wkt<f64>, rings: &mut Vec<Vec<Point>>) -> Result<()> {
    let polygons = match geometry {
        Wkt::Polygon(polygon) => std::slice::from_ref(polygon),
        Wkt::MultiPolygon(polygons) => polygons.polygons(),
        Wkt::GeometryCollection(parts) => return parts.geometries().iter().try_for_each(|part| add_rings(part, rings)),
        _ => bail!("it takes only polygons"),
    };
    for ring in polygons.iter().flat_map(|polygon| polygon.rings()) {
        rings.push(ring.coords().iter().map(|corner| Point::new(corner.x, corner.y)).collect());
    }
    Ok(())
}
