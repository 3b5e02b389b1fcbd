//! The moment of a failure as an SVG, for a bug report. Its upper part is the dashboard's thumbnail.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::Feature;
use super::film::{Film, Row, Shot};
use super::templates::render;
use crate::engine::Rect;
use crate::scenario::Point;

const SIZE: Point = Point::new(720.0, 420.0);
const TRAIL_TICKS: usize = 80;
const CAPTION_LETTERS: usize = 88;

/// From the world's units to the picture's.
struct Lens {
    middle: Point,
    scale: f64,
}

impl Lens {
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

/// The shots that lead to `tick`, the latest first.
fn leading_to(film: &Film, tick: u32) -> Vec<&Shot> {
    film.shots.iter().rev().skip_while(|shot| shot.tick > tick).take(TRAIL_TICKS).collect()
}

/// Where a body has been, back to its last jump across a wrapping edge.
fn trail(film: &Film, shots: &[&Shot], row: &Row) -> Vec<Point> {
    let is_same = |other: &&Row| film.roles[other.role].id == film.roles[row.role].id;
    let places = shots.iter().map_while(|shot| shot.rows.iter().find(is_same)).map(|row| row.at);
    let steps = places.tuple_windows().take_while(|&(a, b)| film.world.between(a, b) == b - a);
    [row.at].into_iter().chain(steps.map(|(_, earlier)| earlier)).dedup().collect()
}

impl Feature {
    pub fn picture(&self) -> Result<String> {
        let violation = self.violations.first();
        let (tick, culprits) = violation.map_or((u32::MAX, &[][..]), |violation| (violation.tick, &violation.bodies));
        let caption =
            textwrap::wrap(violation.map_or("No invariant broke.", |violation| &violation.message), CAPTION_LETTERS);
        let mut content = json!({"title": self.title, "caption": caption, "width": SIZE.x, "height": SIZE.y});
        if let Some(film) = self.films.first().filter(|film| !film.shots.is_empty()) {
            let lens = frame_up(film, &leading_to(film, tick), culprits);
            content["ground"] = lens.points(film.world.bounds.corners()).into();
            content["solids"] = solids(film, &lens).into();
            content["runs"] =
                self.films.iter().map(|film| bodies(film, &leading_to(film, tick), &lens, culprits)).collect();
        }
        render("picture.svg", &content)
    }
}

/// Shows the culprits and their trails, or else all that moves.
fn frame_up(film: &Film, shots: &[&Shot], culprits: &[i64]) -> Lens {
    let is_subject = |row: &&Row| {
        culprits.contains(&film.roles[row.role].id) || culprits.is_empty() && film.roles[row.role].speed.0 > 0.0
    };
    let subjects = shots.first().into_iter().flat_map(|shot| &shot.rows).filter(is_subject).take(50);
    let boxes = subjects.flat_map(|row| {
        trail(film, shots, row).into_iter().map(|at| Rect::new(at, at).grown(5.0 * film.roles[row.role].radius.0))
    });
    let area = boxes.reduce(|all, one| all.including(one.low).including(one.high)).unwrap_or(film.world.bounds);
    Lens { middle: area.centre(), scale: f64::min(SIZE.x / area.size().x, SIZE.y / area.size().y) }
}

fn solids(film: &Film, lens: &Lens) -> Vec<Value> {
    let obstacles = film.world.solids.iter().map(|solid| crate::frames::Obstacle::new(&solid.shape));
    let draw = |solid: crate::frames::Obstacle| json!({"at": lens.place(solid.corners[0]), "radius": solid.radius * lens.scale, "points": lens.points(solid.corners)});
    obstacles.filter(|solid| lens.sees(solid.extent)).map(draw).collect()
}

fn bodies(film: &Film, shots: &[&Shot], lens: &Lens, culprits: &[i64]) -> Vec<Value> {
    let rows = shots.first().into_iter().flat_map(|shot| &shot.rows);
    let seen: Vec<_> =
        rows.filter(|row| lens.sees(Rect::new(row.at, row.at).grown(film.roles[row.role].radius.0))).collect();
    let draw = |row: &&Row| {
        let role = &film.roles[row.role];
        let (place, is_few) = (culprits.iter().position(|&id| id == role.id), seen.len() <= 40);
        let is_named = place.is_some() || seen.len() <= 6;
        json!({
            "at": lens.place(row.at),
            "radius": (role.radius.0 * lens.scale * 10.0).round() / 10.0,
            "team": role.team % 2,
            "is_fixed": role.speed.0 == 0.0,
            "is_culprit": place.is_some(),
            "is_label_below": place == Some(1),
            "label": is_named.then(|| role.name.as_ref().map_or(role.kind.to_string(), |name| format!("{} {name}", role.kind))),
            "trail": (is_few || place.is_some()).then(|| lens.points(trail(film, shots, row))),
            "goal": row.goal.filter(|_| is_named).map(|goal| lens.place(goal)),
        })
    };
    seen.iter().map(draw).collect()
}
