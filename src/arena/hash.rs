//! A fingerprint of the state, for lockstep peers and regression tests.

use sha2::{Digest, Sha256};

use super::Arena;
use super::attack::Phase;

impl Arena {
    /// SHA-256 over the tick, the elixir, the projectiles, and every body's position, hit points,
    /// effects, attack phase and target. It is the same on every machine and in every build.
    pub fn state_hash(&self) -> [u8; 32] {
        let bodies = self.bodies.iter().map(|body| {
            let [phase, phase_ticks] = match body.phase {
                Phase::Idle => [0, 0],
                Phase::Windup(ticks) => [1, ticks],
                Phase::Backswing(ticks) => [2, ticks],
            };
            let identity = [body.id.0 as i32, body.kind.index() as i32, body.team as i32, body.state as i32];
            let effects = [body.speed, body.slow_end_tick, body.knock.x, body.knock.y, body.knock_ticks];
            let target = self.target_of(body).map_or(-1, |target| target.id.0 as i32);
            [&identity[..], &[body.at.x, body.at.y, body.hp], &effects, &[phase, phase_ticks, target]].concat()
        });
        let projectiles = self.projectiles.iter().map(|shot| vec![-1, shot.at.x, shot.at.y, shot.aim.x, shot.aim.y]);
        let mut rows: Vec<_> = bodies.chain(projectiles).collect();
        rows.sort_unstable();
        let mut hash = Sha256::new();
        for figure in [self.tick].iter().chain(&self.score.savings).chain(rows.iter().flatten()) {
            hash.update(figure.to_le_bytes());
        }
        hash.finalize().into()
    }
}
