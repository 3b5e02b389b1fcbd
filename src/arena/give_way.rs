//! Who gives way, where steering and pushes alone would leave troops in each other's way for ever.
//!
//! A troop that is held up earns right of way, and of two that have it, the one that has waited longer goes first. So
//! in any jam there is one troop that nobody can hold back, until it has made up the ground that it lost.
//!
//! A troop that is squeezed against an obstacle has no room to give. It leaves by a route, as one under a new building
//! does, and so even a pocket that no push leads out of is emptied.

use super::ground::Terrain;
use super::rules::{Layer, Rules, Tuning};
use super::steer::Mover;
use super::{Arena, Body, State};
use crate::fault::Fault;
use crate::geometry::{ONE, Point, Vector};

/// The steps of the R2 sequence, as fractions of 2³². Ids in a row get values that are far apart.
const SPREAD: [u32; 2] = [0xc13f_a9a9, 0x91e1_0da5];

/// How a troop has been held up.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Delay {
    /// How far it is behind a fair pace along its route, and for how long it has been behind.
    lost_ground: i32,
    ticks: i32,
    /// For how much longer it lets another go first.
    yield_ticks: i32,
    /// Its overlap beyond what is bearable, summed over the ticks with an obstacle at its back. At [`ONE`] it escapes.
    strain: i32,
    /// What is left of that escape.
    escape_ticks: i32,
}

/// Some number below `length`, which is quite another for the next `number`.
fn spread(number: u32, axis: usize, length: i32) -> i32 {
    ((i64::from(length) * i64::from(number.wrapping_mul(SPREAD[axis]))) >> 32) as i32
}

impl Delay {
    /// Of two that meet, the greater goes first. 0 is no right of way.
    #[inline]
    pub fn priority(&self, tuning: &Tuning) -> i32 {
        if self.escape_ticks > 0 { i32::MAX - 1 } else { (self.ticks - tuning.patience_ticks).max(0) }
    }

    #[inline]
    pub fn is_yielding(&self) -> bool {
        self.yield_ticks > 0
    }

    #[inline]
    pub fn stop_waiting(&mut self) {
        (self.lost_ground, self.ticks) = (0, 0);
    }

    #[inline]
    pub fn note_solitude(&mut self) {
        (self.yield_ticks, self.strain, self.escape_ticks) = (0, 0, 0);
    }
}

impl Body {
    /// Takes note of a tick of walking that moved it by `moved`.
    #[inline]
    pub(super) fn note_progress(&mut self, moved: Vector, tuning: &Tuning) {
        let shortfall = self.speed * tuning.fair_pace_percent / 100 - self.heading.extent(moved);
        self.delay.lost_ground = self.delay.lost_ground.saturating_add(shortfall);
        self.delay.ticks += 1;
        if self.delay.lost_ground <= 0 {
            self.delay.stop_waiting();
        }
    }

    #[inline]
    pub(super) fn note_contacts(&mut self, mover: &Mover, is_at_obstacle: bool, tuning: &Tuning) {
        let (delay, excess) = (&mut self.delay, mover.depth - ONE * tuning.bearable_overlap_percent / 100);
        delay.yield_ticks = if mover.must_yield { tuning.yield_ticks } else { (delay.yield_ticks - 1).max(0) };
        // To wait behind those that fight is no jam, unless they plug a gap.
        if mover.is_queued && !is_at_obstacle {
            delay.stop_waiting();
        }
        if excess <= 0 {
            (delay.strain, delay.escape_ticks) = (0, 0);
        } else if delay.escape_ticks > 0 {
            delay.escape_ticks -= 1;
        } else if is_at_obstacle && !mover.goes_first() {
            delay.strain += excess;
            if delay.strain >= ONE {
                // Two that wedge each other in a gap must not stop and start together.
                (delay.strain, delay.escape_ticks) =
                    (0, tuning.escape_ticks - spread(self.id.0, 0, tuning.escape_ticks * 2 / 3));
            }
        }
    }

    /// Its own, so that those that escape along one path draw apart.
    pub(super) fn escape_speed(&self) -> i32 {
        self.radius / 4 + spread(self.id.0, 1, self.radius / 2)
    }

    /// Some point on its side of the river. Troops that escape together get points far apart, so they fan out.
    fn refuge(&self, tick: i32, rules: &Rules) -> Point {
        let (far, number) = (rules.layout.bounds.high, self.id.0.wrapping_add((tick as u32).wrapping_mul(64)));
        let side = if self.team.view(self.at).y > 0 { 1 } else { -1 };
        Point::new(spread(number, 0, 2 * far.x) - far.x, spread(number, 1, far.y) * side)
    }
}

impl Arena {
    /// Gives a troop that is cornered or under a building a place to leave for.
    #[inline]
    pub(super) fn find_exit(&mut self, index: usize) {
        let body = &mut self.bodies[index];
        if body.is_under_building() {
            if body.exit.is_none() && !(self.faults.has(Fault::AttackerUnpushed) && body.state == State::Holding) {
                self.leave_building(index);
            }
        } else if body.delay.escape_ticks > 0 && body.layer != Layer::Jump {
            if body.exit.is_none_or(|exit| exit.is_within(2 * body.radius, body.at)) {
                self.leave_corner(index);
            }
        } else if body.exit.take().is_some() {
            body.look_afresh();
        }
    }

    fn leave_corner(&mut self, index: usize) {
        let body = &mut self.bodies[index];
        let terrain = Terrain { stopped_by_water: true, ..Terrain::of(body, &self.rules, &self.ground) };
        body.exit = terrain.nearest_free(body.refuge(self.tick, &self.rules)).map(|exit| body.team.view(exit));
        body.plan.slack = 0;
    }

    fn leave_building(&mut self, index: usize) {
        let body = &self.bodies[index];
        let (terrain, at) = (Terrain::of(body, &self.rules, &self.ground), body.team.view(body.at));
        self.bodies[index].exit = match self.nearest_footing(body) {
            _ if self.faults.has(Fault::CentredNoExit) && terrain.discs_round(at, 0).any(|disc| disc.at == at) => None,
            _ if self.faults.has(Fault::EjectIntoRiver) => {
                Terrain { stopped_by_water: false, ..terrain }.nearest_free(at).map(|exit| body.team.view(exit))
            }
            exit => exit,
        };
        self.bodies[index].plan.slack = 0;
    }
}
