//! Swarm testing: each branch from the root leaves out a random part of what it could do.
//!
//! A bug that needs a lot of one thing, or none of another, is then common in some branches. And a
//! common shallow bug cannot end every path before a rare one shows.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::choices::{Anchor, Layout, Offset};
use super::{Rng, SearchSpace};
use crate::engine::World;
use crate::math::{Aabb2, Vec2, Vec3};
use crate::scenario::Verb;

/// A focus area reaches from one radius to this many each way.
const MAX_FOCUS_RADII: f64 = 10.0;
/// The most bodies that a branch may have at once, and the same for one that makes a crowd.
const GROUPS: [usize; 6] = [2, 3, 4, 6, 8, 16];
const CROWDS: [usize; 7] = [8, 12, 16, 24, 32, 48, 64];

#[derive(Clone)]
pub(super) struct SwarmConfig {
    pub kinds: Vec<usize>,
    pub verbs: Vec<Verb>,
    pub layouts: Vec<Layout>,
    pub anchors: Vec<Anchor>,
    pub offsets: Vec<Offset>,
    /// The one team of every spawn, in a branch where nobody fights.
    pub team: Option<u32>,
    pub focus_area: Option<FocusArea>,
    /// It starts by removing about half of the bodies of frame 0, which changes what the others make for.
    pub clears: bool,
    /// Some of its moves are bursts.
    pub bursts: bool,
    /// One layout takes most of the bodies that it allows.
    pub is_crowd: bool,
    /// Bodies walk to the places of a layout.
    pub travels: bool,
    /// Every point is a multiple of this, in a branch that looks for the borders of an engine's cells.
    pub lattice: Option<f64>,
    pub max_bodies: usize,
    /// The most moves of an edge. The least is a sixth of this.
    pub max_moves: u32,
    /// The chance of a delay before a move, other than the first.
    pub pause_chance: f64,
    /// The chance that a move is made to be a spawn.
    pub spawn_chance: f64,
    /// The chance that an edge ends early, on a trigger.
    pub trigger_chance: f64,
    /// The shortest and the longest edge, in the ticks that a body takes to go this many radii.
    pub span_radii: [f64; 2],
    pub horizon_ticks: u32,
}

/// A small part of the world that all of a branch's points are in or near, so that its bodies meet.
#[derive(Clone, Copy)]
pub(super) struct FocusArea {
    pub centre: Vec3,
    pub bounds: Aabb2,
}

impl FocusArea {
    fn new(space: &SearchSpace, rng: &mut Rng) -> Self {
        let landmark = space.landmarks.choose(rng).filter(|_| !space.axes.has_height() && rng.random_bool(0.8));
        let centre = landmark.map_or_else(|| space.spread(rng.random(), rng.random()), |at| at.at_height(0.0));
        Self::around(centre, space, rng)
    }

    fn around(centre: Vec3, space: &SearchSpace, rng: &mut Rng) -> Self {
        let near =
            Aabb2::new(Vec2::of(centre), Vec2::of(centre)).grown(space.radius * MAX_FOCUS_RADII.powf(rng.random()));
        Self { centre, bounds: Aabb2::new(space.bounds.nearest(near.low), space.bounds.nearest(near.high)) }
    }
}

/// A random part of `all`, not empty unless that is.
fn some_of<T: Copy>(rng: &mut Rng, all: &[T]) -> Vec<T> {
    let share = *[0.0, 0.25, 0.5, 0.5, 1.0].choose(rng).unwrap_or(&1.0);
    let certain = all.choose(rng).copied();
    all.iter().copied().filter(|_| rng.random_bool(share)).chain(certain).collect()
}

fn all_verbs(world: &World) -> Vec<Verb> {
    world.events.iter().copied().filter(|&verb| verb != Verb::Act || !world.actions.is_empty()).collect()
}

