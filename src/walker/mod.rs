//! Up to four players in a level of boxes and ramps, with gravity, jumps, steps, slopes and lifts. Lengths are
//! millimetres, y is up, and a second is 20 ticks.
//!
//! ```
//! use jostle_engine::Vector;
//! use jostle_engine::walker::{Rules, Walker};
//!
//! let mut world = Walker::new(Rules::built_in());
//! world.step();
//! let start = world.players()[0].feet;
//! world.steer(0, Vector::new(1, 0));
//! world.jump(0);
//! world.step();
//! let feet = world.players()[0].feet;
//! assert!(feet[0] > start[0] && feet[1] > start[1]);
//! ```

mod brush;
mod level;
mod lift;
mod player;
mod rules;

use std::sync::Arc;

pub use brush::{Brush, Cuboid, Rise};
pub use lift::Lift;
pub use player::Player;
pub use rules::{Region, Rules};

use self::level::Level;
use self::player::{Body, Surface};
use crate::fault::Faults;
use crate::geometry::Vector;

/// The places of the axes in a position.
const X: usize = 0;
const Y: usize = 1;
const Z: usize = 2;

/// One level and its players. A clone is a snapshot: it goes on exactly as the original does.
#[derive(Clone, Debug)]
pub struct Walker {
    rules: Arc<Rules>,
    level: Arc<Level>,
    faults: Faults,
    players: Vec<Player>,
    lifts: Vec<Lift>,
    /// What the player that is being moved could touch.
    near: Vec<(Brush, Surface)>,
}

impl Walker {
    /// With a player at each start.
    pub fn new(rules: Arc<Rules>) -> Self {
        Self::with_faults(rules, Faults::default())
    }

    /// The same, with bugs planted.
    pub fn with_faults(rules: Arc<Rules>, faults: Faults) -> Self {
        let players = rules.settings.starts.iter().map(|&feet| Player::new(feet)).collect();
        let lifts = rules.settings.lifts.iter().map(Lift::new).collect();
        Self { level: Arc::new(Level::new(&rules, faults)), rules, faults, players, lifts, near: Vec::new() }
    }

    /// Holds a direction along x and z as a player's input; zero lets go. False if there is no such player.
    pub fn steer(&mut self, player: usize, toward: Vector) -> bool {
        let step = toward.direction().times(self.rules.settings.speed);
        self.players.get_mut(player).map(|player| player.input = step).is_some()
    }

    /// Makes a player jump in the next tick, if it is on the ground then. False if there is no such player.
    pub fn jump(&mut self, player: usize) -> bool {
        self.players.get_mut(player).map(|player| player.wants_jump = true).is_some()
    }

    /// Plays one tick.
    #[inline(never)] // A debugger stops here.
    pub fn step(&mut self) {
        for lift in 0..self.lifts.len() {
            self.move_lift(lift);
        }
        for player in 0..self.players.len() {
            // One that has fallen out of the world stays where it is, so that its height cannot overflow.
            if self.players[player].feet[Y] > self.rules.lowest() {
                self.players[player] = self.body(player).advance();
            }
        }
    }

    /// A copy of a player, among all that it could touch in a tick.
    fn body(&mut self, index: usize) -> Body<'_> {
        let (settings, player) = (&self.rules.settings, self.players[index]);
        let reach =
            self.rules.shape_at(player.feet).grown(settings.speed + settings.fall_speed + 2 * settings.step + 2);
        let others = self.players.iter().enumerate().filter(|&(other, _)| other != index);
        let bodies = others.map(|(_, other)| (self.rules.shape_at(other.feet), Surface::Player));
        let bodies = bodies.chain(self.lifts.iter().map(|lift| (lift.shape(), Surface::Ground)));
        self.near.clear();
        self.near
            .extend(bodies.filter(|(shape, _)| shape.overlaps(&reach)).map(|(shape, surface)| (shape.into(), surface)));
        self.near.extend(self.level.brushes_near(&reach).map(|brush| (brush, Surface::of(&brush, settings))));
        Body::new(player, &self.rules, &mut self.near, self.faults)
    }

    /// The level and the parameters that it plays by.
    pub fn rules(&self) -> &Arc<Rules> {
        &self.rules
    }

    /// The level as it looks, with any brushes that stop nobody.
    pub fn brushes(&self) -> &[Brush] {
        &self.level.visible
    }

    /// In the order of the starts.
    pub fn players(&self) -> &[Player] {
        &self.players
    }

    /// In the order of the level's list.
    pub fn lifts(&self) -> &[Lift] {
        &self.lifts
    }
}
