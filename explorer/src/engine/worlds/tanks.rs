//! Tanks, and their own invariants.

use std::sync::Arc;

use anyhow::Result;
use itertools::{Itertools, iproduct};
use jostle_engine::tanks::{FINE, Map, Rules, TILE, Tank, TankId, Tanks, Touch};
use jostle_engine::{Faults, Vector};

use super::{Names, give_margin, source, verdict};
use crate::engine::{Check, Frame, Kind, Options, Rect, Shape, Simulation, Source, State, World};
use crate::math::Vec2;
use crate::scenario::{Action, Name, Point, Verb};

/// Ten seconds, as in the arena. Half a turn in a swamp takes 256 ticks.
const STUCK_TICKS: f64 = 500.0;

/// Two tanks may each need half a turn, and then to drive off at a swamp's speed.
const CLEARING_TICKS: f64 = 600.0;

/// Positions are whole units, so a step may be this much longer than the speed.
const ROUNDING: f64 = 1.5;

pub(super) fn open(options: &Options, faults: Faults) -> Result<Source> {
    let rules = options.data.as_deref().map_or(Ok(Rules::built_in()), Rules::load)?;
    let (tanks, kinds) = (Tanks::with_faults(rules.clone(), faults), rules.kinds().map(Name::from).collect());
    let start = Drive { tanks, kinds, names: Names::default(), before: Vec::new(), partings: Vec::new() };
    Ok(source(start, options, rules.fingerprint()))
}

#[derive(Clone)]
struct Drive {
    tanks: Tanks,
    names: Names,
    kinds: Arc<[Name]>,
    /// The tanks as the last step found them.
    before: Vec<Tank>,
    /// The pairs that touch while they steer apart, and for how many ticks they have.
    partings: Vec<([TankId; 2], u32)>,
}

/// The solid tiles, each row's runs joined with equal runs below them.
fn solids(map: &Map) -> Vec<Rect> {
    let ([width, height], mut rects) = (map.size(), Vec::<[i32; 4]>::new());
    for y in 0..height {
        let runs = (0..width).chunk_by(|&x| map.is_solid(jostle_engine::Point::new(x, y)));
        for (left, right) in runs.into_iter().filter(|run| run.0).filter_map(|run| run.1.minmax().into_option()) {
            match rects.iter_mut().rfind(|rect| [rect[0], rect[2], rect[3]] == [left, right + 1, y]) {
                Some(above) => above[3] += 1,
                None => rects.push([left, y, right + 1, y + 1]),
            }
        }
    }
    rects.into_iter().map(|rect| rect.map(|tiles| tiles * TILE).into()).collect()
}

impl Simulation for Drive {
    fn world(&self) -> World {
        let rules = self.tanks.rules();
        let kind = Kind::new(f64::from(rules.contact_distance()) / 2.0, rules.top_speed().into());
        let kind = Kind { turn_radius: Some(rules.turn_radius().into()), ..kind };
        let middles = rules.starts().map(|start| Point::from_engine(start.at()));
        let verbs = [Verb::Spawn, Verb::Steer, Verb::Push, Verb::Remove];
        World {
            solids: solids(rules.map()).into_iter().map(|rect| Shape::Rect(rect).into()).collect(),
            kinds: self.kinds.iter().map(|name| (name.clone(), kind.clone())).collect(),
            spawn_areas: middles.map(|at| Rect::new(at, at).grown(f64::from(TILE) / 2.0).into()).collect(),
            relocates: true,
            pathfinding: false,
            tolerance: Some(ROUNDING),
            grain: Some(1.0),
            checks: [
                ("stuck".into(), Check::Limits([("ticks".into(), STUCK_TICKS)].into())),
                // A tank is a ghost only while another is near, so none can be moved away and stay one.
                ("bystander".into(), Check::On(false)),
            ]
            .into(),
            ..World::new("tanks", Rect::from_engine(rules.map().bounds()), &verbs)
        }
    }

