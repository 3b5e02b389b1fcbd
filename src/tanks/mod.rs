//! Tanks on a tile map, after Bolo. They drive and collide, at 50 ticks a second.
//!
//! ```
//! use jostle_engine::tanks::{Rules, Tanks};
//! use jostle_engine::{Point, Vector};
//!
//! let mut world = Tanks::new(Rules::built_in());
//! let id = world.spawn(0, Point::new(0, 0)).unwrap();
//! let start = world.tank(id).unwrap().at;
//! world.steer(id, Vector::new(1, 0));
//! for _ in 0..50 {
//!     world.step();
//! }
//! assert!(world.tank(id).unwrap().at.x > start.x);
//! ```

mod bolo;
mod collide;
mod map;
mod rules;
mod sweep;
mod tank;

use std::sync::Arc;

pub use collide::Touch;
pub use map::{Map, Pillbox, Start, TILE, Terrain};
pub use rules::Rules;
pub use tank::{FINE, Tank, TankId};

use crate::fault::Faults;
use crate::geometry::{Point, Vector, squared};

/// The most tanks that a map holds at once.
pub const MAX_TANKS: usize = 4096;

/// Longer than any push can carry a tank, and short enough to multiply safely.
const MAX_VECTOR_LENGTH: i32 = 1 << 15;

/// The tanks on one map. A clone is a snapshot: it goes on exactly as the original does.
#[derive(Clone, Debug)]
pub struct Tanks {
    rules: Arc<Rules>,
    faults: Faults,
    tick: u32,
    next_id: u32,
    tanks: Vec<Tank>,
    touches: Vec<Touch>,
    scratch: collide::Scratch,
}

impl Tanks {
    /// An empty map.
    pub fn new(rules: Arc<Rules>) -> Self {
        Self::with_faults(rules, Faults::default())
    }

    /// The same, with bugs planted.
    pub fn with_faults(rules: Arc<Rules>, faults: Faults) -> Self {
        Self { rules, faults, tick: 0, next_id: 0, tanks: Vec::new(), touches: Vec::new(), scratch: Default::default() }
    }

    /// Makes a tank on the start nearest to `near` that has room, or else on the nearest, where
    /// those that share it become no-clip. `None` if there is no such kind, or no room for more.
    pub fn spawn(&mut self, kind: usize, near: Point) -> Option<TankId> {
        let (near, room) = (self.rules.map().bounds().nearest(near), self.rules.settings.start_room_tiles * TILE);
        let is_taken = |start: &Start| self.tanks.iter().any(|tank| tank.at.is_within(room, start.at()));
        let start = self.rules.starts().min_by_key(|start| (is_taken(start), start.at().distance_squared(near)))?;
        let id = (kind < self.rules.builds.len() && self.tanks.len() < MAX_TANKS).then_some(TankId(self.next_id))?;
        self.next_id = self.next_id.checked_add(1)?;
        let (mut new, clear) = (Tank::new(id, kind, start, self.tick), self.rules.clear_distance());
        for other in self.tanks.iter_mut().filter(|other| other.at.distance_squared(start.at()) < squared(clear)) {
            other.is_no_clip = true;
            new.is_no_clip = true;
        }
        self.tanks.push(new);
        Some(id)
    }

    /// Holds a direction as a tank's input; zero lets go. False if there is no such tank.
    pub fn steer(&mut self, id: TankId, toward: Vector) -> bool {
        self.tank_mut(id).map(|tank| tank.input = shortened(toward)).is_some()
    }

    /// Adds the bounce that carries a tank about `by`. False if there is no such tank.
    pub fn push(&mut self, id: TankId, by: Vector) -> bool {
        let (by, settings) = (shortened(by), &self.rules.settings);
        let (share, fastest) = (settings.bounce_decay_percent * FINE, settings.fastest_bounce * FINE);
        let bounce = Vector::new(by.x * share, by.y * share) / 100;
        self.tank_mut(id).map(|tank| tank.bounce = (tank.bounce + bounce).at_most(fastest)).is_some()
    }

    /// Takes a tank out. False if there is no such tank.
    pub fn remove(&mut self, id: TankId) -> bool {
        self.tanks.iter().position(|tank| tank.id == id).map(|index| self.tanks.remove(index)).is_some()
    }

    /// Stores the tanks in another order. This changes nothing on the map, and exists to test that.
    pub fn reorder(&mut self) {
        let cut = self.tick as usize % self.tanks.len().max(1);
        self.tanks.rotate_left(cut);
        self.tanks.reverse();
    }

    /// Plays one tick.
    #[inline(never)] // A debugger stops here.
    pub fn step(&mut self) {
        self.tick += 1;
        for tank in self.tanks.iter_mut() {
            tank.drive(&self.rules, self.faults);
        }
        self.find_contacts();
        self.assert_contacts_found();
        self.bounce();
        self.move_tanks();
        self.assert_moved();
        self.end_no_clip();
    }

    fn end_no_clip(&mut self) {
        let clear = squared(self.rules.clear_distance());
        for index in 0..self.tanks.len() {
            let Tank { id, at, is_no_clip, .. } = self.tanks[index];
            let is_near = |other: &Tank| other.id != id && other.at.distance_squared(at) < clear;
            self.tanks[index].is_no_clip = is_no_clip && self.tanks.iter().any(is_near);
        }
    }

    /// The map and parameters that it plays by.
    pub fn rules(&self) -> &Arc<Rules> {
        &self.rules
    }

    /// Every tank, by rising id unless [`reorder`](Self::reorder) was called.
    pub fn tanks(&self) -> &[Tank] {
        &self.tanks
    }

    /// The tank with this id.
    pub fn tank(&self, id: TankId) -> Option<&Tank> {
        self.tanks.iter().find(|tank| tank.id == id)
    }

    fn tank_mut(&mut self, id: TankId) -> Option<&mut Tank> {
        self.tanks.iter_mut().find(|tank| tank.id == id)
    }

    /// The pairs that touched in the last tick, by their ids.
    pub fn touches(&self) -> &[Touch] {
        &self.touches
    }
}

fn shortened(vector: Vector) -> Vector {
    vector / (1 + (vector.x.unsigned_abs().max(vector.y.unsigned_abs()) / MAX_VECTOR_LENGTH as u32) as i32)
}
