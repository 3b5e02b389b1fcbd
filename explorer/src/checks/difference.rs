//! Compares one frame of two runs.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::config::CheckConfig;
use super::invariant::Invariant;
use super::violation::{Site, Violation};
use crate::engine::{Body, Frame, Mirror, State, World};
use crate::frames::{LayerId, WorldIndex};
use crate::scenario::{Action, Event, Name, Point};

/// What is compared of a body.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Row {
    id: i64,
    /// A hash of its name, or 0.
    pub name: u64,
    pub kind: usize,
    team: u32,
    pub at: Point,
    angle: f64,
    hp: Option<f64>,
    pub state: State,
    goal: Option<Point>,
    radius: f64,
    pub speed: f64,
    pub layer: LayerId,
}

pub(super) fn name_key(name: Option<&Name>) -> u64 {
    name.map_or(0, |name| FxBuildHasher.hash_one(name) | 1)
}

pub(super) fn add_rows(index: &WorldIndex, frame: &Frame, rows: &mut Vec<Row>) {
    let start = rows.len();
    // Looking a kind up costs more than all the rest, and most repeat the last frame's.
    let earlier = start.checked_sub(frame.bodies.len());
    for (place, body) in frame.bodies.iter().enumerate() {
        let guess = earlier.map(|earlier| rows[earlier + place].kind);
        let guess = guess.filter(|&kind| index.kinds.get(kind).is_some_and(|kind| kind.name == body.kind));
        let kind = guess.or_else(|| index.world.kinds.get_index_of(&body.kind)).unwrap_or(usize::MAX);
        let (&Body { id, at, hp, goal, .. }, info) = (body, index.kinds.get(kind));
        rows.push(Row {
            id,
            name: name_key(body.name.as_ref()),
            angle: body.angle.unwrap_or(0.0),
            kind,
            team: body.team.unwrap_or(0),
            at,
            hp,
            state: body.state_or_default(),
            goal,
            radius: body.radius.or(info.map(|kind| kind.radius)).unwrap_or_default(),
            speed: body.speed.or(info.map(|kind| kind.speed)).unwrap_or_default(),
            layer: body
                .layer
                .as_ref()
                .map(|layer| index.layer(layer))
                .or(info.map(|kind| kind.layer))
                .unwrap_or_default(),
        });
    }
    rows[start..].sort_unstable_by_key(|row| row.id);
}

/// The first way in which the rows of frame `tick` differ between two runs. `moved` are the names of the bystanders.
pub(super) fn difference(
    config: &CheckConfig,
    invariant: Invariant,
    tick: u32,
    (runs, moved): ([&[Row]; 2], &[u64]),
) -> Option<Violation> {
    let pair = match config.world().mirror.filter(|_| invariant == Invariant::Mirror) {
        Some(mirror) => mirrored_difference(config, mirror, runs)?,
        None if Invariant::REARRANGED.contains(&invariant) => named_difference(config, runs, moved)?,
        None => plain_difference(runs, config.limits.determinism_tolerance)?,
    };
    let row = pair[0].or(pair[1])?;
    let kind = config.world_index.kinds.get(row.kind);
    let [first, second] = match pair {
        [Some(a), Some(b)] => [describe(&a, &b), describe(&b, &a)],
        _ => pair.map(|own| own.map_or("is absent".into(), |own| format!("is at {}", exact(own.at)))),
    };
    let (name, id, second_run) = (kind.map_or("body", |kind| &kind.name), row.id, invariant.second_run());
    let message = format!("At tick {tick}, {name} #{id} {first} in the first run, but {second} {second_run}.");
    let at = Some(row.at).filter(|at| at.is_finite());
    let site = at.filter(|_| kind.is_some()).map(|at| Site {
        has_company: runs[0].iter().filter(|row| row.speed > 0.0).count() > 1,
        ..config.site(row.kind, at)
    });
    Some(Violation { bodies: vec![id], at, site, ..Violation::new(invariant.name(), "", tick, message) })
}

/// Whether moving the bystanders has left the others as they were, but for their steps. An engine may put a new body
/// elsewhere because of them, or end a body's time as a ghost, and then the runs say nothing about each other.
pub(super) fn are_comparable([first, second]: [&[Row]; 2], moved: &[u64]) -> bool {
    let by_name: FxHashMap<_, _> = second.iter().map(|row| (row.name, row)).collect();
    first.iter().filter(|row| row.name != 0).all(|row| {
        by_name.get(&row.name).is_some_and(|other| {
            let is_near = row.at.distance(other.at) <= row.radius + 2.0 * row.speed;
            (row.state == State::Ghost) == (other.state == State::Ghost) && (moved.contains(&row.name) || is_near)
        })
    })
}

