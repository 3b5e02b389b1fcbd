//! Writes the events of one edge.

use std::ops::RangeFrom;

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use smol_str::format_smolstr;

use super::swarm::Swarm;
use super::{Rng, SearchSpace, Strategy};
use crate::frames::Scene;
use crate::scenario::{Action, Event, Name, Point, Verb};

/// A body that events can be about, as it was at the start of the edge or as it was just spawned.
#[derive(Clone)]
pub(super) struct Target {
    pub id: Option<i64>,
    pub name: Option<Name>,
    pub at: Point,
    pub goal: Option<Point>,
    pub radius: f64,
    pub team: u32,
    pub is_fixed: bool,
}

pub(super) struct Generator<'a> {
    pub space: &'a SearchSpace,
    pub swarm: &'a Swarm,
    pub rng: &'a mut Rng,
    /// The whole scenario so far.
    pub events: &'a mut Vec<Event>,
    /// Of the next event.
    pub tick: u32,
    /// The body that the edge is mostly about.
    pub focus: Option<i64>,
    /// About how many ticks the edge lasts.
    pub span: f64,
    /// The bodies whose removal would end the game.
    pub essential: &'a [Name],
    actors: Vec<Target>,
    /// For the names of new bodies.
    unused_numbers: RangeFrom<u32>,
}

/// Most bugs show soon after their events, so short edges get more of the time than long ones.
fn span(space: &SearchSpace, rng: &mut Rng) -> f64 {
    let (beat, longest) = (f64::from(space.radius_ticks), space.longest_span());
    let halves = std::iter::successors(Some(longest), |span| Some(span / 2.0));
    let spans: Vec<_> = halves.take_while(|&span| span >= 0.9 * beat).collect();
    *spans.choose_weighted(rng, |span| (span + 2.0 * beat).powf(-1.3)).unwrap_or(&longest)
}

impl<'a> Generator<'a> {
    pub fn new(
        space: &'a SearchSpace,
        swarm: &'a Swarm,
        rng: &'a mut Rng,
        events: &'a mut Vec<Event>,
        scene: &Scene,
    ) -> Self {
        let actors = scene.tracks.iter().map(|track| Target {
            id: Some(track.id),
            name: track.name.clone(),
            at: track.now.at,
            goal: track.now.goal,
            radius: track.now.radius,
            team: track.team,
            is_fixed: track.is_fixed,
        });
        let number = |event: &Event| event.action.body()?.strip_prefix('b')?.parse::<u32>().ok();
        let spawns = events.iter().filter(|event| event.action.verb() == Verb::Spawn);
        let unused_numbers = spawns.filter_map(number).next_back().map_or(0, |last| last + 1)..;
        let span =
            if space.strategy == Strategy::Random { f64::from(space.horizon_ticks) / 2.0 } else { span(space, rng) };
        Self {
            space,
            swarm,
            rng,
            events,
            tick: scene.tick,
            focus: None,
            span,
            essential: &[],
            actors: actors.collect(),
            unused_numbers,
        }
    }

