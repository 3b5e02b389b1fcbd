//! Where one kind of body can stand, and which short walks the solids leave it.

use parry3d_f64::bounding_volume::Aabb;

use super::collider::{Collider, Form};
use super::free_space::FreeSpace;
use super::level::{Face, Level};
use super::terrain::Terrain;
use crate::math::{Vec2, Vec3};

/// A body fits where this share of its radius is free.
const FIT_SHARE: f64 = 0.95;
/// A walk is likely to be open if this share is free halfway, since a body slides round what it brushes.
const LIKELY_SHARE: f64 = 0.6;
/// It is surely open if this many outer radii are free all the way. A navigation mesh keeps about as far from walls.
pub(super) const SURE_RADII: f64 = 1.5;
/// The ground of a short walk is sampled in this many parts.
const PARTS: u32 = 4;

/// What the ground asks of a kind.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Profile {
    /// Its least and its greatest half-extent in the plan.
    pub radius: f64,
    pub outer_radius: f64,
    /// 0 in a flat world.
    pub height: f64,
    pub step: f64,
    /// Of the steepest ground that it climbs.
    pub slope_cosine: f64,
    pub slope_tangent: f64,
}

impl Profile {
    pub fn can_climb(&self, face: &Face) -> bool {
        face.normal.z >= self.slope_cosine
    }

    /// It is on the ground while its feet are this near. Some engines float a body over stairs.
    pub fn ground_slack(&self) -> f64 {
        self.step.max(self.radius / 4.0)
    }

    /// The most that it rises or falls as it walks `distance`.
    pub fn climb(&self, distance: f64) -> f64 {
        self.step + distance * self.slope_tangent + self.radius / 50.0
    }
}

/// The solids as one kind meets them. Each position is that of its feet.
#[derive(Clone, Copy)]
pub(crate) struct Walkable<'a> {
    pub profile: Profile,
    pub terrain: &'a Terrain,
    pub level: Option<&'a Level>,
}

/// A place where a body can stand.
#[derive(Clone, Copy)]
pub(super) struct Stand {
    pub feet: Vec3,
    pub face: u32,
}

