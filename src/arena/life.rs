//! How bodies come and go: spawning, deploying, broods and death.

use std::mem::take;
use std::sync::Arc;

use super::ground::Terrain;
use super::rules::{Brood, KindId, Layer};
use super::{Arena, Body, BodyId, State, Team};
use crate::fault::Fault;
use crate::geometry::{COMPASS, Point};

/// The most bodies that an arena holds at once.
pub const MAX_BODIES: usize = 100_000;

/// Why the arena turned an order down. Nothing changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The building's disc would overlap the river's band.
    #[error("it would overlap the river")]
    OnRiver,
    /// The building's disc would overlap another fixed body.
    #[error("it would overlap a fixed body")]
    OnFixedBody,
    /// The building would complete a ring that the widest troop cannot pass.
    #[error("it would cut off ground from the widest troop")]
    ClosesRing,
    /// The arena holds [`MAX_BODIES`], or has no free ground.
    #[error("there is no room for it")]
    Full,
    /// Towers cannot be spawned, and only kinds with a cost can be played.
    #[error("that kind cannot be brought in this way")]
    WrongKind,
    /// The team cannot pay for the card.
    #[error("there is too little elixir")]
    TooLittleElixir,
    /// The body is dead or never was.
    #[error("there is no such body")]
    NoSuchBody,
    /// Buildings and towers cannot be pushed.
    #[error("it is fixed")]
    Fixed,
}

impl Arena {
    /// Makes a body, free of charge. A troop that cannot stand at `at` goes to the nearest point
    /// where it can.
    pub fn spawn(&mut self, kind: KindId, team: Team, at: Point) -> Result<BodyId, Refusal> {
        if self.rules.kind(kind).is_tower {
            return Err(Refusal::WrongKind);
        }
        self.place(kind, team, at).map(|body| body.id)
    }

    /// Takes a body out as if it had been killed.
    pub fn remove(&mut self, id: BodyId) -> Result<(), Refusal> {
        let index = self.index_of(id).ok_or(Refusal::NoSuchBody)?;
        self.bodies[index].hp = 0;
        self.scratch.has_dead = true;
        self.bury();
        Ok(())
    }

    /// Stores the bodies in another order, a different one each time. This changes nothing in the
    /// match, and exists to test that.
    pub fn reorder(&mut self) {
        let count = self.bodies.len();
        let cut = self.tick as usize % count.max(1);
        self.bodies.rotate_left(cut);
        self.bodies.reverse();
        self.renumber(|index| Some((count - 1 - (index as usize + count - cut) % count) as u32));
    }

    pub(super) fn build_towers(&mut self) {
        let rules = self.rules.clone();
        for team in Team::BOTH {
            for (number, (tower, kind)) in (0..).zip(&rules.towers) {
                if let Ok(body) = self.place(*kind, team, team.view(tower.at())) {
                    body.tower = Some(number);
                    body.asleep = tower.king;
                }
            }
        }
    }

    fn place(&mut self, kind: KindId, team: Team, at: Point) -> Result<&mut Body, Refusal> {
        let id = BodyId(self.next_id);
        let next_id = self.next_id.checked_add(1).filter(|_| self.bodies.len() < MAX_BODIES).ok_or(Refusal::Full)?;
        let at = self.rules.layout.bounds.nearest(at);
        let mut body = Body::new(id, (kind, self.rules.kind(kind)), team, at, self.tick);
        if body.is_fixed() {
            Arc::make_mut(&mut self.ground).add(&self.rules, id, at, body.radius)?;
            self.ground_changed = true;
            if self.faults.has(Fault::PoolRunsDry) && self.fault_state.fixed_bodies_gone >= 6 {
                Arc::make_mut(&mut self.ground).remove(id);
            }
        } else if body.layer == Layer::Ground {
            body.at = self.nearest_footing(&body).ok_or(Refusal::Full)?;
        }
        self.next_id = next_id;
        self.alarm_tick = self.tick;
        let index = self.bodies.len();
        self.bodies.push(body);
        Ok(&mut self.bodies[index])
    }

    /// Dry even for a jumper.
    pub(super) fn nearest_footing(&self, body: &Body) -> Option<Point> {
        let terrain = Terrain { stopped_by_water: true, ..Terrain::of(body, &self.rules, &self.ground) };
        terrain.nearest_free(body.team.view(body.at)).map(|at| body.team.view(at))
    }

    /// Runs the bodies' timers, and tells the troops when the fixed bodies have changed.
    pub(super) fn deploy(&mut self) {
        if self.alarm_tick <= self.tick {
            self.alarm_tick = i32::MAX;
            for index in 0..self.bodies.len() {
                if self.bodies[index].alarm_tick <= self.tick {
                    self.ring_alarm(index);
                }
                self.alarm_tick = self.alarm_tick.min(self.bodies[index].alarm_tick);
            }
        }
        if take(&mut self.ground_changed) {
            for body in self.bodies.iter_mut().filter(|body| !body.is_fixed()) {
                body.look_afresh();
                if body.layer != Layer::Air {
                    let terrain = Terrain::of(body, &self.rules, &self.ground);
                    body.clearance = terrain.clearance(body.team.view(body.at));
                    body.exit = None;
                }
            }
        }
    }

