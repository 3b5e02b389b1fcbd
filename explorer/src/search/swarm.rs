//! Swarm testing: each branch from the root leaves out a random part of what it could do.
//!
//! A bug that needs a lot of one thing, or none of another, is then common in some branches. And a
//! common shallow bug cannot end every path before a rare one shows.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::choices::{Anchor, Layout, Offset, Routine};
use super::{Rng, SearchSpace};
use crate::scenario::Verb;

/// The most bodies that a branch may have at once.
const CROWDS: [usize; 8] = [2, 3, 4, 6, 8, 16, 32, 64];

pub(super) struct SwarmConfig {
    pub kinds: Vec<usize>,
    pub verbs: Vec<Verb>,
    pub layouts: Vec<Layout>,
    pub anchors: Vec<Anchor>,
    pub offsets: Vec<Offset>,
    /// The one team of every spawn, in a branch where nobody fights.
    pub team: Option<u32>,
    pub routines: Vec<Routine>,
    /// Every point is a multiple of this, in a branch that looks for the borders of an engine's cells.
    pub lattice: Option<f64>,
    pub max_bodies: usize,
    /// The most moves of an edge. The least is a sixth of this.
    pub max_moves: u32,
    /// The chance of a delay before a move, other than the first.
    pub pause_chance: f64,
    /// The chance that a move is made to be a spawn.
    pub spawn_chance: f64,
    pub horizon_ticks: u32,
}

/// A random part of `all`, not empty unless that is.
fn some_of<T: Copy>(rng: &mut Rng, all: &[T]) -> Vec<T> {
    let share = *[0.0, 0.25, 0.5, 0.5, 1.0].choose(rng).unwrap_or(&1.0);
    let certain = all.choose(rng).copied();
    all.iter().copied().filter(|_| rng.random_bool(share)).chain(certain).collect()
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
    /// Some are narrow, and the rest broad. Large crowds keep meeting the common bugs, so the higher `failing`, the share
    /// of the edges that fail, the more often it allows only two or three bodies.
    pub fn new(space: &SearchSpace, rng: &mut Rng, failing: f64) -> Self {
        let narrow = Self::narrow(space, rng);
        if rng.random_bool((2.0 * failing).min(0.75)) {
            return Self { max_bodies: narrow.max_bodies.min(rng.random_range(2..=3)), ..narrow };
        } else if rng.random_bool(0.4) {
            return narrow;
        }
        // Single bodies of every kind in one run share the cost of its ticks, and meet in ways that nobody planned.
        let max_moves = (5 * (narrow.max_bodies as u32 + 2) / 2).min(24);
        let all = Self::uniform(space);
        let fixed = space.fixed_kinds.iter().cycle().take(space.mobile_kinds.len() / 6);
        Self {
            kinds: all.kinds.iter().chain(fixed).copied().collect(),
            verbs: all.verbs,
            layouts: [Layout::Single; 16].into_iter().chain(narrow.layouts).collect(),
            anchors: [Anchor::Anywhere; 4]
                .into_iter()
                .chain([Anchor::Body, Anchor::Used, Anchor::Used])
                .chain(Anchor::ALL)
                .collect(),
            offsets: [Offset::None; 3].into_iter().chain(Offset::ALL).collect(),
            routines: if rng.random_bool(0.25) { narrow.routines } else { vec![Routine::RemoveInitialBodies] },
            max_bodies: all.max_bodies.min(narrow.max_bodies + 2).min(16),
            max_moves,
            pause_chance: 3.0 / f64::from(max_moves.min(12)),
            ..narrow
        }
    }

    fn narrow(space: &SearchSpace, rng: &mut Rng) -> Self {
        let world = space.world();
        let mut kinds = some_of(rng, &space.mobile_kinds);
        if rng.random_bool(0.5) || kinds.is_empty() {
            // Up to as many as the mobile ones, however few fixed kinds there are.
            let (fixed, count) = (some_of(rng, &space.fixed_kinds), rng.random_range(1..=kinds.len().max(1)));
            kinds.extend(fixed.iter().cycle().take(count));
        }
        let moves_bodies = |verb| matches!(verb, Verb::Spawn | Verb::Goto | Verb::Steer);
        let verbs = world.events.iter().copied().filter(|&verb| verb != Verb::Act || !world.actions.is_empty());
        let verbs = verbs.filter(|&verb| rng.random_bool(if moves_bodies(verb) { 0.9 } else { 0.5 })).collect();
        // A tick costs more with more bodies, and most bugs need few.
        let weight = |&count: &usize| (count as f64 + 4.0).powf(-1.5);
        let crowd = world.crowd_limit.unwrap_or(usize::MAX);
        Self {
            kinds,
            verbs,
            layouts: some_of(rng, &Layout::ALL),
            anchors: some_of(rng, &Anchor::ALL),
            offsets: some_of(rng, &Offset::ALL),
            team: rng.random_bool(0.3).then(|| rng.random_range(0..world.teams)),
            routines: some_of(rng, &Routine::ALL),
            lattice: rng.random_bool(0.35).then(|| lattice(space, rng)),
            max_bodies: crowd.min(*CROWDS.choose_weighted(rng, weight).unwrap_or(&8)).max(1),
            max_moves: 6,
            pause_chance: 0.5,
            spawn_chance: 0.4,
            horizon_ticks: space.horizon_ticks * if rng.random_bool(0.1) { 4 } else { 1 },
        }
    }

    /// Everything, evenly, with no aim.
    pub fn uniform(space: &SearchSpace) -> Self {
        let world = space.world();
        Self {
            kinds: [&space.mobile_kinds[..], &space.fixed_kinds].concat(),
            verbs: world
                .events
                .iter()
                .copied()
                .filter(|&verb| verb != Verb::Act || !world.actions.is_empty())
                .collect(),
            layouts: vec![Layout::Single],
            anchors: vec![Anchor::Anywhere],
            offsets: vec![Offset::None],
            team: None,
            routines: Vec::new(),
            lattice: None,
            max_bodies: world.crowd_limit.unwrap_or(usize::MAX).min(32),
            max_moves: 24,
            pause_chance: 0.5,
            spawn_chance: 0.3,
            horizon_ticks: space.horizon_ticks,
        }
    }
}
