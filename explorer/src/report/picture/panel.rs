//! One view within a picture: its projection, and the shapes that are drawn in it.

use itertools::Itertools;
use serde::Serialize;

use super::labels::{Label, Wanted, place};
use crate::math::{Aabb2, Vec2, Vec3};
use crate::report::illustration::{Mark, MarkForm, Tone};
use crate::scenario::number::Number;

/// Round each panel.
pub(super) const MARGIN_PIXELS: f64 = 4.0;
const ARROW_PIXELS: f64 = 11.0;
const MAX_SCALE_PIXELS: f64 = 110.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Projection {
    Flat,
    /// From above, of the storey of a body whose centre is at this height.
    Plan {
        height: f64,
    },
    /// An upright cut through `origin`, along the unit vector `way`.
    Section {
        origin: Vec2,
        way: Vec2,
    },
}

#[derive(Serialize)]
pub(super) struct Panel {
    #[serde(skip)]
    pub frame: Aabb2,
    #[serde(skip)]
    pub projection: Projection,
    #[serde(skip)]
    middle: Vec2,
    #[serde(skip)]
    pub scale: f64,
    #[serde(skip)]
    wanted: Vec<Wanted>,
    /// What a label should not cover.
    #[serde(skip)]
    pub busy: Vec<Aabb2>,
    /// Its left edge and its width.
    span: [f64; 2],
    /// Each is the name of a style, and a path.
    pub shapes: Vec<(&'static str, String)>,
    pub labels: Vec<Label>,
}

impl Projection {
    /// In the world's units.
    pub fn of(self, point: Vec3) -> Vec2 {
        match self {
            Self::Section { origin, way } => Vec2::new((Vec2::of(point) - origin).dot(way), -point.z),
            _ => Vec2::of(point),
        }
    }
}

/// A path through points that are in pixels.
pub(super) fn svg_path(points: impl IntoIterator<Item = Vec2>) -> String {
    let points = points.into_iter().map(|point| point.snapped(0.1)).dedup();
    points.enumerate().map(|(place, at)| format!("{}{} {}", if place == 0 { 'M' } else { 'L' }, at.x, at.y)).join("")
}

impl Panel {
    pub fn new(frame: Aabb2, projection: Projection, middle: Vec2, scale: f64) -> Self {
        let (span, wanted, busy) = ([frame.low.x, frame.size().x], Vec::new(), Vec::new());
        Self { frame, projection, middle, scale, wanted, busy, span, shapes: Vec::new(), labels: Vec::new() }
    }

    /// In pixels, of a point that has been projected.
    pub fn pixel(&self, point: Vec2) -> Vec2 {
        (point - self.middle) * self.scale + self.frame.centre()
    }

    pub fn place(&self, point: Vec3) -> Vec2 {
        self.pixel(self.projection.of(point))
    }

    pub fn sees(&self, pixels: impl IntoIterator<Item = Vec2>) -> bool {
        Aabb2::around(pixels).is_some_and(|area| area.overlaps(self.frame))
    }

    /// What is outside runs along the frame, under the picture's margins. Simple converters ignore a clip path.
    fn clipped(&self, points: impl IntoIterator<Item = Vec2>, is_closed: bool) -> String {
        let (frame, mut points) = (self.frame.grown(MARGIN_PIXELS / 2.0), points.into_iter().collect_vec());
        let sides = [(1.0, 0.0, frame.low), (0.0, 1.0, frame.low), (-1.0, 0.0, frame.high), (0.0, -1.0, frame.high)];
        for (x, y, corner) in sides {
            let depth = |point: Vec2| (point - corner).dot(Vec2::new(x, y));
            let before = if is_closed { points.last() } else { points.first() };
            let legs = before.into_iter().chain(&points).tuple_windows().flat_map(|(&from, &to)| {
                let crossing = ((depth(from) < 0.0) != (depth(to) < 0.0))
                    .then(|| from + (to - from) * (depth(from) / (depth(from) - depth(to))));
                crossing.into_iter().chain((depth(to) >= 0.0).then_some(to))
            });
            points = legs.collect();
        }
        let end = if is_closed && !points.is_empty() { "Z" } else { "" };
        svg_path(points) + end
    }

    pub fn line(&self, points: impl IntoIterator<Item = Vec2>) -> String {
        self.clipped(points, false)
    }

    pub fn polygon(&self, corners: impl IntoIterator<Item = Vec2>) -> String {
        self.clipped(corners, true)
    }

    /// A capsule that stands upright, with these half-extents.
    pub fn capsule(&self, centre: Vec2, half: Vec2) -> String {
        let (steps, straight) = ((3.0 * half.x.sqrt()).clamp(4.0, 64.0) as u32, (half.y - half.x).max(0.0));
        let cap = (0..=steps)
            .map(|step| Vec2::heading(0.5 * f64::from(step) / f64::from(steps)) * half.x + Vec2::new(0.0, straight));
        self.polygon(cap.clone().chain(cap.map(|offset| -offset)).map(|offset| centre + offset))
    }

