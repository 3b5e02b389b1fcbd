//! Who the player is, and how it is moved. Which action jumps is found by trying each.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use anyhow::Result;

use super::departures::Departures;
use crate::engine::{Request, Runner};
use crate::frames::Ground;
use crate::math::{Vec2, Vec3};
use crate::scenario::{Action, Event, Name, Scenario, Verb};
use crate::search::SearchSpace;

const SPAWNED_NAME: Name = Name::new_static("player");
const MAX_ACTIONS_TRIED: usize = 16;
/// A drop from the start, or a jump, is watched for this many of the limit of `snag`, which is two seconds.
const WATCH_SNAGS: f64 = 2.0;

pub(crate) struct Player {
    pub name: Name,
    pub kind: usize,
    /// `steer` or `goto`.
    pub(super) verb: Verb,
    /// The event that spawns it, if frame 0 does not have it.
    pub prelude: Vec<Event>,
    /// Its feet, once it has come to rest.
    pub(super) start: Vec3,
    pub speed: f64,
    /// The ticks that it takes to cross a cell of the ground.
    pub cell_ticks: u32,
    pub(super) jump: Option<Jump>,
    /// By component of the ground.
    pub(super) departures: OnceLock<Vec<OnceLock<Departures>>>,
    pub(super) reachable: OnceLock<(Vec<bool>, usize)>,
}

pub(super) struct Jump {
    pub press: Action,
    /// An action with a range may be a button, which must be let go.
    pub release: Option<Action>,
    pub ticks: u32,
    pub height: f64,
}

impl Player {
    /// The first named body of frame 0 that can move, or else one that is spawned in the first spawn area.
    pub fn find(space: &SearchSpace, runner: &mut Runner) -> Result<Option<Self>> {
        let world = space.world();
        let verb = [Verb::Steer, Verb::Goto].into_iter().find(|&verb| world.takes(verb) && space.config.has_level());
        let present = space.root.scene.tracks.iter().filter(|track| !track.is_fixed);
        let present = present.filter_map(|track| Some((track.name.clone()?, track.kind, Vec::new()))).next();
        let Some((verb, (name, kind, prelude))) = verb.zip(present.or_else(|| spawned(space))) else { return Ok(None) };
        let (speed, side) =
            (world.kinds[kind].speed, Ground::layout(world, space.config.world_index.kinds[kind].profile.radius).0);
        let mut player = Self {
            name,
            kind,
            verb,
            prelude,
            start: Vec3::ZERO,
            speed,
            cell_ticks: (side / speed).ceil().clamp(1.0, 500.0) as u32,
            jump: None,
            departures: OnceLock::new(),
            reachable: OnceLock::new(),
        };
        let (start, rest_tick) = player.watch(space, runner, &player.prelude, 1)?.last().copied().unzip();
        let Some((start, tick)) = start.zip(rest_tick) else { return Ok(None) };
        player.start = start;
        if space.axes.has_height() && world.takes(Verb::Act) {
            player.jump = player.find_jump(space, runner, tick)?;
        }
        Ok(Some(player))
    }

