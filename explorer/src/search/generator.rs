//! The state in which one edge's events are written. `aim`, `actions`, `layout` and `moves` each build on the last.

use std::ops::RangeFrom;

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::refusals::{EventClass, Refusals};
use super::swarm::SwarmConfig;
use super::{Rng, SearchSpace, Strategy};
use crate::frames::Scene;
use crate::math::Vec2;
use crate::math::Vec3;
use crate::scenario::{Action, Event, Name, Verb};

/// A body that events can be about, as it was at the start of the edge or as it was just spawned.
#[derive(Clone)]
pub(super) struct Actor {
    pub id: Option<i64>,
    pub name: Option<Name>,
    pub at: Vec2,
    /// Of its feet.
    pub height: f64,
    pub kind: usize,
    pub radius: f64,
    pub team: u32,
    pub is_fixed: bool,
}

impl Actor {
    pub fn can_be_sent(&self) -> bool {
        self.name.is_some() && !self.is_fixed
    }
}

pub(super) struct Generator<'a> {
    pub space: &'a SearchSpace,
    pub swarm: &'a SwarmConfig,
    pub rng: &'a mut Rng,
    pub refusals: &'a mut Refusals,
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
    pub actors: Vec<Actor>,
    /// The height of whatever was last aimed at. A new point goes on the storey that is nearest to it.
    pub height: f64,
    /// For the names of new bodies.
    pub unused_numbers: RangeFrom<u32>,
}

/// Most bugs show soon after their events, so short edges get more of the time than long ones.
fn span(space: &SearchSpace, swarm: &SwarmConfig, rng: &mut Rng) -> f64 {
    let [shortest, longest] =
        swarm.span_radii.map(|radii| (radii * f64::from(space.radius_ticks)).min(space.longest_span()));
    let halves = std::iter::successors(Some(longest), |span| Some(span / 2.0));
    let spans: Vec<_> = halves.take_while(|&span| span >= 0.9 * shortest).collect();
    *spans.choose_weighted(rng, |span| (span + 2.0 * shortest).powf(-1.3)).unwrap_or(&longest)
}

impl<'a> Generator<'a> {
    pub fn new(
        space: &'a SearchSpace,
        swarm: &'a SwarmConfig,
        (rng, refusals): (&'a mut Rng, &'a mut Refusals),
        events: &'a mut Vec<Event>,
        scene: &Scene,
    ) -> Self {
        let actors = scene.tracks.iter().map(|track| Actor {
            id: Some(track.id),
            name: track.name.clone(),
            at: track.now.at,
            height: track.feet(&space.config.world_index).z,
            kind: track.kind,
            radius: track.now.radius,
            team: track.team,
            is_fixed: track.is_fixed,
        });
        let number = |event: &Event| event.action.body()?.strip_prefix('b')?.parse::<u32>().ok();
        let spawns = events.iter().filter(|event| event.action.verb() == Verb::Spawn);
        let unused_numbers = spawns.filter_map(number).next_back().map_or(0, |last| last + 1)..;
        let span = if space.strategy == Strategy::Random {
            f64::from(space.horizon_ticks) / 2.0
        } else {
            span(space, swarm, rng)
        };
        Self {
            space,
            swarm,
            rng,
            refusals,
            events,
            tick: scene.tick,
            focus: None,
            span,
            essential: &[],
            actors: actors.collect(),
            unused_numbers,
            height: 0.0,
        }
    }

    pub fn add(&mut self, action: Action) {
        self.events.push(Event { tick: self.tick, action });
    }

    /// Adds `action`, unless the engine has kept refusing its class.
    pub fn try_add(&mut self, action: Action, class: EventClass) -> Option<()> {
        if self.is_aimed() && !self.refusals.is_worth_sending(class, self.rng) {
            return None;
        }
        self.refusals.pending.push((self.events.len(), class));
        self.add(action);
        Some(())
    }

    pub fn can_spawn(&self) -> bool {
        self.remaining_spawns() > 0 && self.space.world().spawn_until.is_none_or(|last| self.tick <= last)
    }

    /// How many more bodies this branch allows.
    pub fn remaining_spawns(&self) -> usize {
        // One spawn may make many bodies, of which only one has the name.
        let is_spawned =
            |actor: &&Actor| actor.name.as_ref().is_some_and(|name| !self.space.initial_names.contains(name));
        self.swarm.max_bodies.saturating_sub(self.actors.iter().filter(is_spawned).count())
    }

    /// One of the bodies that `suits`: mostly the focus, and seldom one that is fixed.
    pub fn actor(&mut self, suits: impl Fn(&Actor) -> bool) -> Option<Actor> {
        let suitable = self.actors.iter().filter(|actor| suits(actor));
        let focus = suitable
            .clone()
            .find(|actor| actor.id.is_some() && actor.id == self.focus)
            .filter(|_| self.rng.random_bool(0.8));
        let mobile =
            self.rng.random_bool(0.5).then(|| suitable.clone().filter(|actor| !actor.is_fixed).choose(self.rng));
        let actor = focus.or(mobile.flatten()).or_else(|| suitable.choose(self.rng))?;
        self.height = actor.height;
        Some(actor.clone())
    }

    /// An earlier event's point. Half the time it is the latest.
    pub fn used_point(&mut self) -> Option<Vec2> {
        let place = |event: &Event| event.action.place();
        let point = if self.rng.random() {
            self.events.iter().rev().find_map(place)
        } else {
            place(self.events.choose(self.rng)?)
        };
        Some(self.aimed_at(self.space.axes.to_rig(point?)))
    }

    /// Takes on the height of `point`, and gives its plan.
    pub fn aimed_at(&mut self, point: Vec3) -> Vec2 {
        self.height = point.z;
        Vec2::of(point)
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