    fn apply(&mut self, action: &Action) -> bool {
        let id = action.body().and_then(|name| self.names.id(name)).map(TankId);
        match action {
            Action::Spawn { kind, at, name, .. } => {
                let kind = self.kinds.iter().position(|known| known == kind);
                let id = kind.and_then(|kind| self.tanks.spawn(kind, at.to_engine()));
                id.inspect(|id| self.names.give(id.0, name.as_ref())).is_some()
            }
            Action::Steer { toward, .. } => id.is_some_and(|id| self.tanks.steer(id, toward.to_engine_direction())),
            Action::Push { by, .. } => id.is_some_and(|id| self.tanks.push(id, by.to_engine_vector())),
            Action::Remove { .. } => id.is_some_and(|id| self.tanks.remove(id)),
            _ => false,
        }
    }

    fn step(&mut self) {
        self.tanks.tanks().clone_into(&mut self.before);
        self.tanks.step();
        let ticks = |pair| self.partings.iter().find(|parting| parting.0 == pair).map_or(1, |parting| parting.1 + 1);
        let parting = self.tanks.touches().iter().filter(|touch| self.steer_apart_in_the_open(touch));
        self.partings = parting.map(|touch| (touch.tanks, ticks(touch.tanks))).collect();
    }

    fn show(&self, frame: &mut Frame) {
        for (tank, before) in self.tanks.tanks().iter().zip(&self.before) {
            let body = frame.body(tank.id.0.into(), self.kinds[tank.kind].clone(), Point::from_engine(tank.at));
            let bounce = Vec2::from_engine(before.bounce).length() / f64::from(FINE);
            body.name = self.names.of(tank.id.0);
            body.state = Some(match tank {
                Tank { is_no_clip: true, .. } => State::Ghost,
                _ if bounce > 0.0 || tank.bounce != Vector::ZERO => State::Forced,
                Tank { speed_quarters: 0, input: Vector::ZERO, .. } => State::Holding,
                _ => State::Moving,
            });
            // A ghost cannot also be `forced`, so its speed says what carries it.
            let top_speed = f64::from(self.tanks.rules().top_speed());
            body.speed = (tank.is_no_clip && bounce > 0.0).then(|| top_speed + bounce.ceil());
        }
        self.judge_no_clip(frame);
        self.judge_contact(frame);
    }

    fn snapshot(&self) -> Option<Self> {
        Some(self.clone())
    }

    fn reorder(&mut self) -> bool {
        self.tanks.reorder();
        true
    }
}

/// Gives the lowest of `margins`, and if that is broken, its tanks and `message`.
fn lowest<const N: usize>(
    frame: &mut Frame,
    (invariant, message): super::Named,
    margins: impl Iterator<Item = (f64, [TankId; N])>,
) {
    if let Some((margin, tanks)) = margins.min_by(|a, b| a.0.total_cmp(&b.0)) {
        give_margin(frame, (invariant, message), margin, || tanks.map(|id| id.0.into()).into());
    }
}

fn distance(a: &Tank, b: &Tank) -> f64 {
    Vec2::from_engine(a.at - b.at).length()
}

impl Drive {
    fn judge_no_clip(&self, frame: &mut Frame) {
        let (tanks, clear) = (self.tanks.tanks(), f64::from(self.tanks.rules().clear_distance()));
        let ghosts = tanks.iter().zip(&self.before).filter(|(tank, _)| tank.is_no_clip);
        let has_company = |tank: &Tank| tanks.iter().any(|other| other.id != tank.id && distance(tank, other) < clear);
        let ends = ("no-clip-ends", "A tank still passes through others, though it is clear of them all.");
        lowest(frame, ends, ghosts.clone().map(|(tank, _)| (verdict(has_company(tank)), [tank.id])));
        let is_unpushed = |(tank, before): (&Tank, &Tank)| {
            let bounce = Vec2::from_engine(before.bounce).length() / f64::from(FINE);
            (verdict(distance(tank, before) <= f64::from(tank.speed_quarters) / 4.0 + bounce + ROUNDING), [tank.id])
        };
        lowest(frame, ("no-clip-unpushed", "A tank that passes through others was pushed."), ghosts.map(is_unpushed));
    }

