//! The moment of a failure as an SVG, for a bug report. Its map is the dashboard's thumbnail.
//!
//! It uses only plain shapes and attributes, so that simple converters draw it as a browser does.

mod bodies;
mod inset;
mod labels;
mod panel;
mod terrain;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use self::panel::{MARGIN_PIXELS, Panel, Projection};
use super::illustration::{Mark, MarkForm, Tone};
use super::page::ViewerPage;
use super::templates::render;
use super::viewer_trace::{Row, ViewerTrace};
use crate::math::{Aabb2, Vec2, Vec3};

const SIZE: Vec2 = Vec2::new(720.0, 420.0);
const CAPTION_LETTERS: usize = 90;
const HEADING_LETTERS: usize = 72;
/// The picture shows this many radii round a body at fault.
const ROOM_RADII: f64 = 5.5;
/// A goal is left out of view where a body's radius would otherwise be fewer pixels than this.
const MIN_RADIUS_PIXELS: f64 = 17.0;
const MAX_SUBJECTS: usize = 50;

/// What one picture is of.
struct Moment<'a> {
    traces: &'a [ViewerTrace],
    tick: u32,
    culprits: &'a [i64],
    marks: &'a [Mark],
}

impl ViewerPage {
    pub fn picture(&self) -> Result<String> {
        let failure = self.failures.first();
        let moment = Moment {
            traces: &self.traces,
            tick: failure.map_or(u32::MAX, |failure| failure.violation.tick),
            culprits: failure.map_or(&[], |failure| &failure.violation.bodies),
            marks: failure.map_or(&[], |failure| &failure.marks),
        };
        let has_frames = self.traces.first().is_some_and(|trace| !trace.frames.is_empty());
        let panels = if has_frames { moment.panels() } else { Vec::new() };
        let styles = panels.iter().flat_map(|panel| &panel.shapes).map(|shape| shape.0).unique();
        let caption =
            failure.map(|failure| &failure.violation.message).or(Some(&self.note)).into_iter().chain(&self.explanation);
        let heading = failure.map_or("Nothing is wrong in this run.", |failure| &failure.rule);
        let content = json!({
            "title": textwrap::wrap(&self.title, CAPTION_LETTERS).first(),
            "heading": textwrap::wrap(heading, HEADING_LETTERS),
            "caption": caption.flat_map(|text| textwrap::wrap(text, CAPTION_LETTERS)).collect_vec(),
            "width": SIZE.x,
            "height": SIZE.y,
            "used": styles.collect_vec(),
            "panels": panels,
        });
        render("picture.svg", &content)
    }
}

