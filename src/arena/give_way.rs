//! Who gives way, where steering and pushes alone would leave troops in each other's way for ever.
//!
//! A troop that is held up earns right of way, and of two that have it, the one that has waited longer goes first. So
//! in any jam there is one troop that nobody can hold back. Its turn ends once it is a radius beyond where it was held
//! up, or if it gets nowhere. One that is pushed back has that much further to go, so between two that cannot pass
//! each turn is longer than the last, until one is through.
//!
//! A troop that is squeezed against an obstacle has no room to give. It leaves by a route, as one under a new building
//! does, and so even a pocket that no push leads out of is emptied.

use super::ground::Terrain;
use super::neighbours::Mover;
use super::rules::{Layer, Rules, Tuning};
use super::{Arena, Body, State};
use crate::fault::Fault;
use crate::geometry::{ONE, Point, Vector};

/// The steps of the R2 sequence, as fractions of 2³². Ids in a row get values that are far apart.
const SPREAD: [u32; 2] = [0xc13f_a9a9, 0x91e1_0da5];

/// One that goes first hurries, or the others would wait long for a slow troop. It goes at up to this many times its
/// speed, and at most this part of its radius a tick, which is less than the overlap that stops it.
const HURRY_SPEEDS: i32 = 3;
const HURRY_RADIUS_DIVISOR: i32 = 10;

/// A troop that is deep in this many is in a pile, where there is no room to give way.
const PILE_OVERLAPS: i32 = 3;

/// Contact opens a squad that is put in a corner before any of it has been strained this much.
const MAX_STRAIN: i32 = 2 * ONE;

/// How a troop has been held up.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Delay {
    /// How far it has come along its route since it was held up, and for how long that has been.
    gain: i32,
    pub ticks: i32,
    /// It goes first, and the ground that it has lost even so.
    is_first: bool,
    lost_while_first: i32,
    /// For how much longer it lets another go first.
    yield_ticks: i32,
    /// Its overlap beyond what is bearable, summed over the ticks with an obstacle at its back.
    strain: i32,
    /// What is left of that escape.
    escape_ticks: i32,
}

/// Some number below `length`, which is quite another for the next `number`.
fn spread(number: u32, axis: usize, length: i32) -> i32 {
    ((i64::from(length) * i64::from(number.wrapping_mul(SPREAD[axis]))) >> 32) as i32
}

impl Delay {
    #[inline]
    pub fn stop_waiting(&mut self) {
        (self.gain, self.ticks, self.lost_while_first) = (0, 0, 0);
    }

    #[inline]
    pub fn note_solitude(&mut self) {
        *self = Self { gain: self.gain, ticks: self.ticks, ..Self::default() };
    }
}

impl Body {
    /// Of two that meet, the greater goes first: one that escapes, then the longest held up, then the earlier id.
    /// 0 is no right of way.
    #[inline]
    pub(super) fn rank(&self, tuning: &Tuning) -> u64 {
        let ticks = if self.delay.escape_ticks > 0 { i32::MAX } else { self.delay.ticks };
        if ticks > tuning.patience_ticks { (ticks as u64) << 32 | u64::from(!self.id.0) } else { 0 }
    }

    /// Whether it has right of way, and has met nobody with more.
    #[inline]
    pub(super) fn goes_first(&self, mover: &Mover) -> bool {
        match self.exit {
            // Out of a pile, all go at once.
            Some(_) => !mover.must_yield || mover.deep_overlaps >= PILE_OVERLAPS || self.is_under_building(),
            None => (mover.rank > 0) & !mover.must_yield & (self.delay.yield_ticks == 0),
        }
    }

    /// The speed that it has room for. One that goes first walks on until the one in its way cannot bear it, and the
    /// others stop well short of that, so no pressure builds up in a crowd.
    #[inline]
    pub(super) fn speed_in_crowd(&self, mover: &Mover, tuning: &Tuning) -> i32 {
        let bearable = ONE * tuning.bearable_overlap_percent / 100;
        let hurried = (HURRY_SPEEDS * self.speed).min(self.radius / HURRY_RADIUS_DIVISOR).max(self.speed);
        let (speed, stop_depth) =
            if self.goes_first(mover) { (hurried, bearable * 5 / 4) } else { (self.speed, bearable * 2 / 3) };
        speed - speed * mover.depth_ahead.min(stop_depth) / stop_depth
    }

    /// Takes note of a tick of walking that moved it by `moved`.
    #[inline]
    pub(super) fn note_progress(&mut self, moved: Vector, tuning: &Tuning) {
        let (delay, fair_step) = (&mut self.delay, self.speed * tuning.fair_pace_percent / 100);
        let progress = self.heading.extent(moved);
        // What a spreading pile costs it is owed by nobody.
        delay.gain = delay.gain.saturating_add(if delay.yield_ticks > 0 { progress } else { progress.max(0) });
        delay.lost_while_first = (delay.lost_while_first + (fair_step - progress) * i32::from(delay.is_first)).max(0);
        delay.ticks += 1;
        let has_got_on = delay.gain >= delay.ticks.saturating_mul(fair_step).min(self.radius);
        // One in a dead end cannot give way, and must come out first.
        if has_got_on || delay.lost_while_first > fair_step * tuning.patience_ticks {
            delay.stop_waiting();
        }
    }

    #[inline]
    pub(super) fn note_contacts(&mut self, mover: &Mover, is_at_obstacle: bool, tuning: &Tuning) {
        // To run on as soon as the other had drawn away would only throw it against that one again.
        let must_stop = self.exit.is_some() && !self.goes_first(mover);
        self.delay.is_first = mover.walks && self.goes_first(mover);
        let (delay, excess) = (&mut self.delay, mover.depth - ONE * tuning.bearable_overlap_percent / 100);
        delay.yield_ticks = if mover.must_yield { tuning.yield_ticks } else { (delay.yield_ticks - 1).max(0) };
        // To wait behind those that fight is no jam, unless they plug a gap.
        if mover.is_queued && !is_at_obstacle {
            delay.stop_waiting();
        }
        if excess <= 0 || must_stop {
            (delay.strain, delay.escape_ticks) = (0, 0);
        } else if delay.escape_ticks > 0 {
            delay.escape_ticks -= 1;
        } else if is_at_obstacle && !delay.is_first {
            delay.strain += excess;
            if delay.strain >= MAX_STRAIN {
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
        body.plan.is_void = true;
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
        self.bodies[index].plan.is_void = true;
    }
}