/// Ids need not match, so bodies pair up by name. One that only one run has was refused or lost, which is no matter of where it goes.
fn named_difference(config: &CheckConfig, [first, second]: [&[Row]; 2], moved: &[u64]) -> Option<[Option<Row>; 2]> {
    let by_name: FxHashMap<_, _> = second.iter().map(|row| (row.name, row)).collect();
    let slack = config.limits.tolerance + config.limits.determinism_tolerance;
    let named = first.iter().filter(|row| row.name != 0 && !moved.contains(&row.name));
    let mut pairs = named.filter_map(|row| Some([*row, **by_name.get(&row.name)?]));
    pairs.find(|[a, b]| a.at.distance(b.at) > slack).map(|pair| pair.map(Some))
}

fn plain_difference([first, second]: [&[Row]; 2], slack: f64) -> Option<[Option<Row>; 2]> {
    // Where positions may differ a little, so may whatever is worked out from them.
    let is_near =
        |(a, b): (&Row, &Row)| slack > 0.0 && (a.id, a.kind) == (b.id, b.kind) && a.at.distance(b.at) <= slack;
    let differs = |&place: &usize| {
        first.get(place) != second.get(place) && !first.get(place).zip(second.get(place)).is_some_and(is_near)
    };
    let place = (0..first.len().max(second.len())).find(differs)?;
    let id = first.get(place).into_iter().chain(second.get(place)).map(|row| row.id).min()?;
    Some([first, second].map(|rows| rows.get(place).copied().filter(|row| row.id == id)))
}

/// Ids need not match between mirrored runs, so bodies pair up by position.
fn mirrored_difference(config: &CheckConfig, mirror: Mirror, [first, second]: [&[Row]; 2]) -> Option<[Option<Row>; 2]> {
    let world = config.world();
    // Floats about a centre that is not zero cannot be mirrored exactly.
    let slack = if world.finest_step() == 1.0 { 0.0 } else { config.limits.tolerance };
    let back = |row: &Row| Row { at: mirror.point(world.bounds, row.at), team: swapped(world, row.team), ..*row };
    let is_like = |a: &Row, b: &Row| (a.kind, a.team) == (b.kind, b.team);
    let mut unmatched: Vec<_> = second.iter().map(back).rev().collect();
    let mut odd_one = None;
    for row in first {
        let is_twin = |other: &Row| {
            let gap =
                row.at.distance(other.at).max((row.radius - other.radius).abs()).max((row.speed - other.speed).abs());
            is_like(row, other) && (row.hp, row.layer) == (other.hp, other.layer) && gap <= slack
        };
        match unmatched.iter().rposition(is_twin) {
            Some(place) => _ = unmatched.remove(place),
            None => odd_one = odd_one.or(Some(*row)),
        }
    }
    let Some(row) = odd_one else { return unmatched.pop().map(|extra| [None, Some(extra)]) };
    let alike = unmatched.into_iter().filter(|other| is_like(&row, other));
    Some([Some(row), alike.min_by(|a, b| a.at.distance(row.at).total_cmp(&b.at.distance(row.at)))])
}

/// With every digit, since two runs may differ only in the last.
fn exact(point: Point) -> String {
    format!("({})", point.coordinates().join(", "))
}

/// What sets `own` apart from `other`.
fn describe(own: &Row, other: &Row) -> String {
    if own.at != other.at {
        format!("is at {}", exact(own.at))
    } else if own.angle != other.angle {
        format!("has the angle {}", own.angle)
    } else if own.name != other.name {
        format!("has {} name", if own.name < other.name { "one" } else { "another" })
    } else if own.hp != other.hp {
        format!("has {} hit points", own.hp.map_or("no".into(), |hp| hp.to_string()))
    } else if (own.radius, own.speed) != (other.radius, other.speed) {
        format!("has radius {} and speed {}", own.radius, own.speed)
    } else if own.layer != other.layer {
        format!("is on {} layer", if own.layer < other.layer { "one" } else { "another" })
    } else {
        format!("is {:?} toward {}", own.state, own.goal.map_or("nothing".into(), exact)).to_lowercase()
    }
}

fn swapped(world: &World, team: u32) -> u32 {
    if world.teams > 1 && team < 2 { 1 - team } else { team }
}

/// The mirror image of `events`. The bodies of `first_frame` pair up by position.
pub(crate) fn mirrored(world: &World, mirror: Mirror, first_frame: &Frame, events: &[Event]) -> Vec<Event> {
    let twin_of = |name: &Name| {
        let body = first_frame.bodies.iter().find(|body| body.name.as_ref() == Some(name))?;
        let offset = |other: &&Body| other.at.distance(mirror.point(world.bounds, body.at));
        first_frame.bodies.iter().min_by(|a, b| offset(a).total_cmp(&offset(b)))?.name.clone()
    };
    let mut events = events.to_vec();
    for Event { action, .. } in &mut events {
        if let Some(place) = action.place_mut() {
            *place = mirror.point(world.bounds, *place);
        }
        if let Some(vector) = action.vector_mut() {
            *vector = mirror.vector(vector.xy()).to_point();
        }
        if let Action::Spawn { team, .. } = action {
            *team = swapped(world, *team);
        } else if let Some(body) = action.body_mut()
            && let Some(twin) = twin_of(body)
        {
            *body = twin;
        }
    }
    events
}
