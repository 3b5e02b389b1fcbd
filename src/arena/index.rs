//! Who is near whom. A search is made only when its last answer may have stopped holding.
//!
//! The arena's *drift* adds up the longest step of each tick, so no body has come further than the
//! drift since any earlier moment. An answer with room to spare holds until the drift has used it up.

use super::rules::{Kind, Layer};
use super::{Arena, State, Team};
use crate::fault::Fault;
use crate::grid::Entry;

// The grid's class bits: three for the layers of troops, then three for each team's bodies.
const LAYERS: i32 = 0b111;
const WALKERS: i32 = 0b001_000;
const FLYERS: i32 = 0b010_000;
const BUILDINGS: i32 = 0b100_000;

/// More than any answer has to spare.
const OUTDATES_ALL: i64 = 1 << 20;

fn of_team(class: i32, team: Team) -> i32 {
    class << (3 * team.index())
}

/// The classes that a body of this kind and team can hurt.
#[inline]
pub(super) fn victims(kind: &Kind, team: Team) -> i32 {
    let ground = if kind.hits_ground { WALKERS | BUILDINGS } else { 0 };
    let all = ground | if kind.hits_air { FLYERS } else { 0 };
    of_team(if kind.hits_only_buildings { BUILDINGS } else { all }, team.enemy())
}

impl Arena {
    /// For when a body appears or changes layer.
    #[inline]
    pub(super) fn outdate_searches(&mut self) {
        self.drift += OUTDATES_ALL;
    }

    /// Puts the deployed bodies in the grid, unless that was done in this tick.
    #[inline]
    pub(super) fn index(&mut self) {
        if self.scratch.indexed_tick != self.tick {
            self.fill_grid();
        }
    }

    /// Lists the troops that may be in range of each other, with some that are not.
    #[inline]
    pub(super) fn list_pairs(&mut self) {
        if self.drift >= self.scratch.pairs_end_drift {
            self.index();
            self.scratch.grid.pairs(LAYERS, &mut self.scratch.pairs);
            self.scratch.pairs_end_drift = self.drift + i64::from(self.skin());
        }
    }

    #[inline]
    pub(super) fn note_longest_step(&mut self, length: i32) {
        self.drift += i64::from(length);
        self.scratch.longest_step = length;
    }

    /// How much too far the list of pairs reaches, so that it lasts. That is wasted while troops are pushed far.
    fn skin(&self) -> i32 {
        let skin = self.rules.widest_troop / 2;
        if 2 * self.scratch.longest_step > skin { 0 } else { skin }
    }

    fn fill_grid(&mut self) {
        let (skin, scratch) = (self.skin(), &mut self.scratch);
        let reach = |radius| radius * self.rules.tuning.steer_range_percent / 100 + 1 + skin;
        scratch.entries.clear();
        scratch.towers.iter_mut().for_each(Vec::clear);
        scratch.indexed_tick = self.tick;
        for (index, body) in (0..).zip(&self.bodies).filter(|(_, body)| body.state != State::Ghost) {
            let layer = if self.faults.has(Fault::NoLayerGuard) { 1 } else { 1 << body.layer as u32 };
            let class = match body.layer {
                _ if body.is_fixed() => of_team(BUILDINGS, body.team),
                Layer::Air => layer | of_team(FLYERS, body.team),
                Layer::Ground | Layer::Jump => layer | of_team(WALKERS, body.team),
            };
            scratch.entries.push(Entry { at: body.at, reach: reach(body.radius), class, index });
            if body.tower.is_some() {
                scratch.towers[body.team.index()].push(index);
            }
        }
        scratch.grid.rebuild(self.rules.layout.bounds, reach(self.rules.widest_troop), &scratch.entries);
    }
}
