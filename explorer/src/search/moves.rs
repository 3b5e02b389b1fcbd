//! Chooses the moves of one edge. A move is one event, the events of one layout, or a burst.

use rand::RngExt;
use rand::seq::IteratorRandom;

use super::generator::{Actor, Generator};
use super::layout::Member;
use crate::math::Vec2;
use crate::scenario::Verb;

const MAX_BURST_SPAWNS: f64 = 40.0;
/// A body on its way to a layout is given this many times the ticks of a straight walk.
const DETOUR_FACTOR: f64 = 1.3;

impl Generator<'_> {
    /// Adds some moves, some ticks apart or none.
    pub fn generate(&mut self) {
        let most = f64::from(self.swarm.max_moves);
        let count =
            if self.is_aimed() { self.log_uniform(most / 6.0, most) } else { self.rng.random_range(1.0..most + 1.0) };
        if self.events.is_empty() && self.swarm.clears {
            for body in &self.space.initial_names {
                if self.rng.random() {
                    self.remove(body.clone());
                }
            }
        }
        for number in 0..(count as usize).max(1) {
            let may_pause = number > 0 && self.space.world().spawn_until.is_none_or(|last| last != self.tick);
            if may_pause && self.rng.random_bool(self.swarm.pause_chance) {
                self.tick += self.log_uniform(1.0, 3.0 * self.span / f64::from(self.swarm.max_moves)) as u32;
            }
            let is_empty = self.actors.iter().all(|actor| actor.is_fixed);
            if self.swarm.bursts && self.rng.random_bool(0.35) && self.burst().is_some() {
                continue;
            }
            let wants_spawn =
                is_empty || self.swarm.verbs.contains(&Verb::Spawn) && self.rng.random_bool(self.swarm.spawn_chance);
            let verb = if wants_spawn { Some(Verb::Spawn) } else { self.pick(&self.swarm.verbs) };
            if verb.and_then(|verb| self.make_move(verb)).is_none() && !is_empty {
                self.pick(&self.swarm.verbs).and_then(|verb| self.make_move(verb));
            }
        }
    }

    fn make_move(&mut self, verb: Verb) -> Option<()> {
        if verb == Verb::Spawn {
            return self.can_spawn().then(|| self.spawn_group())?;
        } else if verb.is_order() && self.swarm.travels && self.rng.random_bool(0.3) {
            return self.regroup(verb, None);
        }
        let actor = self.actor(|actor| actor.name.is_some() && (verb == Verb::Remove || !actor.is_fixed))?;
        self.act_on(&actor, verb)
    }

    fn first_member(&mut self) -> Option<Member> {
        let (kind, team) = (self.kind()?, self.team());
        let radius = self.radius_of(kind);
        Some(Member { kind, team, at: self.aim(radius), goal: self.rng.random_bool(0.6).then(|| self.aim(radius)) })
    }

    /// Where the spawn areas do not allow the layout, its bodies may be spawned in the nearest and walk there.
    fn spawn_group(&mut self) -> Option<()> {
        let (first, most) = (self.first_member()?, self.remaining_spawns().max(2) as f64);
        let count = self.log_uniform(if self.swarm.is_crowd { (most / 2.0).max(2.0) } else { 2.0 }, most + 1.0);
        let members = self.lay_out(first, count as usize)?.into_iter();
        let place =
            members.clone().find(|member| !self.space.world().kinds[member.kind].is_fixed()).unwrap_or(first).at;
        let area = self.space.nearest_spawn_area(first.team, place.at_height(self.height))?;
        let shift = self.space.axes.plan_of(area).nearest(place) - place;
        if shift == Vec2::ZERO || !self.swarm.travels || !self.swarm.verbs.contains(&Verb::Goto) {
            return (members.filter_map(|member| self.spawn(member)).count() > 0).then_some(());
        }
        let setting_out = |member: Member| Member { at: member.at + shift, goal: Some(member.at), ..member };
        let group = members.filter_map(|member| Some((self.spawn(setting_out(member))?, member))).collect();
        self.meet(group, Verb::Goto)
    }

    /// Sends the bodies that there are to the places of a layout, the focus first.
    pub fn regroup(&mut self, verb: Verb, point: Option<Vec2>) -> Option<()> {
        let actors = self.actors.iter().filter(|actor| actor.can_be_sent()).cloned();
        let mut actors = actors.sample(self.rng, self.swarm.max_bodies);
        actors.sort_by_key(|actor| actor.id != self.focus);
        let (kind, team) = actors.first().map(|actor| (actor.kind, actor.team))?;
        let at = point.unwrap_or_else(|| self.aim(self.space.radius));
        let first = Member { kind, team, at, goal: Some(self.aim(self.space.radius)) };
        let members = self.lay_out(first, actors.len().max(2))?;
        let group: Vec<_> = actors.into_iter().zip(members).collect();
        for (actor, member) in &group {
            self.send(actor, verb, member.at);
        }
        self.meet(group, verb)
    }

    /// Waits for the bodies to reach their places, and then gives them their goals.
    fn meet(&mut self, mut group: Vec<(Actor, Member)>, verb: Verb) -> Option<()> {
        let kinds = &self.space.config.world_index.kinds;
        group.retain(|(actor, _)| !actor.is_fixed);
        let ticks = group.iter().map(|(actor, member)| actor.at.distance(member.at) / kinds[actor.kind].speed);
        let wait = DETOUR_FACTOR * ticks.reduce(f64::max)?;
        // A long wait is seldom made, or else slow bodies would take most of the ticks.
        let is_too_long = self.rng.random::<f64>() * wait > self.space.bounds.size().length() / self.space.speed;
        if is_too_long || self.tick.saturating_add(wait as u32) > self.swarm.horizon_ticks {
            return Some(());
        }
        self.tick += wait as u32;
        for (mut actor, member) in group {
            actor.at = member.at;
            member.goal.and_then(|goal| self.send(&actor, verb, goal));
            *self.actors.iter_mut().find(|own| own.name == actor.name)? = actor.clone();
        }
        Some(())
    }

    /// Many events in quick succession: a body turns several times, or many come at one place. Each then gets some verb.
    fn burst(&mut self) -> Option<()> {
        let turned = self.order().zip(self.actor(Actor::can_be_sent)).filter(|_| self.rng.random_bool(0.7));
        let usual = if turned.is_some() { Verb::Act } else { Verb::Remove };
        let is_usual = self.space.world().takes(usual) && self.rng.random_bool(0.8);
        let verb = if is_usual { usual } else { self.pick(&self.swarm.verbs)? };
        match turned {
            Some((order, actor)) => self.turn_quickly(&actor, order, verb),
            None => self.spawn_repeatedly(verb),
        }
    }

    fn spawn_repeatedly(&mut self, verb: Verb) -> Option<()> {
        let (member, stay) = (self.first_member()?, self.pick(&[0, 0, 1, 3])?);
        for _ in 0..self.log_uniform(2.0, MAX_BURST_SPAWNS) as u32 {
            let actor = self.spawn(member)?;
            self.tick += stay;
            self.act_on(&actor, verb);
        }
        Some(())
    }

    fn turn_quickly(&mut self, actor: &Actor, order: Verb, verb: Verb) -> Option<()> {
        let (mut eighths, turn) = (self.rng.random_range(0..8), self.pick(&[-3, -2, -2, -1, 1, 2, 2, 3])?);
        let longest = (f64::from(self.space.radius_ticks) * self.log_uniform(1.0, 6.0)) as u32;
        for _ in 0..self.rng.random_range(2..8) {
            self.send(actor, order, actor.at + Vec2::heading(f64::from(eighths) / 8.0) * (8.0 * actor.radius));
            self.tick += self.rng.random_range(1..=longest);
            eighths += if self.rng.random_bool(0.85) { turn } else { -turn };
        }
        self.act_on(actor, verb);
        Some(())
    }
}
