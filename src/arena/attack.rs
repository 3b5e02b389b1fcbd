//! Windups, projectiles and hits. Every hit of a tick is collected before any is applied.

use std::mem::take;

use super::index::victims;
use super::rules::{Blow, KindId, Layer, Rules};
use super::target::Target;
use super::{Arena, Body, BodyId, Refusal, State, Team};
use crate::fault::Fault;
use crate::geometry::{Point, Vector};

/// Far more than a knockback can cover, and small enough to add up safely.
const MAX_KNOCKBACK: i32 = 1 << 24;

/// Each with the ticks that it has left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Idle,
    Windup(i32),
    Backswing(i32),
}

/// An attack on its way. One with no projectile lands as soon as it is made.
#[derive(Clone, Copy, Debug)]
pub(super) struct Projectile {
    kind: KindId,
    team: Team,
    source: Point,
    pub at: Point,
    pub target: Option<u32>,
    /// Where the target was last.
    pub aim: Point,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    victim: u32,
    kind: KindId,
    source: Point,
}

impl Arena {
    /// Knocks a troop back by `by`, over several ticks. One that is deploying goes when it is done.
    pub fn push(&mut self, id: BodyId, by: Vector) -> Result<(), Refusal> {
        let index = self.index_of(id).ok_or(Refusal::NoSuchBody)?;
        if self.bodies[index].is_fixed() {
            return Err(Refusal::Fixed);
        }
        self.bodies[index].add_knock(by, &self.rules);
        Ok(())
    }

    #[inline]
    pub(super) fn fly_projectiles(&mut self) {
        if !self.projectiles.is_empty() {
            let mut projectiles = take(&mut self.projectiles);
            projectiles.retain_mut(|projectile| self.fly(projectile));
            self.projectiles = projectiles;
        }
    }

    /// Settles whether a body stands, walks or is carried in this tick, and collects its hit.
    #[inline]
    pub(super) fn attack(&mut self, index: usize) {
        let (phase, state, strikes) = self.swing(&self.bodies[index]);
        if strikes && !(self.faults.has(Fault::ImmediateDamage) && self.bodies[index].hp <= 0) {
            self.strike(index);
        }
        (self.bodies[index].phase, self.bodies[index].state) = (phase, state);
    }

    /// The next phase and state, and whether the windup ends now.
    #[inline]
    fn swing(&self, body: &Body) -> (Phase, State, bool) {
        let kind = || self.rules.kind(body.kind);
        let standing = if body.knock_ticks > 0 { State::Forced } else { State::Holding };
        let windup_ticks = match body.phase {
            Phase::Backswing(ticks @ 2..) => return (Phase::Backswing(ticks - 1), standing, false),
            _ if standing == State::Forced => return (Phase::Idle, standing, false),
            Phase::Windup(ticks) => ticks - 1,
            Phase::Idle | Phase::Backswing(_) => match body.target {
                Some(Target { index, reach, .. }) if self.bodies[index as usize].at.is_within(reach, body.at) => {
                    kind().windup_ticks
                }
                Some(_) if !body.is_fixed() => return (Phase::Idle, State::Moving, false),
                _ => return (Phase::Idle, standing, false),
            },
        };
        match (windup_ticks, kind().backswing_ticks) {
            (1.., _) => (Phase::Windup(windup_ticks), standing, false),
            (_, 0) => (Phase::Windup(kind().windup_ticks), standing, true),
            (_, ticks) => (Phase::Backswing(ticks), standing, true),
        }
    }

    fn strike(&mut self, index: usize) {
        let body = &self.bodies[index];
        let blow = &self.rules.kind(body.kind).blow;
        let aim = self.target_of(body).filter(|_| !blow.splashes_round_self).unwrap_or(body).at;
        let target = body.target.map(|target| target.index);
        let projectile = Projectile { kind: body.kind, team: body.team, source: body.at, at: body.at, target, aim };
        if blow.projectile_speed > 0 { self.projectiles.push(projectile) } else { self.land(&projectile) }
    }

    /// Homes on the target, and says whether it is still in the air.
    fn fly(&mut self, projectile: &mut Projectile) -> bool {
        if let Some(target) = projectile.target {
            projectile.aim = self.bodies[target as usize].at;
        }
        let speed = self.rules.kind(projectile.kind).blow.projectile_speed;
        let (direction, distance) = (projectile.aim - projectile.at).polar();
        if distance <= speed {
            self.land(projectile);
        }
        projectile.at = projectile.at + direction.times(speed);
        distance > speed
    }