/// A round length from half a radius to sixteen, or an even part of the world's.
fn lattice(space: &SearchSpace, rng: &mut Rng) -> f64 {
    let about = space.radius * 0.5 * 32_f64.powf(rng.random());
    let decade = 10_f64.powf(about.log10().floor());
    let width = space.bounds.size().x;
    let choices =
        [about.log2().round().exp2(), (about / decade).round() * decade, width / (width / about).round().max(1.0)];
    choices[rng.random_range(0..choices.len())].max(space.grain)
}

impl SwarmConfig {
    /// Some send bodies on trips, some make a crowd, some are narrow, and the rest broad. Crowds keep meeting the common
    /// bugs, so the higher `failing`, the share of the work that went into failures, the more keep to a few bodies.
    pub fn new(space: &SearchSpace, rng: &mut Rng, failing: f64) -> Self {
        let (narrow, all) = (Self::narrow(space, rng), Self::uniform(space));
        let is_failing = rng.random_bool((3.0 * failing).min(0.9));
        let varied =
            |rng: &mut Rng| Self { kinds: if rng.random() { &all } else { &narrow }.kinds.clone(), ..narrow.clone() };
        // Where bodies choose their own goals, a trip can only be given its start, and fewer pay.
        let can_send = all.verbs.iter().any(|verb| verb.is_order());
        if rng.random_bool(if is_failing { 0.6 } else { 0.38 } * if can_send { 1.0 } else { 0.6 }) {
            return varied(rng).into_trips(space, rng, if can_send { 4 } else { 1 });
        } else if is_failing {
            return Self { max_bodies: narrow.max_bodies.min(rng.random_range(2..=3)), ..narrow };
        } else if rng.random_bool(0.27) {
            return varied(rng).into_crowd(space, rng);
        } else if rng.random_bool(0.33) {
            return narrow;
        }
        // Single bodies of every kind in one run share the cost of its ticks, and meet in ways that nobody planned.
        let max_moves = (5 * (narrow.max_bodies as u32 + 2) / 2).min(24);
        let fixed = space.fixed_kinds.iter().cycle().take(space.mobile_kinds.len() / 6);
        Self {
            kinds: all.kinds.iter().chain(fixed).copied().collect(),
            verbs: all.verbs,
            layouts: [Layout::Single; 16].into_iter().chain(narrow.layouts).collect(),
            anchors: [&[Anchor::Anywhere; 4][..], &[Anchor::Body, Anchor::Used, Anchor::Used], &Anchor::GENERAL]
                .concat(),
            offsets: [Offset::None; 3].into_iter().chain(Offset::ALL).collect(),
            clears: space.world().takes(Verb::Remove) && rng.random_bool(0.6),
            bursts: narrow.bursts && rng.random_bool(0.3),
            max_bodies: all.max_bodies.min(narrow.max_bodies + 2).min(16),
            max_moves,
            pause_chance: 3.0 / f64::from(max_moves.min(12)),
            ..narrow
        }
    }

    /// Nothing disturbs its bodies, which the checks of paths need. `weight` is that of separate walks, against twins and gates.
    fn into_trips(self, space: &SearchSpace, rng: &mut Rng, weight: usize) -> Self {
        let is_by_solids = rng.random_bool(0.5);
        Self {
            layouts: [vec![Layout::Trips; weight], vec![Layout::Twins, Layout::Gate]].concat(),
            anchors: if is_by_solids { vec![Anchor::BesideSolid] } else { self.anchors },
            offsets: if is_by_solids { vec![Offset::None] } else { self.offsets },
            lattice: self.lattice.filter(|_| !is_by_solids),
            focus_area: None,
            clears: space.world().takes(Verb::Remove) && rng.random(),
            bursts: false,
            max_moves: 1,
            trigger_chance: 0.05,
            span_radii: [4.0, 32.0],
            ..self
        }
    }

