//! Distances to one solid or fixed body.

use itertools::Itertools;

use crate::engine::{Rect, Shape};
use crate::scenario::Point;

/// A polygon, or a circle as one corner with a radius.
#[derive(Clone, Debug)]
pub(crate) struct Obstacle {
    /// Anticlockwise.
    pub corners: Vec<Point>,
    pub radius: f64,
    pub extent: Rect,
    /// It fills its extent, as most solids do, and so is quick to measure to.
    is_box: bool,
}

impl Obstacle {
    pub fn new(shape: &Shape) -> Self {
        let (mut corners, radius) = shape.outline();
        corners.dedup();
        if corners.len() > 1 && corners.first() == corners.last() {
            corners.pop();
        }
        let extent = corners.iter().fold(Rect::new(corners[0], corners[0]), |extent, &corner| extent.including(corner));
        let is_box = matches!(shape, Shape::Rect(_));
        let mut obstacle = Self { corners, radius, extent: extent.grown(radius), is_box };
        if obstacle.sides().map(|[a, b]| (a - extent.low).cross(b - extent.low)).sum::<f64>() < 0.0 {
            obstacle.corners.reverse();
        }
        obstacle
    }

    pub fn disc(centre: Point, radius: f64) -> Self {
        Self::new(&Shape::Circle([centre.x, centre.y, radius]))
    }

    pub fn shifted(&self, by: Point) -> Self {
        let extent = Rect::new(self.extent.low + by, self.extent.high + by);
        Self { corners: self.corners.iter().map(|&corner| corner + by).collect(), extent, ..*self }
    }

    #[inline]
    pub fn sides(&self) -> impl Iterator<Item = [Point; 2]> {
        let mut last = self.corners[self.corners.len() - 1];
        self.corners.iter().map(move |&corner| [std::mem::replace(&mut last, corner), corner])
    }

    /// The distance from `point` to the outline, negative inside.
    #[inline]
    pub fn distance(&self, point: Point) -> f64 {
        if !self.is_box {
            return self.distance_by_sides(point);
        }
        let outside = self.extent.nearest(point).distance(point);
        if outside > 0.0 { outside } else { -self.extent.depth(point) }
    }

    fn distance_by_sides(&self, point: Point) -> f64 {
        let (mut least_squared, mut is_inside) = (f64::INFINITY, false);
        for [a, b] in self.sides() {
            let offset = point - point.onto(a, b);
            least_squared = least_squared.min(offset.dot(offset));
            is_inside ^= (a.y > point.y) != (b.y > point.y) && ((b - a).cross(point - a) > 0.0) == (b.y > a.y);
        }
        least_squared.sqrt() * if is_inside { -1.0 } else { 1.0 } - self.radius
    }

    /// Whether the line from `from` to `to` crosses the outline or comes within `gap` of it.
    pub fn blocks(&self, from: Point, to: Point, gap: f64) -> bool {
        let reach = self.radius + gap;
        let is_close = |point: Point, a, b| {
            let offset = point - point.onto(a, b);
            offset.dot(offset) < reach * reach
        };
        let straddles = |a: Point, b: Point, c: Point, d: Point| (b - a).cross(c - a) * (b - a).cross(d - a) < 0.0;
        self.sides().any(|[a, b]| {
            straddles(a, b, from, to) && straddles(from, to, a, b)
                || is_close(a, from, to)
                || is_close(from, a, b)
                || is_close(to, a, b)
        })
    }

    /// Points just over `gap` from the outline, which the shortest ways round it can turn on.
    ///
    /// They stand out from a curve, so one of `ends` that lies close to it sees only the nearest, and that may be in
    /// a wall. Such an end gets one on each side of it instead.
    pub fn turning_points(&self, gap: f64, ends: [Point; 2]) -> Vec<Point> {
        const SECTOR: f64 = 1.0 / 16.0;
        let reach = (self.radius + gap) * (1.0 + 1e-6);
        let count = self.corners.len();
        let mut points = Vec::new();
        for (number, &corner) in self.corners.iter().enumerate() {
            let before = (corner - self.corners[(number + count - 1) % count]).unit();
            let after = (self.corners[(number + 1) % count] - corner).unit();
            let turns = |y: f64, x: f64| y.atan2(x) / std::f64::consts::TAU;
            let turn = [1.0, 0.5].get(count - 1).copied().unwrap_or(turns(before.cross(after), before.dot(after)));
            // Where the gap is slight beside the obstacle, coarse corners lose nothing.
            let sector = if reach < self.extent.size().length() * 1e-4 { 4.1 * SECTOR } else { SECTOR };
            let parts = (turn / sector).ceil().max(0.0);
            if parts == 0.0 {
                continue;
            }
            let (first, each) = (turns(-before.x, before.y), turn / parts);
            let out = |width: f64| reach / Point::heading(width / 2.0).x;
            let close = ends.into_iter().map(|end| end - corner).filter(|offset| offset.length() < out(each));
            let at_ends = close.map(|offset| (turns(offset.y, offset.x) - first).rem_euclid(1.0));
            let cuts = (0..=parts as u32).map(|part| each * f64::from(part)).chain(at_ends.filter(|&cut| cut < turn));
            let spans = cuts.sorted_by(f64::total_cmp).tuple_windows();
            points.extend(spans.map(|(from, to)| corner + Point::heading(first + from.midpoint(to)) * out(to - from)));
        }
        points
    }
}
