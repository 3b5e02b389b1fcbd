//! The moment of a failure as an SVG, for a bug report. Its upper part is the dashboard's thumbnail.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::page::ViewerPage;
use super::templates::render;
use super::viewer_trace::{Row, ViewerFrame, ViewerTrace};
use crate::frames::{Backdrop, FlatSolid};
use crate::math::{Aabb2, Vec2};

const SIZE: Vec2 = Vec2::new(720.0, 420.0);
const TRAIL_TICKS: usize = 80;
const CAPTION_LETTERS: usize = 88;

/// From the world's units to the picture's.
struct Viewport {
    middle: Vec2,
    scale: f64,
}

impl Viewport {
    fn place(&self, at: Vec2) -> [f64; 2] {
        ((at - self.middle) * self.scale + SIZE * 0.5).snapped(0.1).into()
    }

    fn sees(&self, area: Aabb2) -> bool {
        let offset = (area.nearest(self.middle) - self.middle) * self.scale;
        offset.x.abs() <= SIZE.x / 2.0 && offset.y.abs() <= SIZE.y / 2.0
    }

    fn points(&self, points: impl IntoIterator<Item = Vec2>) -> String {
        points.into_iter().flat_map(|at| self.place(at)).join(" ")
    }

    /// One path. They all turn the same way, or two that overlap would cancel.
    fn triangles(&self, triangles: &[[Vec2; 3]]) -> String {
        let seen = triangles.iter().filter(|&&[a, b, c]| self.sees(Aabb2::new(a, b).including(c)));
        let turned = seen.map(|&[a, b, c]| if (b - a).cross(c - a) < 0.0 { [a, c, b] } else { [a, b, c] });
        turned.map(|corners| format!("M{}Z", self.points(corners))).unique().join("")
    }
}

fn rectangle([left, top, right, bottom]: [f64; 4]) -> Aabb2 {
    Aabb2::new(Vec2::new(left, top), Vec2::new(right, bottom))
}

/// The frames that lead to `tick`, the latest first.
fn leading_to(trace: &ViewerTrace, tick: u32) -> Vec<&ViewerFrame> {
    trace.frames.iter().rev().skip_while(|frame| frame.tick > tick).take(TRAIL_TICKS).collect()
}

/// Where a body has been, back to its last jump across a wrapping edge.
fn trail(trace: &ViewerTrace, frames: &[&ViewerFrame], row: &Row) -> Vec<Vec2> {
    let is_same = |other: &&Row| trace.infos[other.info].id == trace.infos[row.info].id;
    let places = frames.iter().map_while(|frame| frame.rows.iter().find(is_same)).map(|row| row.at);
    let steps = places.tuple_windows().take_while(|&(a, b)| trace.world.between(a, b) == b - a);
    [row.at].into_iter().chain(steps.map(|(_, earlier)| earlier)).dedup().collect()
}

impl ViewerPage {
    pub fn picture(&self) -> Result<String> {
        let violation = self.violations.first();
        let (tick, culprits) = violation.map_or((u32::MAX, &[][..]), |violation| (violation.tick, &violation.bodies));
        let caption =
            textwrap::wrap(violation.map_or("No invariant broke.", |violation| &violation.message), CAPTION_LETTERS);
        let mut content = json!({"title": self.title, "caption": caption, "width": SIZE.x, "height": SIZE.y});
        if let Some(trace) = self.traces.first().filter(|trace| !trace.frames.is_empty()) {
            let viewport = fit_viewport(trace, &leading_to(trace, tick), culprits);
            let Backdrop { bounds, floors, walls, regions, .. } = &trace.backdrop;
            content["ground"] = match floors {
                Some(floors) => viewport.triangles(floors),
                None => format!("M{}Z", viewport.points(rectangle(*bounds).corners())),
            }
            .into();
            content["walls"] = viewport.triangles(walls).into();
            content["solids"] = solids(trace, &viewport).into();
            content["regions"] = regions
                .iter()
                .map(|(name, _, area)| json!({"name": name, "points": viewport.points(rectangle(*area).corners())}))
                .collect();
            content["runs"] =
                self.traces.iter().map(|trace| bodies(trace, &leading_to(trace, tick), &viewport, culprits)).collect();
        }
        render("picture.svg", &content)
    }
}

/// Shows the culprits and their trails, or else all that moves.
fn fit_viewport(trace: &ViewerTrace, frames: &[&ViewerFrame], culprits: &[i64]) -> Viewport {
    let is_subject = |row: &&Row| {
        culprits.contains(&trace.infos[row.info].id) || culprits.is_empty() && trace.infos[row.info].speed.0 > 0.0
    };
    let subjects = frames.first().into_iter().flat_map(|frame| &frame.rows).filter(is_subject).take(50);
    let boxes = subjects.flat_map(|row| {
        trail(trace, frames, row).into_iter().map(|at| Aabb2::new(at, at).grown(5.0 * trace.infos[row.info].radius.0))
    });
    let area =
        boxes.reduce(|all, one| all.including(one.low).including(one.high)).unwrap_or(rectangle(trace.backdrop.bounds));
    Viewport { middle: area.centre(), scale: f64::min(SIZE.x / area.size().x, SIZE.y / area.size().y) }
}

fn solids(trace: &ViewerTrace, viewport: &Viewport) -> Vec<Value> {
    let draw = |solid: &FlatSolid| {
        let path = solid.rings.iter().map(|ring| format!("M{}Z", viewport.points(ring.iter().copied()))).join("");
        json!({"at": viewport.place(solid.rings[0][0]), "radius": solid.radius * viewport.scale, "path": path})
    };
    trace.backdrop.solids.iter().filter(|solid| viewport.sees(solid.extent)).map(draw).collect()
}

fn bodies(trace: &ViewerTrace, frames: &[&ViewerFrame], viewport: &Viewport, culprits: &[i64]) -> Vec<Value> {
    let rows = frames.first().into_iter().flat_map(|frame| &frame.rows);
    let seen: Vec<_> =
        rows.filter(|row| viewport.sees(Aabb2::new(row.at, row.at).grown(trace.infos[row.info].radius.0))).collect();
    let draw = |row: &&Row| {
        let info = &trace.infos[row.info];
        let (place, is_few) = (culprits.iter().position(|&id| id == info.id), seen.len() <= 40);
        let is_named = place.is_some() || seen.len() <= 6;
        let corners = info.half_extents.map(|[x, y]| {
            let (half, along) = (Vec2::new(x.0, y.0) * info.radius.0, Vec2::new(row.angle.cos(), row.angle.sin()));
            Aabb2::new(-half, half).corners().map(|corner| row.at + along * corner.x + along.left() * corner.y)
        });
        json!({
            "corners": corners.map(|corners| viewport.points(corners)),
            "at": viewport.place(row.at),
            "radius": (info.radius.0 * viewport.scale * 10.0).round() / 10.0,
            "team": info.team % 2,
            "is_fixed": info.speed.0 == 0.0,
            "is_culprit": place.is_some(),
            "is_label_below": place == Some(1),
            "label": is_named.then(|| info.name.as_ref().map_or(info.kind.to_string(), |name| format!("{} {name}", info.kind))),
            "trail": (is_few || place.is_some()).then(|| viewport.points(trail(trace, frames, row))),
            "goal": row.goal.filter(|_| is_named).map(|goal| viewport.place(goal)),
        })
    };
    seen.iter().map(draw).collect()
}