    fn judge_contact(&self, frame: &mut Frame) {
        let (rules, touches) = (self.tanks.rules(), self.tanks.touches());
        let before = |id: TankId| self.before.iter().find(|tank| tank.id == id);
        let is_in_range = |touch: &Touch| {
            let apart = distance(before(touch.tanks[0])?, before(touch.tanks[1])?);
            Some((verdict(apart <= rules.contact_distance().into()), touch.tanks))
        };
        lowest(
            frame,
            ("contact-range", "Two tanks collided from further than the contact distance."),
            touches.iter().filter_map(is_in_range),
        );
        let is_affordable = |id: TankId| {
            let loss = before(id)?.speed_quarters - self.tanks.tank(id)?.speed_quarters;
            Some((verdict(loss <= 4 + rules.gain_quarters()), [id]))
        };
        let costs = touches.iter().flat_map(|touch| touch.tanks).filter_map(is_affordable);
        lowest(frame, ("contact-cost", "A tank lost too much speed in one contact."), costs);
        let mass = |id| before(id).map_or(0.0, |tank| rules.mass(tank.kind).into());
        let energies = touches.iter().map(|touch| (verdict(adds_no_energy(touch, touch.tanks.map(mass))), touch.tanks));
        lowest(frame, ("bounce-energy", "A bounce gave two tanks more energy than they had."), energies);
        let lines = touches.iter().map(|touch| (verdict(is_along_the_line(touch)), touch.tanks));
        lowest(frame, ("bounce-line", "Two tanks did not bounce along the line between their centres."), lines);
        let partings = self.partings.iter().map(|&(tanks, ticks)| (1.0 - f64::from(ticks) / CLEARING_TICKS, tanks));
        lowest(frame, ("steer-apart", "Two tanks that steer apart in the open still touch."), partings);
    }

    fn steer_apart_in_the_open(&self, touch: &Touch) -> bool {
        let (line, rules) = (Vec2::from_engine(touch.line).unit(), self.tanks.rules());
        let room = 2.0 * f64::from(rules.contact_distance());
        touch.tanks.into_iter().zip([line, -line]).all(|(id, away)| {
            self.tanks.tank(id).is_some_and(|tank| {
                let tile = |(x, y)| jostle_engine::Point::new(tank.at.x / TILE + x, tank.at.y / TILE + y);
                Vec2::from_engine(tank.input).unit().dot(away) > 0.5
                    && !iproduct!(-1..=1, -1..=1).any(|offset| rules.map().is_solid(tile(offset)))
                    && self
                        .tanks
                        .tanks()
                        .iter()
                        .all(|other| touch.tanks.contains(&other.id) || distance(tank, other) > room)
            })
        })
    }
}

/// Each velocity is good to two of its fine parts.
fn adds_no_energy(touch: &Touch, masses: [f64; 2]) -> bool {
    let energy = |velocities: [Vector; 2], slack: f64| -> f64 {
        let speeds = velocities.map(|velocity| Vec2::from_engine(velocity).length() + slack);
        speeds.iter().zip(masses).map(|(speed, mass)| mass * speed * speed).sum()
    };
    energy(touch.after, 0.0) <= energy(touch.before, 2.0)
}

fn is_along_the_line(touch: &Touch) -> bool {
    let line = Vec2::from_engine(touch.line).unit();
    [(0, line), (1, -line)].into_iter().all(|(side, away)| {
        let change = Vec2::from_engine(touch.after[side] - touch.before[side]);
        change.dot(away) >= 0.0 && change.cross(away).abs() <= 1.0 + change.length() / 1000.0
    })
}
