//! Chooses the moves of one edge. A move is one event, one spawn layout or one routine.

use rand::RngExt;
use rand::seq::IteratorRandom;

use super::generator::Generator;
use crate::math::Vec2;
use crate::scenario::Verb;

impl Generator<'_> {
    /// Adds up to `count` moves, some ticks apart or none.
    pub fn generate(&mut self, count: usize) {
        for number in 0..count {
            let may_pause = number > 0 && self.space.world().spawn_until.is_none_or(|last| last != self.tick);
            if may_pause && self.rng.random_bool(self.swarm.pause_chance) {
                self.tick += self.log_uniform(1.0, 3.0 * self.span / f64::from(self.swarm.max_moves)) as u32;
            }
            let routine_chance = if self.events.is_empty() { 0.5 } else { 0.3 };
            if !self.swarm.routines.is_empty() && self.rng.random_bool(routine_chance) && self.perform().is_some() {
                continue;
            }
            let is_empty = self.actors.iter().all(|actor| actor.is_fixed);
            let wants_spawn =
                is_empty || self.swarm.verbs.contains(&Verb::Spawn) && self.rng.random_bool(self.swarm.spawn_chance);
            let verb = if wants_spawn { Some(Verb::Spawn) } else { self.pick(&self.swarm.verbs) };
            if verb.and_then(|verb| self.make_move(verb, None)).is_none() && !is_empty {
                self.pick(&self.swarm.verbs).and_then(|verb| self.make_move(verb, None));
            }
        }
    }

    /// Draws the focus toward `point`, by whatever the world has for that.
    pub fn head_for(&mut self, point: Vec2) {
        let verbs = self.swarm.verbs.iter().copied();
        let order = verbs.clone().filter(|verb| matches!(verb, Verb::Goto | Verb::Steer)).choose(self.rng);
        let verb = order.or_else(|| verbs.filter(|verb| matches!(verb, Verb::Spawn | Verb::Push)).choose(self.rng));
        verb.and_then(|verb| self.make_move(verb, Some(point)));
    }

    fn make_move(&mut self, verb: Verb, point: Option<Vec2>) -> Option<()> {
        if verb == Verb::Spawn {
            return self.can_spawn().then(|| self.lay_out(point))?;
        }
        let actor = self.actor(|actor| actor.name.is_some() && (verb == Verb::Remove || !actor.is_fixed))?;
        self.act_on(&actor, verb, point)
    }
}
