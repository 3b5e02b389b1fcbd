//! The moment of a failure as an SVG, for a bug report. Its upper part is the dashboard's thumbnail.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::page::ViewerPage;
use super::templates::render;
use super::viewer_trace::{Row, ViewerFrame, ViewerTrace};
use crate::engine::{Rect, Solid};
use crate::frames::{Collider, Outline};
use crate::scenario::Point;

const SIZE: Point = Point::new(720.0, 420.0);
const TRAIL_TICKS: usize = 80;
const CAPTION_LETTERS: usize = 88;

/// From the world's units to the picture's.
struct Viewport {
    middle: Point,
    scale: f64,
}

impl Viewport {
    fn place(&self, at: Point) -> [f64; 2] {
        ((at - self.middle) * self.scale + SIZE * 0.5).snapped(0.1).into()
    }

    fn sees(&self, area: Rect) -> bool {
        let offset = (area.nearest(self.middle) - self.middle) * self.scale;
        offset.x.abs() <= SIZE.x / 2.0 && offset.y.abs() <= SIZE.y / 2.0
    }

    fn points(&self, points: impl IntoIterator<Item = Point>) -> String {
        points.into_iter().flat_map(|at| self.place(at)).join(" ")
    }
}

/// The frames that lead to `tick`, the latest first.
fn leading_to(trace: &ViewerTrace, tick: u32) -> Vec<&ViewerFrame> {
    trace.frames.iter().rev().skip_while(|frame| frame.tick > tick).take(TRAIL_TICKS).collect()
}

/// Where a body has been, back to its last jump across a wrapping edge.
fn trail(trace: &ViewerTrace, frames: &[&ViewerFrame], row: &Row) -> Vec<Point> {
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
            content["ground"] = viewport.points(trace.world.bounds.corners()).into();
            content["solids"] = solids(trace, &viewport).into();
            let regions = trace
                .world
                .regions
                .iter()
                .map(|(name, region)| json!({"name": name, "points": viewport.points(region.rect.corners())}));
            content["regions"] = regions.collect();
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
        trail(trace, frames, row).into_iter().map(|at| Rect::new(at, at).grown(5.0 * trace.infos[row.info].radius.0))
    });
    let area = boxes.reduce(|all, one| all.including(one.low).including(one.high)).unwrap_or(trace.world.bounds);
    Viewport { middle: area.centre(), scale: f64::min(SIZE.x / area.size().x, SIZE.y / area.size().y) }
}

fn solids(trace: &ViewerTrace, viewport: &Viewport) -> Vec<Value> {
    let draw = |solid: &Solid| {
        let outer = Some(Outline::new(&solid.shape)).filter(|outer| viewport.sees(outer.extent))?;
        let path = Outline::all_of(solid).map(|ring| format!("M{}Z", viewport.points(ring.corners))).join("");
        Some(json!({"at": viewport.place(outer.corners[0]), "radius": outer.radius * viewport.scale, "path": path}))
    };
    trace.world.solids.iter().filter_map(draw).collect()
}

fn bodies(trace: &ViewerTrace, frames: &[&ViewerFrame], viewport: &Viewport, culprits: &[i64]) -> Vec<Value> {
    let rows = frames.first().into_iter().flat_map(|frame| &frame.rows);
    let seen: Vec<_> =
        rows.filter(|row| viewport.sees(Rect::new(row.at, row.at).grown(trace.infos[row.info].radius.0))).collect();
    let draw = |row: &&Row| {
        let info = &trace.infos[row.info];
        let (place, is_few) = (culprits.iter().position(|&id| id == info.id), seen.len() <= 40);
        let is_named = place.is_some() || seen.len() <= 6;
        let half_extents = info.half_extents.map(|half| Point::new(half[0].0, half[1].0) * info.radius.0);
        let collider = Collider { at: row.at, angle: row.angle, radius: info.radius.0, half_extents };
        json!({
            "corners": collider.corners().map(|corners| viewport.points(corners)),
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