    fn land(&mut self, projectile: &Projectile) {
        let &Projectile { kind, source, target, .. } = projectile;
        if self.rules.kind(kind).blow.splash > 0 {
            self.index();
        }
        let (hits, parameters) = (&mut self.scratch.hits, self.rules.kind(kind));
        hits.extend(target.map(|victim| Hit { victim, kind, source }));
        if parameters.blow.splash > 0 {
            self.scratch.grid.within(
                projectile.aim,
                parameters.blow.splash,
                victims(parameters, projectile.team),
                |victim| {
                    hits.extend((Some(victim) != target).then_some(Hit { victim, kind, source }));
                },
            );
        }
        if self.faults.has(Fault::ImmediateDamage) {
            self.apply_hits();
        }
    }

    pub(super) fn apply_hits(&mut self) {
        for Hit { victim, kind, source } in self.scratch.hits.drain(..) {
            let (victim, blow) = (&mut self.bodies[victim as usize], &self.rules.kind(kind).blow);
            victim.hp = victim.hp.saturating_sub(blow.damage);
            victim.damage_taken = victim.damage_taken.saturating_add(blow.damage);
            victim.asleep = false;
            self.scratch.has_dead |= victim.hp <= 0;
            victim.knock_back(blow, source, &self.rules);
            if blow.slow_percent > 0 && !victim.is_fixed() {
                let slowed = self.rules.kind(victim.kind).speed * (100 - blow.slow_percent) / 100;
                let is_slowed = victim.slow_end_tick > self.tick + 1;
                victim.slowed_speed = if is_slowed { victim.slowed_speed.min(slowed) } else { slowed }.max(1);
                victim.slow_end_tick = victim.slow_end_tick.max(self.tick + 1 + blow.slow_ticks);
                // A speed changes only between ticks, so a frame shows the one that was walked at.
                victim.alarm_tick = self.tick + 1;
                self.alarm_tick = self.tick + 1;
            }
        }
    }

    /// The blow with which a body dies.
    pub(super) fn burst(&mut self, dead: &Body) {
        let blow = &self.rules.kind(dead.kind).death_blow;
        if blow.knockback > 0 {
            let is_caught = |body: &&mut Body| {
                body.team != dead.team && body.layer != Layer::Air && body.at.is_within(blow.splash, dead.at)
            };
            for body in self.bodies.iter_mut().filter(is_caught) {
                body.knock_back(blow, dead.at, &self.rules);
            }
        }
    }
}

impl Body {
    /// Counts down a windup or backswing that nothing has disturbed, and says whether that is all there is to do.
    #[inline]
    pub(super) fn count_down_at_rest(&mut self) -> bool {
        let is_still = (self.state == State::Holding) & (self.last_push.x | self.last_push.y | self.knock_ticks == 0);
        match &mut self.phase {
            _ if !is_still | self.must_look | self.exit.is_some() => return false,
            Phase::Windup(ticks @ 2..) | Phase::Backswing(ticks @ 2..) => *ticks -= 1,
            _ => return self.target.is_none() && self.phase == Phase::Idle,
        }
        true
    }

    /// A troop in flight takes no more, so that a line of attackers cannot juggle it for ever.
    #[inline]
    fn knock_back(&mut self, blow: &Blow, source: Point, rules: &Rules) {
        let can_fly = matches!(self.state, State::Holding | State::Moving) && !self.is_fixed();
        if blow.knockback > 0 && can_fly && !rules.kind(self.kind).steady {
            let away = if self.at == source { Vector::new(0, -self.team.sign()) } else { self.at - source };
            self.add_knock(away.direction().times(blow.knockback), rules);
        }
    }

    /// A long one takes more ticks, since no step may be longer than the radius.
    fn add_knock(&mut self, by: Vector, rules: &Rules) {
        let add = |a: i32, b: i32| a.saturating_add(b).clamp(-MAX_KNOCKBACK, MAX_KNOCKBACK);
        self.knock = Vector::new(add(self.knock.x, by.x), add(self.knock.y, by.y));
        let ticks = (self.knock.length() + self.radius - 1) / self.radius;
        let ticks = ticks.max(rules.tuning.knockback_ticks).min(rules.tuning.longest_knockback_ticks);
        self.knock_ticks = if self.knock == Vector::ZERO { 0 } else { ticks };
    }
}
