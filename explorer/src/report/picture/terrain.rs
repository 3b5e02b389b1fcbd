//! Draws the ground and the solids: flat, as the plan of one storey, or as a section.

use itertools::Itertools;

use super::labels::Label;
use super::panel::{Panel, Projection};
use crate::engine::Shape;
use crate::frames::{LevelView, MIN_FLOOR_NORMAL};
use crate::math::{Aabb2, Vec2, Vec3};
use crate::report::illustration::Tone;
use crate::report::viewer_trace::ViewerTrace;

/// Ground within this share of a body's height from its feet is on its own storey.
const STOREY_SHARE: f64 = 0.3;

pub(super) fn draw(panel: &mut Panel, trace: &ViewerTrace) {
    let backdrop = &trace.backdrop;
    let (axes, bounds) = (trace.world.axes(), panel.outline(backdrop.bounds));
    let boxes = trace.world.solids.iter().filter_map(|solid| match solid.shape {
        Shape::Box(rect) => Some(axes.page_box(rect)),
        _ => None,
    });
    let is_edge_seen = panel.frame.corners().iter().any(|&corner| !bounds.contains(corner));
    match (panel.projection, &backdrop.level) {
        (Projection::Plan { height }, Some(level)) => plan(panel, level, height, boxes),
        (Projection::Section { origin, way }, Some(level)) => section(panel, level, (origin, way), boxes),
        _ => flat(panel, trace, bounds),
    }
    if is_edge_seen {
        panel.add("bounds", panel.polygon(bounds.corners()));
    }
    for region in &backdrop.regions {
        let area = panel.outline(region.corners);
        let is_met = match panel.projection {
            Projection::Flat => true,
            Projection::Plan { height } => (region.corners[0].z..=region.corners[1].z).contains(&height),
            Projection::Section { origin, way } => span(region.corners, origin, way).is_some(),
        };
        if is_met && area.overlaps(panel.frame) {
            panel.add("region", panel.polygon(area.corners()));
            panel.label((panel.frame.grown(-1.0).nearest(area.centre()), 0.0), Tone::Plain, &region.name);
        }
    }
}

fn flat(panel: &mut Panel, trace: &ViewerTrace, bounds: Aabb2) {
    panel.add("air", panel.polygon(bounds.corners()));
    for solid in &trace.backdrop.solids {
        if panel.sees([solid.extent.low, solid.extent.high].map(|corner| panel.pixel(corner))) {
            let rings = solid.rings.iter().map(|ring| panel.polygon(ring.iter().map(|&corner| panel.pixel(corner))));
            let round = || panel.circle(panel.pixel(solid.rings[0][0]), solid.radius * panel.scale);
            panel.add("solid", if solid.radius > 0.0 { round() } else { { rings }.join("") });
        }
    }
}

fn plan(panel: &mut Panel, level: &LevelView, height: f64, boxes: impl Iterator<Item = [Vec3; 2]>) {
    let (feet, slack) = (height - level.tallness / 2.0, STOREY_SHARE * level.tallness);
    panel.add("void", panel.polygon(panel.frame.corners()));
    let mut floors: [Vec<String>; 3] = Default::default();
    for &[a, b, c] in level.triangles.1.iter().filter(|triangle| panel.sees(triangle.map(|corner| panel.place(corner))))
    {
        let (normal, low, high) = ((b - a).cross(c - a).normalize_or_zero(), a.min(b).min(c).z, a.max(b).max(c).z);
        if normal.z.abs() >= MIN_FLOOR_NORMAL && low < feet + level.tallness {
            // They all turn the same way, or two that overlap would cancel.
            let corners = if normal.z < 0.0 { [a, c, b] } else { [a, b, c] };
            let storey = usize::from(high >= feet - slack) + usize::from(low > feet + slack);
            floors[storey].push(panel.polygon(corners.map(|corner| panel.place(corner))));
        }
    }
    for (style, triangles) in ["lower", "ground", "higher"].into_iter().zip(floors) {
        panel.add(style, triangles.concat());
    }
    let cut = boxes.filter(|[low, high]| (low.z..high.z).contains(&height)).map(|corners| panel.outline(corners));
    let cut = cut.filter(|area| area.overlaps(panel.frame)).map(|area| panel.polygon(area.corners())).join("");
    panel.add("block", cut);
    slice(panel, level, |point| point.z - height);
}

fn section(panel: &mut Panel, level: &LevelView, (origin, way): (Vec2, Vec2), boxes: impl Iterator<Item = [Vec3; 2]>) {
    panel.add("air", panel.polygon(panel.frame.corners()));
    let cut = boxes.filter_map(|corners| {
        let [from, to] = span(corners, origin, way)?;
        Some(Aabb2::new(panel.pixel(Vec2::new(from, -corners[0].z)), panel.pixel(Vec2::new(to, -corners[1].z))))
    });
    let cut = cut.filter(|area| area.overlaps(panel.frame)).map(|area| panel.polygon(area.corners())).join("");
    panel.add("block", cut);
    slice(panel, level, |point| (Vec2::of(point) - origin).cross(way));
}

/// How far along the line of a section it enters and leaves a box.
fn span([low, high]: [Vec3; 2], origin: Vec2, way: Vec2) -> Option<[f64; 2]> {
    let slabs = [(low.x, high.x, origin.x, way.x), (low.y, high.y, origin.y, way.y)].map(|(low, high, at, way)| {
        let [a, b] = [low, high].map(|side| (side - at) / way);
        [a.min(b), a.max(b)]
    });
    Some([slabs[0][0].max(slabs[1][0]), slabs[0][1].min(slabs[1][1])]).filter(|[from, to]| from < to)
}

/// Draws where the faces cross a plane, given by the signed distance from it.
fn slice(panel: &mut Panel, level: &LevelView, distance: impl Fn(Vec3) -> f64) {
    let cut = |triangle: &[Vec3; 3]| {
        let sides = triangle.iter().circular_tuple_windows().map(|(&a, &b)| (a, b, distance(a), distance(b)));
        let crossing = sides.filter(|(_, _, from, to)| (*from < 0.0) != (*to < 0.0));
        let ends = crossing.map(|(a, b, from, to)| panel.place(a.lerp(b, from / (from - to)))).collect_array::<2>()?;
        panel.sees(ends).then(|| panel.line(ends))
    };
    let lines = level.triangles.1.iter().filter_map(cut).join("");
    panel.add("face", lines);
}

/// Shows in a plan where the section beside it is cut.
pub(super) fn draw_cut(plan: &mut Panel, section: &mut Panel) {
    let Projection::Section { origin, way } = section.projection else { return };
    let (middle, inner) = (plan.pixel(origin), plan.frame.grown(-34.0));
    let Some(reach) = span([inner.low, inner.high].map(|corner| corner.at_height(0.0)), middle, way) else { return };
    let ends = reach.map(|by| middle + way * by);
    plan.add("cut", plan.line(ends));
    for ((end, side), letter) in ends.into_iter().zip([0.0, 0.93]).zip(["A", "B"]) {
        plan.labels.push(Label::fixed(end - Vec2::new(8.0, 9.0), letter));
        section.labels.push(Label::fixed(section.frame.across(side + 0.015, 0.075), letter));
    }
}
