//! What a body stands on, in a world with height.

use super::collider::{Collider, Form};
use super::level::{Face, Level};
use super::track::Track;
use super::world_index::WorldIndex;
use crate::math::Vec3;

/// A face bears a body unless it is steeper than the angle of this cosine, 80°.
pub(super) const BEARING_COSINE: f64 = 0.17;

/// From the least support to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Footing {
    Air,
    /// Ground that is too steep for it.
    Slope,
    /// Another body, such as a lift.
    Body,
    /// All that there is in a flat world.
    Ground,
}

impl Track {
    /// On the level alone.
    pub(super) fn footing_on(&self, level: &Level, world_index: &WorldIndex) -> Footing {
        if self.was.footing == Footing::Ground && self.rise == 0.0 && !self.is_new {
            return Footing::Ground;
        }
        let (profile, body) = (&world_index.kinds[self.kind].profile, self.collider(world_index, self.now.at));
        let footing = |face: &Face| match face.normal.z {
            _ if profile.can_climb(face) => Footing::Ground,
            BEARING_COSINE.. => Footing::Slope,
            _ => Footing::Air,
        };
        let slack = profile.ground_slack();
        if level.face_below(body.centre, body.half.z + slack).is_some_and(|(_, face)| profile.can_climb(&face)) {
            return Footing::Ground;
        }
        // It may stand on an edge, and a round body touches a slope above its lowest point.
        let above = if body.form == Form::Capsule { body.half.x } else { profile.radius / 4.0 };
        let half = Vec3::new(1.05 * body.half.x, 1.05 * body.half.y, above.midpoint(slack));
        let form = if body.form == Form::Cuboid { Form::Cuboid } else { Form::Cylinder };
        let soles = Collider { centre: body.centre.with_z(body.feet() + above - half.z), half, form, ..body };
        let area = soles.aabb();
        let bearing = level.faces_in(&area).filter(|face| footing(face) != Footing::Air && face.meets(&soles));
        bearing.map(|face| footing(&face)).max().unwrap_or(Footing::Air)
    }

    /// Whether it is on something, and is not just passing it in a jump or a fall.
    pub fn is_standing(&self, world_index: &WorldIndex) -> bool {
        let profile = &world_index.kinds[self.kind].profile;
        let climb =
            if self.now.footing == Footing::Body { profile.step } else { self.step_length * profile.slope_tangent };
        self.now.footing > Footing::Slope && self.rise.abs() <= climb + profile.radius / 100.0
    }

    /// A physics engine's body is never quite still.
    pub fn keeps_height(&self) -> bool {
        self.rise.abs() <= self.now.radius / 200.0
    }

    /// Whether it is out of the bounds, by a side or the bottom, on its way down.
    pub(super) fn is_falling_out(&self, world_index: &WorldIndex) -> bool {
        let depth = world_index.bounds.depth(self.now.at).min(self.now.height - world_index.heights[0]);
        self.now.footing == Footing::Air && self.rise < 0.0 && depth < -self.now.radius / 100.0
    }
}