impl Walkable<'_> {
    /// The faces within `reach` of `at` in the plan, between two heights.
    pub fn faces_near(&self, at: Vec2, reach: f64, [bottom, top]: [f64; 2]) -> Vec<Face> {
        let offset = Vec2::new(reach, reach);
        let area = Aabb::new((at - offset).at_height(bottom), (at + offset).at_height(top));
        self.level.map_or_else(Vec::new, |level| level.faces_in(&area).collect())
    }

    /// Whether all within `radius` of the body's axis is free, from `lift` above its feet to its head.
    pub(super) fn has_room(&self, faces: &[Face], feet: Vec3, radius: f64, lift: f64) -> bool {
        let Profile { height, step, .. } = self.profile;
        if self.level.is_none() {
            return self.terrain.distance(Vec2::of(feet), radius) >= radius;
        }
        let (bottom, top) = (lift.clamp(0.01 * height, 0.6 * height), 0.995 * height);
        let (centre, half) = (feet + Vec3::Z * bottom.midpoint(top), Vec3::new(radius, radius, (top - bottom) / 2.0));
        let probe = Collider { centre, rotation: Vec3::ZERO, half, form: Form::Cylinder };
        let is_ground = |face: &Face| {
            self.profile.can_climb(face) && face.plane_height_at(Vec2::of(feet)) <= feet.z + step + 0.01 * height
        };
        !faces.iter().any(|face| !face.is_one_way && !is_ground(face) && face.meets(&probe))
    }

    /// Stairs rise within a body's radius, so only what is higher than they would be is in its way.
    fn fits(&self, faces: &[Face], feet: Vec3, radius: f64) -> bool {
        self.has_room(faces, feet, radius, self.profile.step + radius)
    }

    /// The places on the upright line through `at`, from the lowest. `faces` must have all that are within a radius of it.
    pub(super) fn stands(&self, faces: &[Face], at: Vec2) -> Vec<Stand> {
        let (Profile { radius, height, .. }, mut stands) = (self.profile, Vec::new());
        let Some(level) = self.level else {
            stands.extend(
                self.fits(faces, at.at_height(0.0), FIT_SHARE * radius)
                    .then_some(Stand { feet: at.at_height(0.0), face: 0 }),
            );
            return stands;
        };
        let mut hits: Vec<_> = faces.iter().filter_map(|face| Some((face.height_at(at)?, face))).collect();
        hits.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (place, &(z, face)) in hits.iter().enumerate() {
            let is_covered = hits[place + 1..]
                .iter()
                .any(|&(above, face)| above - z < if face.is_one_way { 0.01 } else { 0.995 } * height);
            if !is_covered
                && self.profile.can_climb(face)
                && self.fits(faces, at.at_height(z), FIT_SHARE * radius)
                && level.depth_inside(at.at_height(z + height / 2.0)) <= 0.0
            {
                stands.push(Stand { feet: at.at_height(z), face: face.id });
            }
        }
        stands
    }

    /// Of the places on the upright line through `at`, the one that is nearest to `height`, with the face under it.
    pub fn stand_nearest(&self, at: Vec2, height: f64) -> Option<(f64, Face)> {
        let faces = self.faces_near(at, self.profile.radius, [f64::MIN, f64::MAX]);
        let stands = self.stands(&faces, at).into_iter();
        let nearest = stands.min_by(|a, b| (a.feet.z - height).abs().total_cmp(&(b.feet.z - height).abs()))?;
        faces.into_iter().find(|face| face.id == nearest.face).map(|face| (nearest.feet.z, face))
    }

    /// Whether thin lines from one body to the other are clear, just above `lift` and just under the head.
    pub fn is_in_sight(&self, [from, to]: [Vec3; 2], lift: f64) -> bool {
        let Profile { radius, height, .. } = self.profile;
        let Some(level) = self.level else {
            let space = FreeSpace { terrain: self.terrain, bodies: &[], gap: 1e-6 * radius, area: None };
            return space.is_clear(Vec2::of(from), Vec2::of(to));
        };
        let lifts = [(lift + 0.03 * height).min(0.9 * height), 0.98 * height];
        lifts.into_iter().all(|lift| level.cast(from + Vec3::Z * lift, to + Vec3::Z * lift).is_none())
    }

    /// Whether it can walk between two places that are about a diameter apart.
    pub(super) fn can_walk(&self, [from, to]: [Vec3; 2], must_be_sure: bool) -> bool {
        let Profile { radius, outer_radius, height, step, slope_tangent, .. } = self.profile;
        let (distance, room) = (
            Vec2::of(to - from).length(),
            if must_be_sure { SURE_RADII * outer_radius } else { LIKELY_SHARE * radius },
        );
        let heights = [from.z.min(to.z) - self.profile.climb(distance), from.z.max(to.z) + step + height];
        let faces = self.faces_near(Vec2::of(from.midpoint(to)), distance / 2.0 + room, heights);
        let climb = (step * if must_be_sure { 0.9 } else { 1.0 }).max(distance / f64::from(PARTS) * slope_tangent)
            + radius / 50.0;
        let mut feet = from;
        for part in 1..=PARTS {
            let at = Vec2::of(from.lerp(to, f64::from(part) / f64::from(PARTS)));
            let hits = faces.iter().filter_map(|face| Some((face.height_at(at)?, face)));
            match hits.filter(|&(z, _)| (z - feet.z).abs() <= climb).max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((z, face)) if self.profile.can_climb(face) => feet = at.at_height(z),
                // A crack is no obstacle.
                None if !must_be_sure || self.level.is_none() => feet = at.at_height(feet.z),
                _ => return false,
            }
            if (must_be_sure || part == PARTS / 2) && !self.fits(&faces, feet, room) {
                return false;
            }
        }
        (feet.z - to.z).abs() <= radius / 50.0 + if must_be_sure { climb } else { 0.0 }
            && self.is_in_sight([from, to], step)
    }
}