impl Moment<'_> {
    fn rows(&self, trace: &'_ ViewerTrace) -> Vec<Row> {
        trace.leading_to(self.tick).next().or(trace.frames.front()).map_or(Vec::new(), |frame| frame.rows.clone())
    }

    /// The bodies at fault, or else all that move.
    fn subjects(&self) -> Vec<Row> {
        let (trace, mut rows) = (&self.traces[0], self.rows(&self.traces[0]));
        let is_culprit = |row: &Row| self.culprits.contains(&trace.infos[row.info].id);
        let has_culprit = rows.iter().any(is_culprit);
        rows.retain(|row| if has_culprit { is_culprit(row) } else { trace.infos[row.info].speed.0 > 0.0 });
        rows.truncate(MAX_SUBJECTS);
        rows
    }

    /// A plan, and for a 3D level a section beside it.
    fn panels(&self) -> Vec<Panel> {
        let (whole, middle) = (Aabb2::new(Vec2::ZERO, SIZE), SIZE.x / 2.0);
        let halves = [(0.0, middle - MARGIN_PIXELS), (middle + MARGIN_PIXELS, SIZE.x)];
        let [left, right] = halves.map(|(from, to)| Aabb2::new(Vec2::new(from, 0.0), Vec2::new(to, SIZE.y)));
        let views = match &self.traces[0].backdrop.level {
            None => vec![(whole, Projection::Flat)],
            Some(level) => {
                let (start, origin, way) = self.course(level.tallness);
                vec![(left, Projection::Plan { height: start.z }), (right, Projection::Section { origin, way })]
            }
        };
        let draw = |(frame, projection)| {
            let mut panel = self.fitted(frame, projection);
            terrain::draw(&mut panel, &self.traces[0]);
            bodies::draw(&mut panel, self);
            for mark in self.marks {
                panel.add_mark(mark);
            }
            panel
        };
        let mut panels: Vec<_> = views.into_iter().map(draw).collect();
        if let [plan, section] = &mut panels[..] {
            terrain::draw_cut(plan, section);
        }
        inset::draw(&mut panels[0], self);
        for panel in &mut panels {
            panel.place_labels();
        }
        panels
    }

    /// Where the body at fault set off, and the place and the direction of the section that shows its way best.
    fn course(&self, tallness: f64) -> (Vec3, Vec2, Vec2) {
        let (trace, subject) = (&self.traces[0], self.subjects().first().copied());
        let end = subject.map_or(trace.backdrop.bounds[0].midpoint(trace.backdrop.bounds[1]), |row| row.at);
        let walk = self.marks.iter().find(|mark| mark.form == MarkForm::Arrow && mark.tone == Tone::Bad);
        // One that has just sunk into a floor still belongs to the storey above.
        let last_steps =
            subject.map(|row| trace.path(trace.infos[row.info].id, self.tick.saturating_sub(3), self.tick));
        let walk =
            walk.map(|mark| mark.points.clone()).or(last_steps).filter(|walk| !walk.is_empty()).unwrap_or(vec![end]);
        // A fall is cut where it goes through the floor, however far it drifts after that.
        let origin = Vec2::of(*walk.iter().find(|point| walk[0].z - point.z > 0.6 * tallness).unwrap_or(&end));
        let trail = subject.map_or(Vec::new(), |row| trace.path(trace.infos[row.info].id, 0, self.tick));
        let earlier =
            trail.iter().rev().skip_while(|point| Vec2::of(**point) != origin).map(|&point| origin - Vec2::of(point));
        let areas = self.marks.iter().filter(|mark| mark.form == MarkForm::Box);
        let to_areas = areas.map(|mark| Vec2::of(mark.points[0].midpoint(mark.points[1])) - origin);
        let mut ways =
            to_areas.filter(|way| way.length() > tallness).chain(earlier.filter(|way| way.length() > tallness / 8.0));
        let way = ways.next().map_or(Vec2::new(1.0, 0.0), Vec2::unit);
        // It reads the same way as the plan.
        (walk[0], origin, if way.x < 0.0 { -way } else { way })
    }

    /// It shows all that went wrong, and as much of the rest as leaves the bodies large enough.
    fn fitted(&self, frame: Aabb2, projection: Projection) -> Panel {
        let (trace, subjects) = (&self.traces[0], self.subjects());
        let radius = subjects.iter().map(|row| trace.infos[row.info].radius.0).reduce(f64::min);
        let radius = radius.unwrap_or(trace.world.least_radius());
        let room = trace.backdrop.level.as_ref().map_or(ROOM_RADII * radius, |level| 1.5 * level.tallness);
        let corners = |point: Vec3, reach: f64| [-reach, reach].map(|by| projection.of(point) + Vec2::new(by, by));
        let of_marks = |is_extra: bool| {
            // A way that starts far from the body is what its own path is compared with.
            let is_ahead = |mark: &Mark| {
                mark.form != MarkForm::Arrow || subjects.iter().any(|row| row.at.distance(mark.points[0]) < radius)
            };
            let marks = self.marks.iter().filter(move |mark| (mark.tone == Tone::Good && is_ahead(mark)) == is_extra);
            marks.flat_map(move |mark| {
                mark.points.iter().flat_map(move |&point| corners(point, mark.radius + room / 2.0))
            })
        };
        let of_subjects =
            subjects.iter().flat_map(|row| corners(row.at, room.max(1.5 * trace.infos[row.info].radius.0)));
        let world = trace.backdrop.bounds.map(|corner| projection.of(corner));
        let needed = Aabb2::around(of_subjects.chain(of_marks(false))).unwrap_or(Aabb2::new(world[0], world[1]));
        let wanted = of_marks(true).fold(needed, Aabb2::including);
        let fit = |area: Aabb2| f64::min(frame.size().x / area.size().x, frame.size().y / area.size().y);
        let scale = fit(wanted).max(fit(needed).min(MIN_RADIUS_PIXELS / radius));
        let half = frame.size() * (0.5 / scale);
        Panel::new(frame, projection, Aabb2::new(needed.high - half, needed.low + half).nearest(wanted.centre()), scale)
    }
}