    fn into_crowd(self, space: &SearchSpace, rng: &mut Rng) -> Self {
        let count = *CROWDS.choose_weighted(rng, |&count| 1.0 / count as f64).unwrap_or(&16);
        Self {
            layouts: if rng.random_bool(0.6) { vec![Layout::Crush] } else { some_of(rng, &Layout::OF_CROWDS) },
            bursts: self.bursts && space.must_travel,
            is_crowd: true,
            max_bodies: count.min(space.world().crowd_limit.unwrap_or(count)).max(1),
            max_moves: 3,
            // Some body sets off any trigger at once.
            trigger_chance: 0.05,
            span_radii: [2.0, 8.0],
            ..self
        }
    }

    /// For more events near a body that was costly to bring to `at`. New bodies would have to make that journey again.
    pub fn near(&self, at: Vec3, space: &SearchSpace, rng: &mut Rng) -> Self {
        let mut swarm = Self { focus_area: Some(FocusArea::around(at, space, rng)), ..self.clone() };
        swarm.verbs.retain(|&verb| verb != Verb::Spawn || !self.verbs.contains(&Verb::Goto));
        swarm
    }

    fn narrow(space: &SearchSpace, rng: &mut Rng) -> Self {
        let world = space.world();
        let mut kinds = some_of(rng, &space.mobile_kinds);
        if rng.random_bool(0.5) || kinds.is_empty() {
            // Up to as many as the mobile ones, however few fixed kinds there are.
            let (fixed, count) = (some_of(rng, &space.fixed_kinds), rng.random_range(1..=kinds.len().max(1)));
            kinds.extend(fixed.iter().cycle().take(count));
        }
        let mut verbs = all_verbs(world);
        verbs.retain(|&verb| rng.random_bool(if verb == Verb::Spawn || verb.is_order() { 0.9 } else { 0.5 }));
        // A tick costs more with more bodies, and most bugs need few.
        let weight = |&count: &usize| 1.0 / (count as f64 + 4.0);
        let crowd = world.crowd_limit.unwrap_or(usize::MAX);
        Self {
            kinds,
            verbs,
            layouts: some_of(rng, &Layout::GENERAL),
            anchors: some_of(rng, &Anchor::GENERAL),
            offsets: some_of(rng, &Offset::ALL),
            team: rng.random_bool(0.3).then(|| rng.random_range(0..world.teams)),
            focus_area: rng.random_bool(0.55).then(|| FocusArea::new(space, rng)),
            clears: world.takes(Verb::Remove) && rng.random_bool(0.15),
            bursts: rng.random_bool(0.45),
            is_crowd: false,
            travels: space.must_travel && rng.random_bool(0.6),
            lattice: rng.random_bool(0.35).then(|| lattice(space, rng)),
            max_bodies: crowd.min(*GROUPS.choose_weighted(rng, weight).unwrap_or(&8)).max(1),
            max_moves: 6,
            pause_chance: 0.5,
            spawn_chance: 0.4,
            trigger_chance: 0.35,
            span_radii: [1.0, f64::INFINITY],
            horizon_ticks: space.horizon_ticks * if rng.random_bool(0.1) { 4 } else { 1 },
        }
    }

    /// Everything, evenly, with no aim.
    pub fn uniform(space: &SearchSpace) -> Self {
        let world = space.world();
        Self {
            kinds: [&space.mobile_kinds[..], &space.fixed_kinds].concat(),
            verbs: all_verbs(world),
            layouts: vec![Layout::Single],
            anchors: vec![Anchor::Anywhere],
            offsets: vec![Offset::None],
            team: None,
            focus_area: None,
            clears: false,
            bursts: false,
            is_crowd: false,
            travels: false,
            lattice: None,
            max_bodies: world.crowd_limit.unwrap_or(usize::MAX).min(32),
            max_moves: 24,
            pause_chance: 0.5,
            spawn_chance: 0.3,
            trigger_chance: 0.0,
            span_radii: [1.0, f64::INFINITY],
            horizon_ticks: space.horizon_ticks,
        }
    }
}
