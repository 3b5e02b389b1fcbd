//! The shape of a body where it stands. Two discs need no library, and all else is parry's.

use parry2d_f64::math::{Pose, Vector};
use parry2d_f64::query::{self, Ray, ShapeCastOptions};
use parry2d_f64::shape::{Ball, Cuboid, Segment, Shape};

use super::obstacle::Obstacle;
use super::terrain::Terrain;
use crate::scenario::Point;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Collider {
    pub at: Point,
    pub angle: f64,
    /// Its least half-extent.
    pub radius: f64,
    /// Of a box.
    pub half_extents: Option<Point>,
}

fn vector(point: Point) -> Vector {
    Vector::new(point.x, point.y)
}

impl Collider {
    #[inline]
    pub fn outer_radius(&self) -> f64 {
        self.half_extents.map_or(self.radius, Point::length)
    }

    /// Gives it to `query` as seen from `origin`, in units of `unit`, since parry's tolerances are absolute.
    fn with_shape<T>(&self, origin: Point, unit: f64, query: impl FnOnce(&Pose, &dyn Shape) -> T) -> T {
        let pose = Pose::new(vector(self.at - origin) / unit, self.angle);
        match self.half_extents {
            Some(half) => query(&pose, &Cuboid::new(vector(half) / unit)),
            None => query(&pose, &Ball::new(self.radius / unit)),
        }
    }

    /// The distance between the centres at which the two touch, along the line through both.
    pub fn contact_distance(&self, other: &Self) -> f64 {
        let least = self.radius + other.radius;
        let (way, far) = ((other.at - self.at).unit(), 1.5 * (self.outer_radius() + other.outer_radius()));
        if self.half_extents.or(other.half_extents).is_none() || way == Point::ZERO {
            return least;
        }
        let hit = self.with_shape(self.at, least, |own_pose, own| {
            Self { at: self.at + way * far, ..*other }.with_shape(self.at, least, |pose, shape| {
                query::cast_shapes(own_pose, Vector::ZERO, own, pose, -vector(way), shape, ShapeCastOptions::default())
            })
        });
        hit.ok().flatten().map_or(least, |hit| (far - hit.time_of_impact * least).max(least))
    }

    pub fn distance(&self, other: &Self) -> f64 {
        let contact = self.with_shape(self.at, self.radius, |own_pose, own| {
            other.with_shape(self.at, self.radius, |pose, shape| query::contact(own_pose, own, pose, shape, f64::MAX))
        });
        contact.ok().flatten().map_or(f64::MAX, |contact| contact.dist * self.radius)
    }

    /// How deep it is in `obstacle`, which its centre is outside.
    pub fn depth_in(&self, obstacle: &Obstacle) -> f64 {
        if self.half_extents.is_none() {
            return self.radius - obstacle.distance(self.at);
        }
        let ([a, b], unit) = (obstacle.ends.map(|end| vector(end - self.at) / self.radius), self.radius);
        let contact = self.with_shape(self.at, unit, |pose, shape| match a == b {
            true => query::contact(pose, shape, &Pose::new(a, 0.0), &Ball::new(obstacle.radius / unit), 0.0),
            false => query::contact(pose, shape, &Pose::IDENTITY, &Segment::new(a, b), 0.0),
        });
        contact.ok().flatten().map_or(0.0, |contact| -contact.dist * unit)
    }

    pub fn depth_in_terrain(&self, terrain: &Terrain) -> f64 {
        let mut depth = 0.0;
        terrain.visit(self.at, self.outer_radius(), |obstacle| depth = self.depth_in(obstacle).max(depth));
        depth
    }

    /// Of a box, anticlockwise.
    pub fn corners(&self) -> Option<[Point; 4]> {
        let (half, along) = (self.half_extents?, Point::heading(self.angle / std::f64::consts::TAU));
        let signs = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
        Some(signs.map(|[x, y]| self.at + along * (x * half.x) + along.left() * (y * half.y)))
    }

    pub fn obstacles(&self) -> Vec<Obstacle> {
        self.corners()
            .map_or_else(|| vec![Obstacle::disc(self.at, self.radius)], |corners| Obstacle::ring(&corners).collect())
    }

    /// `None` if nothing is left of it.
    pub fn shrunk(&self, by: f64) -> Option<Self> {
        let half_extents = self.half_extents.map(|half| half - Point::new(by, by));
        (self.radius > by).then_some(Self { radius: self.radius - by, half_extents, ..*self })
    }

    pub fn is_crossed_by(&self, from: Point, to: Point) -> bool {
        let ray = Ray::new(vector(from - self.at) / self.radius, vector(to - from) / self.radius);
        self.with_shape(self.at, self.radius, |pose, shape| shape.intersects_ray(pose, &ray, 1.0))
    }

    pub fn contains(&self, point: Point) -> bool {
        self.with_shape(self.at, self.radius, |pose, shape| {
            shape.contains_point(pose, vector(point - self.at) / self.radius)
        })
    }
}
