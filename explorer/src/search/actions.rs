//! Makes one event of each verb.

use rand::RngExt;
use rand::seq::IteratorRandom;
use smol_str::format_smolstr;

use super::generator::{Actor, Generator};
use super::layout::Member;
use super::refusals::EventClass;
use crate::math::Vec2;
use crate::scenario::{Action, Name, Point, Verb};

impl Generator<'_> {
    /// Does `verb` to the focus, here and now. A spawn lands on it.
    pub fn probe(&mut self, verb: Verb) -> Option<()> {
        let actor = self.actors.iter().find(|actor| actor.id == self.focus)?.clone();
        let (kind, team) = (self.often_fixed_kind()?, self.team());
        self.height = actor.height;
        let member = Member { kind, team, at: actor.at, goal: None };
        if verb == Verb::Spawn { self.spawn(member).map(drop) } else { self.act_on(&actor, verb) }
    }

    pub fn remove(&mut self, body: Name) {
        if !self.essential.contains(&body) {
            self.actors.retain(|other| other.name.as_ref() != Some(&body));
            self.add(Action::Remove { body });
        }
    }

    pub fn act_on(&mut self, actor: &Actor, verb: Verb) -> Option<()> {
        let (body, point) = (actor.name.clone()?, self.aim(actor.radius));
        let class = EventClass::with_no_point(verb, actor.kind);
        match verb {
            Verb::Spawn => {}
            Verb::Remove => self.remove(body),
            Verb::Goto | Verb::Steer => self.send(actor, verb, point)?,
            Verb::Push => {
                let line = self.space.world().between(actor.at, point);
                let longest = (16.0 * actor.radius).min(self.space.bounds.size().length() / 2.0);
                let way = if line == Vec2::ZERO || self.rng.random_bool(0.4) { self.direction() } else { line.unit() };
                let lands_on_point = line.length() < longest && self.rng.random();
                let by = if lands_on_point { line } else { way * self.log_uniform(longest / 64.0, longest) };
                self.try_add(Action::Push { body, by: self.space.level_vector(by) }, class)?;
            }
            Verb::Act => {
                let (action, &[least, most]) = self.space.world().actions.iter().choose(self.rng)?;
                let inner = least
                    + if self.is_aimed() {
                        self.log_uniform(1.0, most - least + 2.0) - 1.0
                    } else {
                        self.rng.random_range(0.0..=most - least)
                    };
                let inner = if least.fract() == 0.0 && most.fract() == 0.0 && most - least > 1.0 {
                    inner.floor()
                } else {
                    inner
                };
                let value = self.pick(&[least, most, inner, inner, inner, inner, inner, inner])?.min(most);
                self.try_add(Action::Act { body, action: action.clone(), value }, class)?;
            }
        }
        Some(())
    }

    /// Orders a body to `point`, or steers it that way.
    pub fn send(&mut self, actor: &Actor, verb: Verb, point: Vec2) -> Option<()> {
        let (body, space) = (actor.name.clone()?, self.space);
        if verb == Verb::Goto {
            let to = space.goal_point(actor.kind, point.at_height(self.height));
            return self.try_add(Action::Goto { body, to }, self.class_at(verb, actor.kind, point));
        }
        let toward = space.level_vector(space.world().between(actor.at, point));
        self.try_add(Action::Steer { body, toward }, EventClass::with_no_point(verb, actor.kind))
    }

    /// A verb that sends a body somewhere, if the swarm has one.
    pub fn order(&mut self) -> Option<Verb> {
        self.swarm.verbs.iter().copied().filter(|verb| verb.is_order()).choose(self.rng)
    }

    /// Spawns a body, and sends it to its goal or somewhere, if the world has a way to.
    pub fn spawn(&mut self, Member { kind, team, at: wanted, goal }: Member) -> Option<Actor> {
        let (space, clearance) = (self.space, self.space.world().spawn_clearance);
        let is_clear = |at: &Point| {
            let feet = space.config.world_index.feet_at(kind, *at);
            clearance == 0.0
                || self.actors.iter().all(|actor| actor.at.at_height(actor.height).distance(feet) > clearance)
        };
        let at = self
            .can_spawn()
            .then(|| space.spawn_points(kind, team, wanted.at_height(self.height)).find(is_clear))??;
        let mut names = (&mut self.unused_numbers).map(|number| format_smolstr!("b{number}"));
        let name = names.find(|name| !self.space.initial_names.contains(name));
        let facts = &self.space.config.world_index.kinds[kind];
        let actor = Actor {
            id: None,
            name: name.clone(),
            at: space.axes.plan(at),
            height: space.config.world_index.feet_at(kind, at).z,
            kind,
            radius: facts.radius,
            team,
            is_fixed: space.world().kinds[kind].is_fixed(),
        };
        self.try_add(
            Action::Spawn { kind: facts.name.clone(), team, at, name },
            self.class_at(Verb::Spawn, kind, actor.at),
        )?;
        if let Some(verb) = self.order().filter(|_| !actor.is_fixed) {
            let goal = goal.unwrap_or_else(|| self.aim(actor.radius));
            self.send(&actor, verb, goal);
        }
        self.actors.push(actor.clone());
        Some(actor)
    }
}
