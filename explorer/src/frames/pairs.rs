//! Finds the neighbours among the pairs that may be.

use super::footing::Footing;
use super::scene::Scene;
use super::track::Track;
use super::world_index::WorldIndex;
use crate::math::Vec2;

/// Two neighbours, not both fixed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair {
    pub bodies: [u32; 2],
    /// The square of their distance over the distance at which they touch, and that distance.
    pub ratio_squared: f64,
    pub contact_distance: f64,
}

/// The square of the distance between two neighbours, and their contact distance. `None` if they are not neighbours.
type Contact = Option<[f64; 2]>;

#[inline]
fn is_in_range(world_index: &WorldIndex, [a, b]: [&Track; 2], line: Vec2, contact_distance: f64) -> bool {
    let range = (world_index.neighbour_share * contact_distance + a.now.speed + b.now.speed).max(world_index.avoidance);
    line.dot(line) < range * range
}

/// How near the surfaces of two neighbours are.
fn gap_range(world_index: &WorldIndex, [a, b]: [&Track; 2]) -> f64 {
    (world_index.neighbour_share - 1.0) * (a.now.radius + b.now.radius) + a.now.speed + b.now.speed
}

#[inline]
fn disc_contact(world_index: &WorldIndex, a: &mut Track, b: &mut Track, line: Vec2) -> Contact {
    let contact_distance = a.now.radius + b.now.radius;
    is_in_range(world_index, [a, b], line, contact_distance).then(|| [line.dot(line), contact_distance])
}

/// Long boxes may all but touch while they are far from touching along the line between their centres.
fn box_contact(world_index: &WorldIndex, a: &mut Track, b: &mut Track, line: Vec2) -> Contact {
    let (own, other) = (a.collider(world_index, Vec2::ZERO), b.collider(world_index, line));
    let contact_distance = own.contact_distance(&other);
    let is_near = is_in_range(world_index, [a, b], line, contact_distance)
        || own.gap_to(&other, gap_range(world_index, [a, b])).is_some();
    is_near.then(|| [line.dot(line), contact_distance])
}

/// It also notes that the lower of the two bears the upper, if it does.
fn contact_with_height(world_index: &WorldIndex, a: &mut Track, b: &mut Track, line: Vec2) -> Contact {
    let (own, other) = (a.collider(world_index, Vec2::ZERO), b.collider(world_index, line));
    let range = gap_range(world_index, [a, b]) + a.rise.abs() + b.rise.abs();
    let headroom = (other.centre.z - own.centre.z).abs() - own.half.z - other.half.z;
    if headroom > range {
        return None;
    }
    let (upper, upper_collider) = if own.centre.z > other.centre.z { (a, own) } else { (b, other) };
    let (gap, slack) = (own.gap_to(&other, range), world_index.kinds[upper.kind].profile.ground_slack());
    if gap.is_some_and(|gap| gap < slack) && headroom > -upper_collider.half.z.min(upper_collider.half.x) {
        upper.now.footing = upper.now.footing.max(Footing::Body);
    }
    let is_near = gap.is_some() || line.length() < world_index.avoidance && headroom < 0.0;
    is_near.then(|| [own.centre.distance_squared(other.centre), own.contact_distance(&other)])
}

impl Scene {
    pub(super) fn find_pairs(&mut self, world_index: &WorldIndex) {
        match (world_index.axes.has_height(), world_index.has_boxes) {
            (true, _) => self.find_pairs_by(world_index, contact_with_height),
            (false, true) => self.find_pairs_by(world_index, box_contact),
            (false, false) => self.find_pairs_by(world_index, disc_contact),
        }
    }

    #[inline]
    fn find_pairs_by(
        &mut self,
        world_index: &WorldIndex,
        contact: impl Fn(&WorldIndex, &mut Track, &mut Track, Vec2) -> Contact,
    ) {
        self.pairs.clear();
        for &bodies in &self.candidates {
            let Ok([a, b]) = self.tracks.get_disjoint_mut(bodies.map(|index| index as usize)) else { continue };
            let line = world_index.world.between(a.now.at, b.now.at);
            if let Some([distance_squared, contact_distance]) = contact(world_index, a, b, line)
                && !(a.is_finished | b.is_finished)
            {
                let ratio_squared = distance_squared / (contact_distance * contact_distance);
                self.pairs.push(Pair { bodies, ratio_squared, contact_distance });
                for (pose, other_is_fixed) in [(&mut a.now, b.is_fixed), (&mut b.now, a.is_fixed)] {
                    pose.has_fixed_neighbour |= other_is_fixed;
                    pose.mobile_neighbours = pose.mobile_neighbours.saturating_add((!other_is_fixed).into());
                }
            }
        }
    }
}