    pub fn circle(&self, centre: Vec2, radius: f64) -> String {
        self.capsule(centre, Vec2::new(radius, radius))
    }

    pub fn add(&mut self, style: &'static str, path: String) {
        if path.len() > 1 {
            self.shapes.push((style, path));
        }
    }

    /// Asks for a label that points at the rim of a circle, in pixels. Those that are asked for last get the best places.
    pub fn label(&mut self, (at, reach): (Vec2, f64), tone: Tone, text: &str) {
        if self.frame.contains(at) {
            self.wanted.push(Wanted { at, reach, tone, text: text.into() });
        }
    }

    /// The outline of the box between two corners.
    pub fn outline(&self, [low, high]: [Vec3; 2]) -> Aabb2 {
        let corners = [low, high, low.with_x(high.x), high.with_x(low.x)];
        Aabb2::around(corners.map(|corner| self.place(corner))).unwrap_or_default()
    }

    pub fn add_mark(&mut self, Mark { form, tone, points: places, radius, label }: &Mark) {
        let points: Vec<_> = places.iter().map(|&point| self.place(point)).collect();
        let [stroke, fill] = match tone {
            Tone::Bad => ["bad", "bad-fill"],
            Tone::Good => ["good", "good-fill"],
            Tone::Plain => ["plain", "plain-fill"],
        };
        let mut anchor = (points[points.len() / 2], 5.0);
        match form {
            MarkForm::Arrow => {
                self.add(stroke, self.line(points.iter().copied()));
                let tip = points[points.len() - 1];
                if let Some(before) = points.iter().rfind(|point| point.distance(tip) > ARROW_PIXELS) {
                    let back = (*before - tip).unit() * ARROW_PIXELS;
                    self.add(fill, self.polygon([tip, tip + back + back.left() * 0.5, tip + back - back.left() * 0.5]));
                }
                let steps = points.iter().tuple_windows().flat_map(|(&from, &to)| {
                    let count = (from.distance(to) / 6.0).ceil().min(2000.0);
                    (0..count as u32).map(move |step| from + (to - from) * ((f64::from(step) + 0.5) / count))
                });
                let seen: Vec<_> = steps.filter(|&point| self.frame.contains(point)).collect();
                anchor = (seen.get(seen.len() / 2).copied().unwrap_or(tip), 1.0);
                self.busy.extend(seen.iter().step_by(1 + seen.len() / 300).map(|&at| Aabb2::new(at, at).grown(2.0)));
            }
            MarkForm::Dots => {
                self.add(fill, points.iter().map(|&at| self.circle(at, 4.5)).join(""));
                self.busy.extend(points.iter().map(|&at| Aabb2::new(at, at).grown(6.0)));
            }
            MarkForm::Circle => {
                anchor.1 = radius * self.scale;
                self.busy.push(Aabb2::new(anchor.0, anchor.0).grown(anchor.1));
                self.add(stroke, self.circle(anchor.0, anchor.1));
            }
            MarkForm::Box => {
                let area = self.outline([places[0], places[1]]).grown(3.0);
                self.add(stroke, self.polygon(area.corners()));
                anchor = (area.across(0.5, 0.0), 1.0);
            }
        }
        self.label(anchor, *tone, label);
    }

    /// Adds the scale and the name of the view too.
    pub fn place_labels(&mut self) {
        let most = MAX_SCALE_PIXELS / self.scale;
        let power = 10_f64.powf(most.log10().floor());
        let length =
            [5.0, 2.0, 1.0].into_iter().map(|step| step * power).find(|&length| length <= most).unwrap_or(power);
        let (start, tick) = (self.frame.across(0.0, 1.0) + Vec2::new(12.0, -12.0), Vec2::new(0.0, -6.0));
        let end = start + Vec2::new(length * self.scale, 0.0);
        self.add("scale", self.line([start + tick, start, end, end + tick]));
        self.busy.push(Aabb2::new(start + tick, end));
        self.labels.push(Label::fixed(end + Vec2::new(6.0, -13.0), &Number(length).to_string()));
        let name = match self.projection {
            Projection::Flat => None,
            Projection::Plan { .. } => Some("From above"),
            Projection::Section { .. } => Some("From the side, cut along A–B"),
        };
        self.labels.extend(name.map(|name| Label::fixed(self.frame.low + Vec2::new(6.0, 6.0), name)));
        for wanted in std::mem::take(&mut self.wanted).into_iter().rev() {
            let label = place(&wanted, self.frame, &self.labels, &self.busy);
            self.labels.extend(label);
        }
    }
}