    /// Adds up to `count` moves, some ticks apart or none.
    pub fn generate(&mut self, count: usize) {
        for number in 0..count {
            let may_pause = number > 0 && self.space.world().spawn_until.is_none_or(|last| last != self.tick);
            if may_pause && self.rng.random_bool(self.swarm.pause_chance) {
                self.tick += self.scale(1.0, 3.0 * self.span / f64::from(self.swarm.most_moves)) as u32;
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
    pub fn head_for(&mut self, point: Point) {
        let verbs = self.swarm.verbs.iter().copied();
        let order = verbs.clone().filter(|verb| matches!(verb, Verb::Goto | Verb::Steer)).choose(self.rng);
        let verb = order.or_else(|| verbs.filter(|verb| matches!(verb, Verb::Spawn | Verb::Push)).choose(self.rng));
        verb.and_then(|verb| self.make_move(verb, Some(point)));
    }

    fn make_move(&mut self, verb: Verb, point: Option<Point>) -> Option<()> {
        if verb == Verb::Spawn {
            return self.can_spawn().then(|| self.lay_out(point))?;
        }
        let actor = self.actor(|actor| actor.name.is_some() && (verb == Verb::Remove || !actor.is_fixed))?;
        self.act_on(&actor, verb, point)
    }

    /// Does `verb` to the focus, here and now. A spawn lands on it.
    pub fn probe(&mut self, verb: Verb) -> Option<()> {
        let actor = self.actors.iter().find(|actor| actor.id == self.focus)?.clone();
        let (kind, team) = (self.often_fixed_kind()?, self.team());
        if verb == Verb::Spawn { self.spawn(kind, team, actor.at, None) } else { self.act_on(&actor, verb, None) }
    }

    pub fn remove(&mut self, body: Name) {
        if !self.essential.contains(&body) {
            self.actors.retain(|other| other.name.as_ref() != Some(&body));
            self.add(Action::Remove { body });
        }
    }

    pub fn act_on(&mut self, actor: &Target, verb: Verb, point: Option<Point>) -> Option<()> {
        let (body, point) = (actor.name.clone()?, point.unwrap_or_else(|| self.aim(actor.radius)));
        match verb {
            Verb::Spawn => {}
            Verb::Remove => self.remove(body),
            Verb::Goto | Verb::Steer => self.send(actor, verb, point),
            Verb::Push => {
                let line = self.space.world().between(actor.at, point);
                let longest = (16.0 * actor.radius).min(self.space.world().bounds.size().length() / 2.0);
                let way = if line == Point::ZERO || self.rng.random_bool(0.4) { self.direction() } else { line.unit() };
                let lands_on_point = line.length() < longest && self.rng.random();
                let by = if lands_on_point { line } else { way * self.scale(longest / 64.0, longest) };
                self.add(Action::Push { body, by: by.snapped(self.space.grain) });
            }
            Verb::Act => {
                let (action, &[least, most]) = self.space.world().actions.iter().choose(self.rng)?;
                let inner = least
                    + if self.is_aimed() {
                        self.scale(1.0, most - least + 2.0) - 1.0
                    } else {
                        self.rng.random_range(0.0..=most - least)
                    };
                let inner = if least.fract() == 0.0 && most.fract() == 0.0 && most - least > 1.0 {
                    inner.floor()
                } else {
                    inner
                };
                let value = self.pick(&[least, most, inner, inner, inner, inner, inner, inner])?.min(most);
                self.add(Action::Act { body, action: action.clone(), value });
            }
        }
        Some(())
    }

    /// Orders a body to `point`, or steers it that way.
    fn send(&mut self, actor: &Target, verb: Verb, point: Point) {
        let (Some(body), world) = (actor.name.clone(), self.space.world()) else { return };
        let line = world.between(actor.at, point).snapped(self.space.grain);
        self.add(match verb {
            Verb::Goto => Action::Goto { body, to: self.space.snapped_into(world.bounds, point) },
            _ => Action::Steer { body, toward: line },
        });
    }

    /// Spawns a body, and sends it to `goal` or somewhere, if the world has a way to.
    pub fn spawn(&mut self, kind: usize, team: u32, wanted: Point, goal: Option<Point>) -> Option<()> {
        let at = self.can_spawn().then(|| self.space.spawn_point(kind, wanted))??;
        let mut names = (&mut self.unused_numbers).map(|number| format_smolstr!("b{number}"));
        let name = names.find(|name| !self.space.initial_names.contains(name));
        let facts = &self.space.config.world_index.kinds[kind];
        let actor =
            Target { id: None, name: name.clone(), at, goal, radius: facts.radius, team, is_fixed: facts.speed == 0.0 };
        self.add(Action::Spawn { kind: facts.name.clone(), team, at, name });
        let order =
            self.swarm.verbs.iter().copied().filter(|verb| matches!(verb, Verb::Goto | Verb::Steer)).choose(self.rng);
        if let Some(verb) = order.filter(|_| !actor.is_fixed) {
            let goal = goal.unwrap_or_else(|| self.aim(actor.radius));
            self.send(&actor, verb, goal);
        }
        self.actors.push(actor);
        Some(())
    }

    pub fn add(&mut self, action: Action) {
        self.events.push(Event { tick: self.tick, action });
    }

    fn can_spawn(&self) -> bool {
        self.room() > 0 && self.space.world().spawn_until.is_none_or(|last| self.tick <= last)
    }

    /// How many more bodies this branch allows.
    pub fn room(&self) -> usize {
        // One spawn may make many bodies, of which only one has the name.
        let is_spawned =
            |actor: &&Target| actor.name.as_ref().is_some_and(|name| !self.space.initial_names.contains(name));
        self.swarm.most_bodies.saturating_sub(self.actors.iter().filter(is_spawned).count())
    }

    /// One of the bodies that `suits`: mostly the focus, and seldom one that is fixed.
    pub fn actor(&mut self, suits: impl Fn(&Target) -> bool) -> Option<Target> {
        let suitable = self.actors.iter().filter(|actor| suits(actor));
        let focus = suitable
            .clone()
            .find(|actor| actor.id.is_some() && actor.id == self.focus)
            .filter(|_| self.rng.random_bool(0.8));
        let mobile =
            self.rng.random_bool(0.5).then(|| suitable.clone().filter(|actor| !actor.is_fixed).choose(self.rng));
        focus.or(mobile.flatten()).or_else(|| suitable.choose(self.rng)).cloned()
    }

    /// Half the time the last one.
    pub fn used_point(&mut self) -> Option<Point> {
        let place = |event: &Event| event.action.clone().place_mut().copied();
        if self.rng.random() { self.events.iter().rev().find_map(place) } else { place(self.events.choose(self.rng)?) }
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> Option<T> {
        choices.choose(self.rng).copied()
    }

    pub fn kind(&mut self) -> Option<usize> {
        self.pick(&self.swarm.kinds)
    }

    pub fn fixed_kind(&mut self) -> Option<usize> {
        self.pick(&self.space.fixed_kinds)
    }

    /// Half the time a fixed kind, whether or not the swarm has one.
    pub fn often_fixed_kind(&mut self) -> Option<usize> {
        self.fixed_kind().filter(|_| self.rng.random()).or(self.kind())
    }

    pub fn radius_of(&self, kind: usize) -> f64 {
        self.space.config.world_index.kinds[kind].radius
    }

    pub fn team(&mut self) -> u32 {
        self.swarm.team.unwrap_or_else(|| self.rng.random_range(0..self.space.world().teams))
    }

    pub fn enemy_of(&self, team: u32) -> u32 {
        (team + 1) % self.space.world().teams
    }

    pub fn is_aimed(&self) -> bool {
        self.space.strategy != Strategy::Random
    }
}
