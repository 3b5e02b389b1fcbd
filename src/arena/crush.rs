//! Parts troops that contact cannot. In a corner or a pocket between buildings, pushes cancel or end
//! in a wall, so one of the two squeezes out along a route, which always exists.

use std::mem::swap;

use super::Arena;
use super::steer::Mover;
use crate::geometry::Point;

/// Two troops that are deep in each other.
#[derive(Clone, Copy, Debug)]
pub(super) struct Crush {
    /// The later one first, since it is the one to go.
    ids: [u32; 2],
    /// Their places among this tick's movers.
    indices: [u32; 2],
    ticks: i32,
    /// For how long their centres have been all but on one point.
    stacked_ticks: i32,
}

impl Crush {
    /// `None` unless `distance` makes one of a pair that touches at `touching`.
    #[inline]
    pub fn between(ids: [u32; 2], indices: [u32; 2], touching: i32, distance: i32) -> Option<Self> {
        (distance * 6 < touching * 5).then(|| {
            let order = if ids[0] > ids[1] { [0, 1] } else { [1, 0] };
            let (ids, indices) = (order.map(|side| ids[side]), order.map(|side| indices[side]));
            Self { ids, indices, ticks: 1, stacked_ticks: (distance * 8 < touching).into() }
        })
    }
}

impl Arena {
    /// Ages the crushes that steering found, and sets going the troops of those that have lasted.
    #[inline]
    pub(super) fn relieve_crushes(&mut self) {
        swap(&mut self.crushes, &mut self.scratch.crushes);
        if !self.crushes.is_empty() {
            self.age_crushes();
        }
        self.scratch.crushes.clear();
    }

    fn age_crushes(&mut self) {
        let (earlier, tuning) = (&self.scratch.crushes, &self.rules.tuning);
        self.crushes.sort_unstable_by_key(|crush| crush.ids);
        for crush in &mut self.crushes {
            if let Ok(place) = earlier.binary_search_by_key(&crush.ids, |crush| crush.ids) {
                crush.ticks += earlier[place].ticks;
                crush.stacked_ticks *= 1 + earlier[place].stacked_ticks;
            }
        }
        let has_lasted = |crush: &Crush| crush.ticks > tuning.crush_ticks || crush.stacked_ticks > tuning.stack_ticks;
        for own in self.crushes.chunk_by(|a, b| a.ids[0] == b.ids[0]).filter(|own| own.iter().any(has_lasted)) {
            let movers = &mut self.scratch.movers;
            // One that kept pace with another would stay on it, or carry a third along between the two.
            let is_unused = |&pace: &i32| own.iter().all(|crush| movers[crush.indices[1] as usize].squeeze != pace);
            let pace = [3, 1, 2].into_iter().find(is_unused);
            movers[own[0].indices[0] as usize].squeeze =
                pace.unwrap_or(1 + (own[0].ids[0] as i32 + self.tick).rem_euclid(3));
        }
        for place in 0..self.scratch.movers.len() {
            let Mover { index, squeeze, .. } = self.scratch.movers[place];
            if squeeze > 0 {
                self.scratch.movers[place].heading = self.heading_for(index, self.open_ground(index));
            }
        }
    }

    /// Even and odd ids make for different halves, so that a pile shears and no team gains.
    fn open_ground(&self, index: usize) -> Point {
        let body = &self.bodies[index];
        let y = self.rules.layout.bounds.high.y / 2 * (1 - 2 * (body.id.0 % 2) as i32) * body.team.sign();
        Point::new(0, if body.at.is_within(6 * body.radius, Point::new(0, y)) { -y } else { y })
    }
}
