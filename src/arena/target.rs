//! Whom each body fights.

use super::attack::Phase;
use super::rules::{Kind, Layer};
use super::{Arena, Body, State, Team};
use crate::fault::Fault;
use crate::geometry::squared;
use crate::grid::Entry;

// The grid's class bits: three for the layers of troops, then three for each team's bodies.
pub(super) const LAYERS: i32 = 0b111;
const WALKERS: i32 = 0b001_000;
const FLYERS: i32 = 0b010_000;
const BUILDINGS: i32 = 0b100_000;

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

#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pub index: u32,
    /// It was seen, rather than being the tower to march on.
    seen: bool,
    /// It was taken in place of another that still stands.
    is_second_choice: bool,
    closest_squared: i64,
}

impl Body {
    /// A new target cancels a windup.
    pub(super) fn set_target(&mut self, target: Option<Target>) {
        self.target = target;
        self.plan = Default::default();
        if let Phase::Windup(_) = self.phase {
            self.phase = Phase::Idle;
        }
    }

    /// Forgets its route, and lets the nearest building pull it again.
    pub(super) fn look_afresh(&mut self) {
        self.plan.slack = 0;
        if let Some(target) = &mut self.target {
            target.is_second_choice = false;
        }
    }
}

impl Arena {
    /// Puts the deployed bodies in the grid.
    pub(super) fn index(&mut self) {
        let scratch = &mut self.scratch;
        let reach = |radius| radius * self.rules.tuning.steer_range_percent / 100;
        scratch.entries.clear();
        scratch.troops = 0;
        scratch.towers.iter_mut().for_each(Vec::clear);
        for (index, body) in (0..).zip(&self.bodies).filter(|(_, body)| body.state != State::Ghost) {
            let layer = if self.faults.has(Fault::NoLayerGuard) { 1 } else { 1 << body.layer as u32 };
            let class = match body.layer {
                _ if body.is_fixed() => of_team(BUILDINGS, body.team),
                Layer::Air => layer | of_team(FLYERS, body.team),
                Layer::Ground | Layer::Jump => layer | of_team(WALKERS, body.team),
            };
            scratch.entries.push(Entry { at: body.at, reach: reach(body.radius), class, index });
            scratch.troops += i32::from(!body.is_fixed());
            if body.tower.is_some() {
                scratch.towers[body.team.index()].push(index);
            }
        }
        scratch.grid.rebuild(self.rules.layout.bounds, reach(self.rules.widest_troop), &scratch.entries);
    }

    pub(super) fn target(&mut self) {
        for index in 0..self.bodies.len() {
            let body = &self.bodies[index];
            if body.state != State::Ghost && !body.asleep {
                self.commit_target(index, self.choose_target(body));
            }
        }
    }

    /// Drops an enemy that the troop has no way to reach, and marches on. False if it was marching.
    pub(super) fn give_up(&mut self, index: usize) -> bool {
        let body = &mut self.bodies[index];
        if body.exit.is_some() || !body.target.is_some_and(|target| target.seen) {
            return false;
        }
        body.blind_end_tick = self.tick + self.rules.tuning.give_up_ticks;
        self.commit_target(index, self.tower_to_march_on(&self.bodies[index]));
        true
    }

    #[inline]
    fn commit_target(&mut self, index: usize, target: Option<Target>) {
        let goal = target.map(|target| self.bodies[target.index as usize].at);
        let body = &mut self.bodies[index];
        if target.map(|target| target.index) == body.target.map(|target| target.index) {
            body.target = target;
        } else {
            body.set_target(target);
        }
        body.goal = goal.unwrap_or(body.at);
    }

    #[inline]
    fn choose_target(&self, body: &Body) -> Option<Target> {
        let kind = self.rules.kind(body.kind);
        let forget_distance = kind.sight * self.rules.tuning.forget_sight_percent / 100;
        let current = body.target.map(|target| (target, self.distance_squared(body, target.index)));
        let kept = current.filter(|&(target, distance)| target.seen && distance < squared(forget_distance));
        if let Some((target, _)) = kept.filter(|_| !kind.hits_only_buildings) {
            return Some(target);
        }
        let sight = if self.tick < body.blind_end_tick { kind.range } else { kind.sight };
        let by_id = |index: u32| self.bodies[index as usize].id.0;
        let nearest = self.scratch.grid.nearest(body.at, sight, victims(kind, body.team), by_id);
        let nearest = nearest.map(|index| self.new_target(body, index, true));
        if let Some((target, distance)) = kept {
            return Some(target.or_nearer(distance, nearest, body.radius));
        }
        if nearest.is_some() || body.is_fixed() {
            return nearest;
        }
        let tower = self.tower_to_march_on(body);
        match current.filter(|(target, _)| !target.seen) {
            Some((target, distance)) => Some(target.or_nearer(distance, tower, body.radius)),
            None => tower,
        }
    }

    /// The nearest princess tower, left on a tie, or else the king.
    #[inline]
    fn tower_to_march_on(&self, body: &Body) -> Option<Target> {
        let rank = |&index: &u32| {
            let tower = &self.bodies[index as usize];
            (tower.is_king(&self.rules), tower.at.distance_squared(body.at), tower.at.x, tower.id)
        };
        let best = self.scratch.towers[body.team.enemy().index()].iter().copied().min_by_key(rank);
        best.map(|index| self.new_target(body, index, false))
    }

    #[inline]
    fn new_target(&self, body: &Body, index: u32, seen: bool) -> Target {
        Target { index, seen, is_second_choice: false, closest_squared: self.distance_squared(body, index) }
    }

    #[inline]
    fn distance_squared(&self, body: &Body, index: u32) -> i64 {
        body.at.distance_squared(self.bodies[index as usize].at)
    }
}

impl Target {
    /// The way to one building can lead past another whose way leads back. So after one switch, the
    /// next needs a rival nearer, by `margin`, than this one has ever been, and switching must end.
    #[inline]
    fn or_nearer(self, distance_squared: i64, rival: Option<Self>, margin: i32) -> Self {
        let wins = |rival: &Self| {
            rival.closest_squared < distance_squared
                && (!self.is_second_choice
                    || rival.closest_squared.isqrt() + i64::from(margin) < self.closest_squared.isqrt())
        };
        match rival.filter(wins) {
            Some(rival) => Self { is_second_choice: true, ..rival },
            None => Self { closest_squared: self.closest_squared.min(distance_squared), ..self },
        }
    }
}
