//! The shape of a body where it stands. Two round bodies of one form need no library, and all else is parry's.

use std::f64::consts::{FRAC_PI_2, TAU};

use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::math::{Pose, Rotation};
use parry3d_f64::query::{self, Ray, ShapeCastOptions};
use parry3d_f64::shape::{Ball, Capsule, Cuboid, Cylinder, Segment, Shape, Triangle};

use super::obstacle::Obstacle;
use super::terrain::Terrain;
use crate::math::{Vec2, Vec3};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Form {
    /// Upright. One that is as wide as it is tall is a ball, and stands for a disc.
    Capsule,
    Cylinder,
    Cuboid,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Collider {
    pub centre: Vec3,
    /// An axis, as long as the angle about it.
    pub rotation: Vec3,
    pub half: Vec3,
    pub form: Form,
}

impl Collider {
    /// Its least half-extent.
    #[inline]
    pub fn radius(&self) -> f64 {
        self.half.min_element()
    }

    /// In the plan.
    #[inline]
    pub fn outer_radius(&self) -> f64 {
        if self.form == Form::Cuboid { Vec2::of(self.half).length() } else { self.half.x }
    }

    fn is_ball(&self) -> bool {
        self.form == Form::Capsule && self.half.z <= self.half.x
    }

    pub fn feet(&self) -> f64 {
        self.centre.z - self.half.z
    }

    pub fn aabb(&self) -> Aabb {
        let half = match self.form {
            Form::Cuboid if self.rotation != Vec3::ZERO => {
                Cuboid::new(self.half).aabb(&Pose::rotation(self.rotation)).maxs
            }
            _ => self.half,
        };
        Aabb::from_half_extents(self.centre, half)
    }

    /// Gives it to `query` as seen from `origin`, in units of `unit`, since parry's tolerances are absolute.
    fn with_shape<T>(&self, origin: Vec3, unit: f64, query: impl FnOnce(&Pose, &dyn Shape) -> T) -> T {
        let (at, half) = ((self.centre - origin) / unit, self.half / unit);
        match self.form {
            Form::Cuboid => query(&Pose::new(at, self.rotation), &Cuboid::new(half)),
            Form::Cylinder => {
                query(&Pose::from_parts(at, Rotation::from_rotation_x(FRAC_PI_2)), &Cylinder::new(half.z, half.x))
            }
            Form::Capsule if self.is_ball() => query(&Pose::from_translation(at), &Ball::new(half.z)),
            Form::Capsule => query(&Pose::from_translation(at), &Capsule::new_z(half.z - half.x, half.x)),
        }
    }

    fn with_own_shape<T>(&self, query: impl FnOnce(&Pose, &dyn Shape) -> T) -> T {
        self.with_shape(self.centre, self.radius(), query)
    }

    /// `point`, as [`with_own_shape`](Self::with_own_shape) sees it.
    fn local(&self, point: Vec3) -> Vec3 {
        (point - self.centre) / self.radius()
    }

    /// The distance between the centres at which the two touch, along the line through both.
    pub fn contact_distance(&self, other: &Self) -> f64 {
        let least = self.radius() + other.radius();
        let (way, far) =
            ((other.centre - self.centre).normalize_or_zero(), 1.5 * (self.half.length() + other.half.length()));
        if self.is_ball() && other.is_ball() || way == Vec3::ZERO {
            return least;
        } else if [self.form, other.form] == [Form::Cylinder; 2] {
            let reach = self.half + other.half;
            return (reach.x / Vec2::of(way).length()).min(reach.z / way.z.abs()).max(least);
        }
        let hit = self.with_shape(self.centre, least, |own_pose, own| {
            Self { centre: self.centre + way * far, ..*other }.with_shape(self.centre, least, |pose, shape| {
                query::cast_shapes(own_pose, Vec3::ZERO, own, pose, -way, shape, ShapeCastOptions::default())
            })
        });
        hit.ok().flatten().map_or(least, |hit| (far - hit.time_of_impact * least).max(least))
    }

    /// The gap to a shape that is within `reach`. It is negative where they overlap.
    fn gap_to_shape(&self, pose: &Pose, shape: &dyn Shape, reach: f64) -> Option<f64> {
        let contact =
            self.with_own_shape(|own_pose, own| query::contact(own_pose, own, pose, shape, reach / self.radius()));
        contact.ok().flatten().map(|contact| contact.dist * self.radius())
    }

    pub fn gap_to(&self, other: &Self, reach: f64) -> Option<f64> {
        // In a pile, parry's search for the depth of two round shapes would take most of the time.
        let (line, both) = (other.centre - self.centre, self.half + other.half);
        let (apart, headroom) = (Vec2::of(line).length(), line.z.abs() - both.z);
        let gap = match [self.form, other.form] {
            [Form::Cylinder, Form::Cylinder] if apart > both.x && headroom > 0.0 => headroom.hypot(apart - both.x),
            [Form::Cylinder, Form::Cylinder] => headroom.max(apart - both.x),
            [Form::Capsule, Form::Capsule] => {
                let radii = self.radius() + other.radius();
                (headroom + radii).max(0.0).hypot(apart) - radii
            }
            _ => {
                return other
                    .with_shape(self.centre, self.radius(), |pose, shape| self.gap_to_shape(pose, shape, reach));
            }
        };
        (gap <= reach).then_some(gap)
    }

    fn local_triangle(&self, triangle: &Triangle) -> Triangle {
        Triangle::from(triangle.vertices().map(|corner| self.local(corner)))
    }

    pub fn gap_to_triangle(&self, triangle: &Triangle, reach: f64) -> Option<f64> {
        self.gap_to_shape(&Pose::IDENTITY, &self.local_triangle(triangle), reach)
    }

    pub fn intersects(&self, triangle: &Triangle) -> bool {
        let triangle = self.local_triangle(triangle);
        let result =
            self.with_own_shape(|pose, shape| query::intersection_test(pose, shape, &Pose::IDENTITY, &triangle));
        result.is_ok_and(|result| result.intersecting)
    }

    /// How deep it is in `obstacle`, which its centre is outside.
    fn depth_in(&self, obstacle: &Obstacle) -> f64 {
        if self.form != Form::Cuboid {
            return self.radius() - obstacle.distance(Vec2::of(self.centre));
        }
        let gap = match obstacle.ends.map(|end| self.local(end.at_height(self.centre.z))) {
            [a, b] if a == b => {
                self.gap_to_shape(&Pose::from_translation(a), &Ball::new(obstacle.radius / self.radius()), 0.0)
            }
            [a, b] => self.gap_to_shape(&Pose::IDENTITY, &Segment::new(a, b), 0.0),
        };
        -gap.unwrap_or(0.0)
    }

    pub fn depth_in_terrain(&self, terrain: &Terrain) -> f64 {
        let mut depth = 0.0;
        terrain
            .visit(Vec2::of(self.centre), self.outer_radius(), |obstacle| depth = self.depth_in(obstacle).max(depth));
        depth
    }

    /// Of a box in the plan, anticlockwise.
    pub fn corners(&self) -> Option<[Vec2; 4]> {
        let (at, along) = (Vec2::of(self.centre), Vec2::heading(self.rotation.z / TAU));
        let signs = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
        (self.form == Form::Cuboid)
            .then(|| signs.map(|[x, y]| at + along * (x * self.half.x) + along.left() * (y * self.half.y)))
    }

    pub fn obstacles(&self) -> Vec<Obstacle> {
        let disc = || vec![Obstacle::disc(Vec2::of(self.centre), self.half.x)];
        self.corners().map_or_else(disc, |corners| Obstacle::ring(&corners).collect())
    }

    /// `None` if nothing is left of it.
    pub fn shrunk(&self, by: f64) -> Option<Self> {
        (self.radius() > by).then_some(Self { half: self.half - by, ..*self })
    }

    /// With its underside higher by `by`, but still below its old centre.
    pub fn with_raised_bottom(&self, by: f64) -> Self {
        let lift = Vec3::Z * (by.min(0.9 * self.half.z) / 2.0);
        Self { centre: self.centre + lift, half: self.half - lift, ..*self }
    }

    pub fn is_crossed_by(&self, from: Vec3, to: Vec3) -> bool {
        let ray = Ray::new(self.local(from), (to - from) / self.radius());
        self.with_own_shape(|pose, shape| shape.intersects_ray(pose, &ray, 1.0))
    }

    pub fn contains(&self, point: Vec3) -> bool {
        self.with_own_shape(|pose, shape| shape.contains_point(pose, self.local(point)))
    }
}