    fn ring_alarm(&mut self, index: usize) {
        self.outdate_searches();
        let (body, tick) = (&mut self.bodies[index], self.tick);
        let kind = self.rules.kind(body.kind);
        let deployed_tick = body.born_tick + kind.deploy_ticks;
        if body.state == State::Ghost && tick >= deployed_tick {
            body.state = State::Holding;
            self.ground_changed |= body.is_fixed();
            if self.faults.has(Fault::ReusedSlot) && !body.is_fixed() {
                body.at =
                    self.fault_state.freed_slot.filter(|slot| slot.0 == body.born_tick).map_or(body.at, |slot| slot.1);
            }
        }
        body.speed = if tick < body.slow_end_tick { body.slowed_speed } else { kind.speed };
        let mut brood_tick = 0;
        if kind.brood.is_some() && tick >= deployed_tick {
            let since_brood = (tick - deployed_tick) % kind.brood_ticks;
            brood_tick = tick - since_brood + kind.brood_ticks;
            if since_brood == 0 && tick > deployed_tick {
                self.scratch.parents.push(*body);
            }
        }
        let end_tick = if kind.life_ticks > 0 { body.born_tick + kind.life_ticks } else { i32::MAX };
        if tick >= end_tick {
            body.hp = 0;
            self.scratch.has_dead = true;
        }
        let alarms = [deployed_tick, body.slow_end_tick, brood_tick, end_tick];
        body.alarm_tick = alarms.into_iter().filter(|&alarm| alarm > tick).min().unwrap_or(i32::MAX);
    }

    /// Takes the dead out of the pool, then plays out their deaths.
    pub(super) fn bury(&mut self) {
        if !take(&mut self.scratch.has_dead) {
            return;
        }
        let (mut dead, mut new_indices) = (take(&mut self.scratch.dead), take(&mut self.scratch.new_indices));
        let mut living = 0..;
        self.bodies.retain(|body| {
            new_indices.push(if body.hp > 0 { living.next() } else { None });
            dead.extend((body.hp <= 0).then_some(body));
            body.hp > 0
        });
        self.renumber(|index| new_indices[index as usize]);
        for body in dead.iter().filter(|body| body.is_fixed()) {
            let deployed_tick = body.born_tick + self.rules.kind(body.kind).deploy_ticks;
            if !(self.faults.has(Fault::StaleBlocker) && self.tick == deployed_tick && body.tower.is_none()) {
                Arc::make_mut(&mut self.ground).remove(body.id);
            }
            self.fault_state.fixed_bodies_gone += u32::from(self.faults.has(Fault::PoolRunsDry));
            self.ground_changed = true;
            self.count_crown(body);
        }
        if let Some(body) = dead.iter().find(|body| self.faults.has(Fault::ReusedSlot) && body.state == State::Forced) {
            self.fault_state.freed_slot = Some((self.tick, body.at));
        }
        for body in dead.iter() {
            self.burst(body);
        }
        // New ids go out in the order of the parents' ids, which storage does not affect.
        dead.sort_unstable_by_key(|body| body.id);
        for body in dead.drain(..) {
            self.hatch(&body, self.rules.kind(body.kind).death_brood, 0);
        }
        new_indices.clear();
        self.scratch.dead = dead;
        self.scratch.new_indices = new_indices;
    }

    pub(super) fn breed(&mut self) {
        self.scratch.parents.sort_unstable_by_key(|body| std::cmp::Reverse(body.id));
        while let Some(parent) = self.scratch.parents.pop() {
            self.hatch(&parent, self.rules.kind(parent.kind).brood, parent.radius);
        }
    }

    /// Puts a brood in a ring round its parent, clear of `room`.
    fn hatch(&mut self, parent: &Body, brood: Option<Brood>, room: i32) {
        let Some(Brood { kind, count, distance }) = brood else { return };
        let distance = if distance > 0 { distance } else { room + self.rules.kind(kind).radius };
        for number in 0..count {
            let way = COMPASS[(16 * number / count) as usize].flip_y(parent.team.sign());
            let at = parent.at + way.times(distance);
            // A child for which there is no room is never born.
            let is_born = self.spawn(kind, parent.team, at).is_ok();
            if is_born
                && self.faults.has(Fault::WetBrood)
                && self.rules.layout.is_water(at)
                && let Some(child) = self.bodies.last_mut()
            {
                child.at = at;
            }
        }
    }

    /// Follows bodies to their new places in storage.
    fn renumber(&mut self, new_index: impl Fn(u32) -> Option<u32>) {
        self.scratch.pairs_end_drift = 0;
        for body in &mut self.bodies {
            if let Some(target) = &mut body.target {
                match new_index(target.index) {
                    Some(index) => target.index = index,
                    None => {
                        if self.faults.has(Fault::StaleRoute) && body.state == State::Forced {
                            self.fault_state.stale_route = Some((body.id, body.goal));
                        }
                        body.set_target(None);
                    }
                }
            }
        }
        for projectile in &mut self.projectiles {
            projectile.target = projectile.target.and_then(&new_index);
        }
    }
}