    /// Its feet on each tick from `from` on, until it has been level for three ticks.
    fn watch(&self, space: &SearchSpace, runner: &mut Runner, events: &[Event], from: u32) -> Result<Vec<(Vec3, u32)>> {
        let (mut trail, ticks) =
            (Vec::<(Vec3, u32)>::new(), (WATCH_SNAGS * space.config.limits.snag_ticks).clamp(20.0, 1000.0) as u32);
        // A jump may take a few ticks to begin.
        let least = if from > 1 { ticks as usize / 8 } else { 0 }.max(4);
        runner.play(Request { from, ..Request::new(events, from + ticks) }, &mut |frame| {
            let body = frame.bodies.iter().find(|body| body.name.as_ref() == Some(&self.name) && body.at.is_finite());
            trail.extend(body.map(|body| (space.config.world_index.feet_at(self.kind, body.at), frame.tick)));
            let is_level = |last: &[(Vec3, u32)]| {
                last.iter().all(|(feet, _)| (feet.z - last[0].0.z).abs() <= space.config.limits.tolerance / 10.0)
            };
            if trail.len() >= least && is_level(&trail[trail.len() - 4..]) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        Ok(trail)
    }

    fn find_jump(&self, space: &SearchSpace, runner: &mut Runner, tick: u32) -> Result<Option<Jump>> {
        let kind = &space.world().kinds[self.kind];
        let least = self.start.z + kind.radius / 4.0;
        for (action, &[released, pressed]) in space.world().actions.iter().take(MAX_ACTIONS_TRIED) {
            let [release, press] =
                [released, pressed].map(|value| Action::Act { body: self.name.clone(), action: action.clone(), value });
            let events = [&self.prelude[..], &[Event { tick, action: press.clone() }]].concat();
            let trail = self.watch(space, runner, &events, tick)?;
            let flight = trail.iter().skip_while(|(feet, _)| feet.z <= least).take_while(|(feet, _)| feet.z > least);
            if let Some(&(_, last_tick)) = flight.clone().last() {
                // A ceiling may have cut this one short.
                let height = flight.map(|(feet, _)| feet.z - self.start.z).fold(kind.jump.unwrap_or(0.0), f64::max);
                return Ok(Some(Jump {
                    press,
                    release: (released < pressed).then_some(release),
                    ticks: last_tick + 1 - tick,
                    height,
                }));
            }
        }
        Ok(None)
    }

    pub fn can_jump(&self) -> bool {
        self.jump.is_some()
    }

    pub fn starts_on_ground(&self, space: &SearchSpace) -> bool {
        let walkable = self.walkable(space);
        walkable
            .stand_nearest(Vec2::of(self.start), self.start.z)
            .is_some_and(|(z, _)| (z - self.start.z).abs() <= walkable.profile.climb(walkable.profile.radius / 2.0))
    }

    /// Whether the player is the only body that `scenario` spawns.
    pub fn is_alone_in(&self, scenario: &Scenario) -> bool {
        let mut spawns = scenario.events.iter().filter(|event| event.action.verb() == Verb::Spawn);
        spawns.all(|event| event.action.body() == Some(&self.name))
            && (self.prelude.is_empty() || !scenario.events.is_empty())
    }

    /// Gives the player's name to the first body of its kind that a recorded `scenario` spawns.
    pub fn adopt(&self, space: &SearchSpace, scenario: &mut Scenario) {
        let is_its_kind = |action: &&Action| matches!(action, Action::Spawn { kind, .. } if space.world().kinds.get_index_of(kind) == Some(self.kind));
        let actions = scenario.events.iter().map(|event| &event.action);
        let is_named = self.prelude.is_empty() || actions.clone().any(|action| action.body() == Some(&self.name));
        let old = actions.filter(is_its_kind).find_map(Action::body).filter(|_| !is_named).cloned();
        for body in scenario
            .events
            .iter_mut()
            .filter_map(|event| event.action.body_mut())
            .filter(|body| Some(&**body) == old.as_ref())
        {
            *body = self.name.clone();
        }
    }

    /// The order that takes it from `feet` along the unit vector `way`, or stops it.
    pub(super) fn order(&self, space: &SearchSpace, feet: Vec3, way: Vec2, distance: f64) -> Action {
        let body = self.name.clone();
        match self.verb {
            // Two digits are enough to steer by, and keep a finding short to read.
            Verb::Steer if space.grain >= 1.0 => {
                Action::Steer { body, toward: space.axes.level_vector((way * 100.0).snapped(1.0)) }
            }
            Verb::Steer => Action::Steer { body, toward: space.axes.level_vector(way.snapped(0.01)) },
            _ => Action::Goto { body, to: space.goal_point(self.kind, feet + (way * distance).at_height(0.0)) },
        }
    }
}

fn spawned(space: &SearchSpace) -> Option<(Name, usize, Vec<Event>)> {
    let (area, &kind) = (space.world().spawn_areas.first()?, space.mobile_kinds.first()?);
    let (team, name) = (area.team.unwrap_or(0), space.config.world_index.kinds[kind].name.clone());
    let at = space.spawn_point(kind, team, space.axes.to_rig(area.rect.centre()))?;
    let spawn = Event { tick: 0, action: Action::Spawn { kind: name, team, at, name: Some(SPAWNED_NAME) } };
    (!space.initial_names.contains(&SPAWNED_NAME)).then_some((SPAWNED_NAME, kind, vec![spawn]))
}
