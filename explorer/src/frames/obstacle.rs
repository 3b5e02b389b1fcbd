//! The one primitive that the ground is made of: a segment with a radius. It is a disc, a thin wall or an outline's edge.

use std::f64::consts::TAU;

use itertools::Itertools;

use crate::math::{Aabb2, Vec2};

/// A path round a curve turns by at most this many radians at a time.
const MAX_TURN: f64 = TAU / 16.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Obstacle {
    pub ends: [Vec2; 2],
    pub radius: f64,
    /// Of an outline's edge, whose solid is on its left: the directions of the edges before and after it.
    adjacent: Option<[Vec2; 2]>,
}

/// The point of a surface that is nearest to another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Projection {
    /// Negative behind the surface.
    pub distance: f64,
    /// Toward open ground.
    pub normal: Vec2,
}

/// A point that a path round an obstacle may turn on.
#[derive(Clone, Copy)]
pub(super) struct Waypoint {
    pub at: Vec2,
    normal: Vec2,
    /// The sine of half the turn, and the distance to the next waypoint.
    half_sine: f64,
    spacing: f64,
}

impl Waypoint {
    /// Whether a taut path from `from` could turn on it.
    pub fn is_tangent(&self, from: Vec2) -> bool {
        let (line, distance) = (self.at - from, self.at.distance(from));
        line.dot(self.normal).abs() <= 1.001 * self.half_sine * distance || distance <= 1.5 * self.spacing
    }
}

impl Obstacle {
    pub fn disc(centre: Vec2, radius: f64) -> Self {
        Self { ends: [centre; 2], radius, adjacent: None }
    }

    pub fn wall(ends: [Vec2; 2]) -> Self {
        Self { ends, radius: 0.0, adjacent: None }
    }

    /// The edges of a ring that has its solid on the left.
    pub fn ring(corners: &[Vec2]) -> impl Iterator<Item = Self> {
        corners.iter().copied().circular_tuple_windows().map(|(before, a, b, after): (Vec2, Vec2, Vec2, Vec2)| Self {
            ends: [a, b],
            radius: 0.0,
            adjacent: Some([(a - before).unit(), (after - b).unit()]),
        })
    }

    pub fn is_edge(&self) -> bool {
        self.adjacent.is_some()
    }

    pub fn extent(&self) -> Aabb2 {
        Aabb2::new(self.ends[0], self.ends[1]).grown(self.radius)
    }

    /// The distance from its surface, on either side of an edge.
    #[inline]
    pub fn distance(&self, point: Vec2) -> f64 {
        point.distance(point.onto(self.ends[0], self.ends[1])) - self.radius
    }

    /// For an edge, the sign is right only if it is the nearest of its outline.
    pub fn project(&self, point: Vec2) -> Projection {
        let ([a, b], along) = (self.ends, (self.ends[1] - self.ends[0]).unit());
        let foot = point.onto(a, b);
        let (offset, distance) = (point - foot, point.distance(foot));
        let is_at_end = [(point - a).dot(along) <= 0.0, (point - b).dot(along) >= 0.0];
        let outward = -match self.adjacent {
            Some([before, _]) if is_at_end[0] => along + before,
            Some([_, after]) if is_at_end[1] => along + after,
            _ if a == b => Vec2::new(0.0, 1.0),
            _ => along,
        }
        .left();
        let is_behind = offset.dot(outward) < 0.0;
        let sign = if is_behind && self.is_edge() { -1.0 } else { 1.0 };
        // Beside the segment, the offset of a point that lies on it is only rounding.
        let normal = match is_at_end.contains(&true) && distance > 0.0 {
            true => offset * (sign / distance),
            false => outward.unit() * if is_behind { -sign } else { 1.0 },
        };
        Projection { distance: sign * distance - self.radius, normal }
    }

    /// The same for the whole line through an edge, which in a corner may differ.
    pub(super) fn project_on_line(&self, point: Vec2) -> Option<Projection> {
        let normal = -(self.ends[1] - self.ends[0]).unit().left();
        self.is_edge().then(|| Projection { distance: (point - self.ends[0]).dot(normal), normal })
    }

    /// Whether the line from `from` to `to` crosses it or comes within `gap` of it.
    #[inline]
    pub fn blocks(&self, from: Vec2, to: Vec2, gap: f64) -> bool {
        let ([a, b], reach) = (self.ends, self.radius + gap);
        let is_close = |point: Vec2, a, b| {
            let offset = point - point.onto(a, b);
            offset.dot(offset) < reach * reach
        };
        let straddles = |a: Vec2, b: Vec2, c: Vec2, d: Vec2| (b - a).cross(c - a) * (b - a).cross(d - a) < 0.0;
        is_close(a, from, to)
            || a != b
                && (straddles(a, b, from, to) && straddles(from, to, a, b)
                    || is_close(b, from, to)
                    || is_close(from, a, b)
                    || is_close(to, a, b))
    }

    /// Points just over `gap` from one of its ends. There are none in a concave corner.
    pub(super) fn waypoints(&self, end: usize, gap: f64) -> impl Iterator<Item = Waypoint> + use<> {
        let (corner, along) = (self.ends[end], (self.ends[1] - self.ends[0]).unit());
        let (before, turn) = match self.adjacent {
            Some(adjacent) => {
                let [before, after] = if end == 0 { [adjacent[0], along] } else { [along, adjacent[1]] };
                (before, before.cross(after).atan2(before.dot(after)))
            }
            None if along == Vec2::ZERO => (Vec2::new(1.0, 0.0), if end == 0 { TAU } else { 0.0 }),
            None => (if end == 0 { -along } else { along }, TAU / 2.0),
        };
        // Where the gap is slight, a sharp corner loses nothing.
        let reach = (self.radius + gap) * (1.0 + 1e-6) + 1e-12 * corner.length();
        let max_turn =
            if self.radius == 0.0 && gap < 1e-4 * corner.distance(self.ends[1 - end]) { 4.1 } else { 1.0 } * MAX_TURN;
        let parts = (turn / max_turn - 1e-9).ceil().max(0.0);
        let (half_sine, half_cosine) = (turn / parts / 2.0).sin_cos();
        (0..parts as u32).map(move |part| {
            let (sine, cosine) = (turn / parts * (f64::from(part) + 0.5)).sin_cos();
            let (normal, out) = (before * sine - before.left() * cosine, reach / half_cosine);
            Waypoint { at: corner + normal * out, normal, half_sine, spacing: 2.0 * out * half_sine }
        })
    }
}
