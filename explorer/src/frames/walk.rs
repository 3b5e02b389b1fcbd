//! The walls round a body that stands in a level, and how far it can walk straight on.

use super::collider::{Collider, Form};
use super::footing::BEARING_COSINE;
use super::level::{Face, Level};
use super::obstacle::Projection;
use super::walkable::{Profile, Walkable};
use crate::math::{Vec2, Vec3};

/// A ledge is surely walked up if it is within this share of the kind's `step`.
const SURE_STEP_SHARE: f64 = 0.9;

impl Profile {
    fn sure_step(&self) -> f64 {
        (SURE_STEP_SHARE * self.step).max(self.radius / 50.0)
    }

    /// The part of `body` that no step lifts it over. Its underside is flat, since a round one would ride up any ledge.
    fn probe(&self, body: &Collider) -> Collider {
        let form = if body.form == Form::Cuboid { Form::Cuboid } else { Form::Cylinder };
        Collider { form, ..*body }.with_raised_bottom(self.sure_step())
    }
}

impl Walkable<'_> {
    /// The solids within `reach` of the surface of `body`, each with its distance from that surface.
    pub fn walls(&self, body: &Collider, reach: f64) -> Vec<Projection> {
        let (at, mut walls) = (Vec2::of(body.centre), Vec::new());
        let Some(level) = self.level else {
            self.terrain.visit(at, reach + body.radius(), |obstacle| {
                let Projection { distance, normal } = obstacle.project(at);
                let distance = distance - body.radius();
                walls.extend((-body.radius()..reach).contains(&distance).then_some(Projection { distance, normal }));
            });
            return walls;
        };
        let probe = self.profile.probe(body);
        let area = probe.aabb().add_half_extents(Vec3::new(reach, reach, -0.01 * probe.half.z));
        for face in level.solid_faces_in(&area).filter(|face| !self.profile.can_climb(face)) {
            let side = (body.centre - face.triangle.a).dot(face.normal);
            let normal = Vec2::of(face.normal).unit() * side.signum();
            walls.extend(probe.gap_to_triangle(&face.triangle, reach).map(|distance| Projection { distance, normal }));
        }
        walls
    }

    /// The height of the feet once `body` has walked `distance` along `way`, if it surely can. Walking off a ledge counts.
    pub fn walk(&self, level: &Level, body: &Collider, way: Vec2, distance: f64) -> Option<f64> {
        let (profile, radius) = (self.profile, body.radius());
        // An engine keeps a body a little off walls, or lets it sink a little, and does the same further on.
        let skin = self.walls(body, radius / 20.0).iter().map(|wall| wall.distance).reduce(f64::min);
        let growth = skin.map_or(radius / 20.0, |skin| skin.max(-radius / 10.0) - radius / 1000.0);
        let mut probe = profile.probe(body);
        let (above_feet, mut feet) = (probe.centre.z - body.feet(), body.feet());
        probe.half += Vec3::new(growth, growth, radius / 200.0);
        let parts = (2.0 * distance / radius).ceil();
        for part in 0..=parts as u32 {
            let at = Vec2::of(body.centre) + way * (distance * f64::from(part) / parts);
            let is_blocked =
                |feet: f64| !level.is_clear_of(&Collider { centre: at.at_height(feet + above_feet), ..probe });
            // No step leads on to a steep slope, so one stops the feet too.
            let whole = Collider { centre: at.at_height(feet + body.half.z), form: probe.form, ..*body };
            let is_steep = |face: &Face| face.normal.z >= BEARING_COSINE && !profile.can_climb(face);
            let meets_slope = || level.solid_faces_in(&whole.aabb()).any(|face| is_steep(&face) && face.meets(&whole));
            if part > 0 && (is_blocked(feet) || meets_slope()) {
                return None;
            }
            let below = [Vec2::ZERO, way * (0.97 * profile.radius)].into_iter().filter_map(|offset| {
                level.face_below((at + offset).at_height(feet + profile.sure_step()), 2.0 * profile.climb(radius))
            });
            match below.max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((z, face)) if z > feet && (!profile.can_climb(&face) || is_blocked(z)) => return None,
                Some((z, _)) if z > feet || !is_blocked(z) => feet = z,
                _ => {}
            }
        }
        Some(feet)
    }
}
